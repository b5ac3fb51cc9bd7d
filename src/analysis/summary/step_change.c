#include "analysis/summary/step_change.h"

#include "analysis/summary/watched_run.h"
#include "model/lanes.h"

#include <math.h>
#include <stdlib.h>

enum { MIN_RECURRENCES = 3 };

/* The kernels that a loop runs in its steady state. */
struct work {
    double count;
    double time;
};

static struct work work_of(const struct trace *trace, const struct diagnosis *diagnosis,
                           const struct loop *loop)
{
    struct work work = {0};
    uint32_t process = diagnosis->steps.all.at[loop->first_step].process;
    int64_t from = steady_from(&diagnosis->steps, loop);
    for (size_t i = 0; i < trace->lanes.count && trace->lanes.at[i].kind == LANE_STREAM; i++) {
        const struct lane *lane = &trace->lanes.at[i];
        if (trace->streams.at[lane->owner].process != process)
            continue;
        uint32_t stop = lane_first_starting(trace, lane, loop->end);
        for (uint32_t op = lane_first_starting(trace, lane, from); op < stop; op++) {
            if (trace_shape(trace, op)->kind == EVENT_KERNEL) {
                work.count++;
                work.time += (double)trace_duration(trace, op);
            }
        }
    }
    return work;
}

static bool is_near(double value, double wanted)
{
    return fabs(value - wanted) < wanted / 5;
}

/*
 * A fix can remove what marked the end of a step, such as its sync. The same work is then cut into
 * several times as many steps.
 */
static void regroup(struct compared_steps *fine, const struct compared_steps *coarse,
                    struct work fine_work, struct work coarse_work)
{
    double factor = round((double)fine->loop->step_count / coarse->loop->step_count);
    double scale = fine->count / coarse->count;
    if (fine->loop->marked || factor < 2 || !is_near(scale, factor) ||
        !is_near(fine_work.count, coarse_work.count) || !is_near(fine_work.time, coarse_work.time))
        return;
    fine->grouped = (uint32_t)factor;
    fine->count /= factor;
    fine->time = (int64_t)((double)fine->loop->mean_time * factor);
    fine->spread = (int64_t)((double)fine->spread * sqrt(factor));
}

static bool is_set_by_slow_steps(const struct loop *loop)
{
    return mean_is_far_above_median(loop) && loop->slow_count >= MIN_RECURRENCES;
}

static bool end_in_one_function(const struct trace *const traces[2],
                                const struct watched_run *before, const struct watched_run *after)
{
    const struct frame *first = stack_user_frame(traces[0], before->stack);
    const struct frame *second = stack_user_frame(traces[1], after->stack);
    return first && second &&
           strcmp(trace_string(traces[0], first->function),
                  trace_string(traces[1], second->function)) == 0;
}

/* The steps that were recorded in full are few, and may be of several paces. */
static void take_watched_times(struct step_change *change, const struct trace *const traces[2],
                               const struct diagnosis *const diagnoses[2])
{
    struct watched_run runs[2] = {{.stack = NONE}, {.stack = NONE}};
    const struct watched_run *compared[2] = {&runs[0], &runs[1]};
    for (int i = 0; i < 2; i++)
        if (trace_is_watched(traces[i]))
            runs[i] = summarise_watched_run(traces[i], diagnoses[i]);
    if (!end_in_one_function(traces, &runs[0], &runs[1])) {
        if (runs[1].other && end_in_one_function(traces, &runs[0], runs[1].other))
            compared[1] = runs[1].other;
        else if (runs[0].other && end_in_one_function(traces, runs[0].other, &runs[1]))
            compared[0] = runs[0].other;
    }
    for (int i = 0; i < 2; i++) {
        change->by_other_loop |= compared[i] != &runs[i];
        if (trace_is_watched(traces[i])) {
            change->side[i].time = compared[i]->mean_time;
            change->side[i].spread = min64(change->side[i].spread, compared[i]->spread);
        }
        watched_run_free(&runs[i]);
    }
}

struct step_change compare_steps(const struct trace *const traces[2],
                                 const struct diagnosis *const diagnoses[2])
{
    struct step_change change = {0};
    struct work work[2];
    if (!main_loop(&diagnoses[0]->steps) || !main_loop(&diagnoses[1]->steps))
        return change;
    bool is_watched = trace_is_watched(traces[0]) || trace_is_watched(traces[1]);
    change.by_means = is_watched || is_set_by_slow_steps(main_loop(&diagnoses[0]->steps)) ||
                      is_set_by_slow_steps(main_loop(&diagnoses[1]->steps));
    for (int i = 0; i < 2; i++) {
        const struct loop *loop = main_loop(&diagnoses[i]->steps);
        double count = loop->step_count - loop->warm_up_count;
        /* Uneven steps are compared by their mean, which varies far less than they do. */
        double spread = (double)loop->spread / (loop->uneven ? sqrt(count) : 1);
        int64_t time = change.by_means ? loop->mean_time : loop->step_time;
        change.side[i] = (struct compared_steps){loop, time, (int64_t)spread, count, 1};
        work[i] = work_of(traces[i], diagnoses[i], loop);
    }
    take_watched_times(&change, traces, diagnoses);
    for (int i = 0; i < 2 && !is_watched; i++)
        regroup(&change.side[i], &change.side[!i], work[i], work[!i]);
    change.exceeds_spread = llabs(change.side[1].time - change.side[0].time) >
                            change.side[0].spread / 2 + change.side[1].spread / 2;
    return change;
}
