#include "explain/watched_news.h"

#include "base/select.h"
#include "explain/prose.h"
#include "explain/watch.h"
#include "explain/where.h"

#include <inttypes.h>
#include <stdlib.h>

static char *phrase_moment(const struct trace *trace, int64_t time)
{
    char *clock = phrase_time_of_day(trace, time);
    char *text = xasprintf("%s%s%s%s", DURATION(max64(time, 0)), clock ? " (" : "",
                           clock ? clock : "", clock ? ")" : "");
    free(clock);
    return text;
}

/* A loader's or a compiler's workers are processes too, but have no steps. */
static bool watches_several_processes(const struct trace *trace)
{
    return trace->watch.stretches.at[0].process != vec_last(&trace->watch.stretches).process;
}

static void add_cause(struct news_item *item, const struct trace *trace,
                      const struct diagnosis *diagnosis, const struct extra_time *extra)
{
    const struct process *process = &trace->processes.at[extra->process];
    struct prose why = {0};
    if (watches_several_processes(trace) && extra_time_is_a_cause(trace, extra))
        say(&why, "In %s %" PRId64 ": ", process->rank == UNKNOWN ? "process" : "rank",
            process->rank == UNKNOWN ? process->pid : process->rank);
    say_and_free(&why, phrase_extra_time(trace, diagnosis, extra));
    item->why = prose_finish(&why);
    item->where = where_extra_time(trace, diagnosis, extra);
}

static struct news_item tell_change(const struct trace *trace, const struct diagnosis *diagnosis,
                                    const struct watched_run *run, size_t index)
{
    const struct pace_level *level = &run->levels.at[index];
    char *moment = phrase_moment(trace, level->start);
    struct news_item item = {
        .what = xasprintf("From about step %s, at %s, a step takes %s instead of %s",
                          show_count((uint64_t)level->first_step).text, moment,
                          DURATION(level->step_time), DURATION(level[-1].step_time))};
    free(moment);
    if (level_is_slower(run, index))
        add_cause(&item, trace, diagnosis, &level->extra);
    return item;
}

struct news_item slow_step_news(const struct trace *trace, const struct diagnosis *diagnosis,
                                const struct slow_moment *slow)
{
    const struct watched_slow_step *step = slow->step;
    char *moment = phrase_moment(trace, step->own.start);
    struct news_item item = {.what = xasprintf("Step %s, at %s, took %s instead of %s",
                                               show_count((uint64_t)step->index).text, moment,
                                               DURATION(step->own.end - step->own.start),
                                               DURATION(step->usual))};
    free(moment);
    add_cause(&item, trace, diagnosis, &slow->extra);
    return item;
}

static int64_t cost_of_level(const struct watched_run *run, size_t index)
{
    const struct pace_level *level = &run->levels.at[index];
    double cost = (double)(level->step_time - level[-1].step_time) * (double)level->steps;
    return cost < (double)MAX_TIME ? (int64_t)cost : MAX_TIME;
}

static void add_news(struct watched_news *news, const struct trace *trace,
                     const struct diagnosis *diagnosis, const struct watched_run *run, size_t most)
{
    size_t level_count = run->levels.count, all = run->slow.count;
    struct largest costliest = {.limit = most};
    for (uint32_t i = 1; i < level_count; i++) {
        if (level_is_slower(run, i)) {
            largest_offer(&costliest, i, cost_of_level(run, i));
            all++;
        }
    }
    for (uint32_t i = 0; i < run->slow.count; i++)
        largest_offer(&costliest, (uint32_t)level_count + i, run->slow.at[i].step->excess);
    bool *is_shown = largest_as_flags(&costliest, level_count + run->slow.count);
    news->left_out += all > most ? all - most : 0;
    for (size_t i = 1; i < level_count; i++)
        if (is_shown[i] || (is_shown[i - 1] && !level_is_slower(run, i)))
            vec_push(&news->items, tell_change(trace, diagnosis, run, i));
    for (size_t i = 0; i < run->slow.count; i++)
        if (is_shown[level_count + i])
            vec_push(&news->items, slow_step_news(trace, diagnosis, &run->slow.at[i]));
    free(is_shown);
}

struct watched_news watched_news_of(const struct trace *trace, const struct diagnosis *diagnosis,
                                    const struct watched_run *run, size_t most)
{
    struct watched_news news = {0};
    add_news(&news, trace, diagnosis, run, run->other && most > 1 ? most / 2 : most);
    if (!run->other)
        return news;
    size_t left = most > news.items.count + 1 ? most - news.items.count - 1 : 1;
    vec_push(&news.items, (struct news_item){.what = phrase_other_loop(run->other),
                                             .where = where_stack(trace, run->other->stack)});
    add_news(&news, trace, diagnosis, run->other, left);
    return news;
}

void news_item_free(struct news_item *item)
{
    free(item->what);
    free(item->why);
    free(item->where);
}

void watched_news_free(struct watched_news *news)
{
    for (size_t i = 0; i < news->items.count; i++)
        news_item_free(&news->items.at[i]);
    vec_free(&news->items);
}
