#include "analysis/summary/extra_time.h"

#include "analysis/reasons/reasons.h"
#include "model/lanes.h"

/* Two periods, and the growth of a step that a cause must reach. */
struct contrast {
    const struct trace *trace;
    const struct diagnosis *diagnosis;
    const struct watched_period *periods[2]; /* before and after */
    int64_t usual;                           /* the most that a step before can have spent */
    int64_t enough;
};

struct time_tally {
    int64_t time[2];
    int64_t longest;
    uint32_t example; /* from the second period, which took that long */
};

struct tallies {
    struct pair_map index;
    VEC(struct time_tally) all;
};

static void tally_add(struct tallies *tallies, uint64_t key, int period, int64_t time,
                      uint32_t example)
{
    uint32_t *index = pair_map_slot(&tallies->index, key, 0);
    if (*index == NONE) {
        *index = (uint32_t)tallies->all.count;
        vec_push(&tallies->all, (struct time_tally){.example = NONE});
    }
    struct time_tally *tally = &tallies->all.at[*index];
    tally->time[period] += time;
    if (period == 1 && time > tally->longest) {
        tally->longest = time;
        tally->example = example;
    }
}

static int64_t growth_of(const struct contrast *contrast, const int64_t time[2])
{
    int64_t steps_before = contrast->periods[0]->steps;
    return time[1] / contrast->periods[1]->steps -
           (steps_before ? time[0] / steps_before : contrast->usual);
}

struct winner {
    int64_t growth;
    uint32_t example; /* NONE where nothing grew */
};

/* It frees the tallies. */
static struct winner most_grown(const struct contrast *contrast, struct tallies *tallies)
{
    struct winner winner = {0, NONE};
    for (size_t i = 0; i < tallies->all.count; i++) {
        int64_t growth = growth_of(contrast, tallies->all.at[i].time);
        if (growth > winner.growth)
            winner = (struct winner){growth, tallies->all.at[i].example};
    }
    pair_map_free(&tallies->index);
    vec_free(&tallies->all);
    return winner;
}

static struct winner most_grown_reason(const struct contrast *contrast, uint32_t thread)
{
    struct tallies tallies = {0};
    for (int i = 0; i < 2; i++) {
        const struct watched_period *period = contrast->periods[i];
        struct spell_range range =
            spells_between(contrast->diagnosis, thread, period->start, period->end);
        for (const struct spell *spell = range.first; spell < range.stop; spell++)
            tally_add(&tallies, spell->reason, i,
                      overlap64(spell->start, spell->end, period->start, period->end),
                      (uint32_t)(spell - contrast->diagnosis->reasons.spells.at));
    }
    return most_grown(contrast, &tallies);
}

/* A function that computes moves between its lines, so it counts as a whole. */
static struct winner most_grown_function(const struct contrast *contrast, uint32_t thread)
{
    const struct trace *trace = contrast->trace;
    const struct sample *samples = trace->stacks.samples.at;
    struct tallies tallies = {0};
    for (int i = 0; i < 2; i++) {
        const struct watched_period *period = contrast->periods[i];
        for (size_t at = sample_first_after(trace, thread, period->start);
             at < trace->stacks.samples.count && samples[at].thread == thread &&
             samples[at].time - samples[at].duration < period->end;
             at++) {
            const struct frame *frame = stack_user_frame(trace, samples[at].stack);
            if (frame)
                tally_add(&tallies, (uint64_t)frame->function << 32 | frame->file, i,
                          overlap64(samples[at].time - samples[at].duration, samples[at].time,
                                    period->start, period->end),
                          (uint32_t)at);
        }
    }
    return most_grown(contrast, &tallies);
}

/* A framework's own thread may end the steps, while the main thread runs the program. */
static uint32_t main_thread(const struct contrast *contrast)
{
    const struct trace *trace = contrast->trace;
    const struct watched_period *period = contrast->periods[1];
    const struct process_diagnosis *process =
        &contrast->diagnosis->idle.processes.at[period->process];
    for (uint32_t i = 0; i < process->thread_count; i++) {
        uint32_t thread = contrast->diagnosis->idle.process_threads.at[process->first_thread + i];
        if (trace->threads.at[thread].tid == trace->processes.at[period->process].pid)
            return thread;
    }
    return period->thread;
}

static struct winner on_either_thread(const struct contrast *contrast,
                                      struct winner (*find)(const struct contrast *, uint32_t))
{
    uint32_t own = contrast->periods[1]->thread;
    bool works_for_another = contrast->diagnosis->reasons.threads.at[own].master != NONE;
    struct winner winner = find(contrast, own);
    return winner.growth < contrast->enough && works_for_another
               ? find(contrast, main_thread(contrast))
               : winner;
}

static bool blame_a_reason(const struct contrast *contrast, struct extra_time *extra)
{
    struct winner winner = on_either_thread(contrast, most_grown_reason);
    if (winner.growth < contrast->enough)
        return false;
    extra->kind = EXTRA_SPELL;
    extra->time = winner.growth;
    extra->spell = &contrast->diagnosis->reasons.spells.at[winner.example];
    return true;
}

static bool blame_a_line(const struct contrast *contrast, struct extra_time *extra)
{
    struct winner winner = on_either_thread(contrast, most_grown_function);
    if (winner.growth < contrast->enough)
        return false;
    const struct sample *sample = &contrast->trace->stacks.samples.at[winner.example];
    extra->kind = EXTRA_LINE;
    extra->time = winner.growth;
    extra->stack = sample->stack;
    extra->blocked = sample->blocked;
    return true;
}

static bool blame_launches(const struct contrast *contrast, int64_t launches, int64_t usual,
                           struct extra_time *extra)
{
    double expected =
        (double)contrast->usual * (double)(launches - usual) / (double)max64(usual, 1);
    if (launches <= usual + usual / 10 || expected < (double)contrast->enough)
        return false;
    extra->kind = EXTRA_LAUNCHES;
    extra->launches = launches;
    extra->usual_launches = usual;
    return true;
}

static bool blame_calls(const struct contrast *contrast, const struct watched_slow_step *slow,
                        struct extra_time *extra)
{
    int64_t growth = slow->in_calls - slow->usual_in_calls;
    if (growth < contrast->enough)
        return false;
    enum call_class class = call_classify(trace_string(contrast->trace, slow->call_name)).class;
    /* Freeing waits for the GPU first, and a launch may wait for room in its queue. */
    bool is_own_work =
        (class == CALL_ALLOC || class == CALL_LOAD) && slow->longest_call >= contrast->enough;
    extra->kind = is_own_work ? EXTRA_CALL : EXTRA_WAIT;
    extra->time = is_own_work ? slow->longest_call : growth;
    extra->stack = slow->call_stack;
    extra->call_name = slow->call_name;
    return true;
}

struct extra_time extra_time_of_step(const struct trace *trace, const struct diagnosis *diagnosis,
                                     const struct watched_slow_step *slow)
{
    struct contrast contrast = {
        trace, diagnosis, {&slow->before, &slow->own}, slow->usual, max64(slow->excess / 2, 1)};
    struct extra_time extra = {.process = slow->own.process, .stack = NONE};
    if (blame_a_reason(&contrast, &extra))
        return extra;
    if (blame_launches(&contrast, slow->launches, slow->usual_launches, &extra))
        extra.stack = slow->extra_stack != NONE
                          ? slow->extra_stack
                          : typical_stack(trace, slow->own.thread, slow->own.start, slow->own.end);
    else if (!blame_calls(&contrast, slow, &extra))
        blame_a_line(&contrast, &extra);
    return extra;
}

struct gpu_work {
    int64_t time[2];
    int64_t count[2];
    struct winner winner;
};

static struct gpu_work compare_gpu_work(const struct contrast *contrast)
{
    const struct trace *trace = contrast->trace;
    struct gpu_work work = {0};
    struct tallies tallies = {0};
    for (size_t stream = 0; stream < trace->streams.count; stream++) {
        if (trace->streams.at[stream].process != contrast->periods[1]->process ||
            trace->streams.at[stream].lane == NONE)
            continue;
        const struct lane *lane = &trace->lanes.at[trace->streams.at[stream].lane];
        for (int i = 0; i < 2; i++) {
            uint32_t stop = lane_first_starting(trace, lane, contrast->periods[i]->end);
            for (uint32_t op = lane_first_starting(trace, lane, contrast->periods[i]->start);
                 op < stop; op++) {
                work.time[i] += trace_duration(trace, op);
                work.count[i]++;
                tally_add(&tallies, trace_shape(trace, op)->name, i, trace_duration(trace, op), op);
            }
        }
    }
    work.winner = most_grown(contrast, &tallies);
    return work;
}

struct extra_time extra_time_between(const struct trace *trace, const struct diagnosis *diagnosis,
                                     const struct watched_period *before,
                                     const struct watched_period *after, int64_t change)
{
    struct contrast contrast = {trace,
                                diagnosis,
                                {before, after},
                                (before->end - before->start) / before->steps,
                                max64(change / 2, 1)};
    struct extra_time extra = {.process = after->process, .stack = NONE};
    struct gpu_work work = compare_gpu_work(&contrast);
    int64_t gpu_growth = growth_of(&contrast, work.time);
    /* Their events may have been trimmed away, or they may not show the change. */
    if (!work.count[0] || !work.count[1] ||
        (after->end - after->start) / after->steps - contrast.usual < contrast.enough)
        return extra;
    if (gpu_growth >= contrast.enough && work.winner.example != NONE) {
        extra.kind = EXTRA_KERNEL;
        extra.time = gpu_growth;
        extra.op = work.winner.example;
    } else if (!blame_a_reason(&contrast, &extra) &&
               !blame_launches(&contrast, work.count[1] / after->steps,
                               work.count[0] / before->steps, &extra) &&
               !blame_a_line(&contrast, &extra)) {
        extra.kind = EXTRA_SPREAD;
    }
    return extra;
}

bool extra_time_is_a_cause(const struct trace *trace, const struct extra_time *extra)
{
    if (extra->kind == EXTRA_KERNEL)
        return !(trace_shape(trace, extra->op)->flags & SHAPE_COLLECTIVE);
    if (extra->kind == EXTRA_SPELL)
        return extra->spell->reason != REASON_GPU_WAIT;
    return extra->kind > EXTRA_WAIT;
}
