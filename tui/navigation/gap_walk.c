#include "analysis/summary/totals.h"
#include "base/arith.h"
#include "base/select.h"
#include "tui/navigation/state.h"

/* Added to the size of a gap of the steady state, which ranks it above all the others. */
#define LOOP_BONUS (INT64_C(1) << 62)

enum { FEWEST_LOOP_GAPS = MAX_LONGEST_GAPS / 10 };

bool document_gap_is_in_loop(const struct document *document, uint32_t gap)
{
    return gap_is_in_loop(document->trace, document->diagnosis,
                          &document->diagnosis->idle.gaps.at[gap]);
}

struct ranking_job {
    struct job job;
    struct gap_filter filter;
    struct period period;
    bool is_limited; /* by the filter or by a range */
    struct gap_ranking ranking;
};

static void rank_device(struct ranking_job *ranker, uint32_t device, struct largest *longest)
{
    const struct document *document = ranker->job.document;
    uint32_t first = 0;
    uint32_t stop = 0;
    document_gaps_in(document, device, ranker->period, &first, &stop);
    for (uint32_t i = first; i < stop && !ranker->job.progress.cancelled; i++) {
        const struct gap *gap = &document->diagnosis->idle.gaps.at[i];
        int64_t duration = gap_duration(document->trace, gap);
        if (duration < ranker->filter.at_least || !(ranker->filter.causes >> gap->cause & 1))
            continue;
        ranker->ranking.count++;
        if (duration + LOOP_BONUS > longest->bar)
            largest_offer(
                longest, i,
                duration + (ranker->ranking.has_loop_first && document_gap_is_in_loop(document, i)
                                ? LOOP_BONUS
                                : 0));
    }
}

/* Takes the diagnosis' own list. False where start-up has crowded the loop's gaps out of it. */
static bool rank_from_diagnosis(const struct document *document, struct gap_ranking *ranking)
{
    const struct diagnosis *diagnosis = document->diagnosis;
    VEC(uint32_t) others = {0};
    for (size_t i = 0; i < diagnosis->causes.longest_gaps.count; i++) {
        uint32_t gap = diagnosis->causes.longest_gaps.at[i];
        if (!ranking->has_loop_first || document_gap_is_in_loop(document, gap))
            vec_push(&ranking->longest, gap);
        else
            vec_push(&others, gap);
    }
    bool is_whole = diagnosis->causes.longest_gaps.count == diagnosis->idle.gaps.count;
    bool suffices = is_whole || ranking->longest.count >= FEWEST_LOOP_GAPS;
    for (size_t i = 0; i < others.count; i++)
        vec_push(&ranking->longest, others.at[i]);
    vec_free(&others);
    ranking->count = suffices ? diagnosis->idle.gaps.count : 0;
    if (!suffices)
        ranking->longest.count = 0;
    return suffices;
}

static void run_ranking(struct job *job)
{
    struct ranking_job *ranker = (struct ranking_job *)job;
    if (!ranker->is_limited && rank_from_diagnosis(job->document, &ranker->ranking))
        return;
    size_t devices = job->document->trace->devices.count;
    struct largest longest = {.limit = MAX_LONGEST_GAPS};
    for (uint32_t i = 0; i < devices && progress_update(&job->progress, "ranking gaps", i, devices);
         i++)
        rank_device(ranker, i, &longest);
    largest_settle(&longest);
    for (size_t i = 0; i < longest.items.count; i++)
        vec_push(&ranker->ranking.longest, longest.items.at[i].index);
    vec_free(&longest.items);
}

static void step_by_size(struct viewer *viewer, int steps)
{
    struct gap_walk *walk = &viewer->gap_walk;
    int64_t count = (int64_t)walk->ranking.longest.count;
    uint32_t rank = gap_walk_rank(walk, selected_item(viewer, &idle_rows));
    /* If the user has moved away, the walk continues from the last gap that it showed. */
    if (rank == NONE)
        rank = gap_walk_rank(walk, walk->last_gap);
    int64_t wanted = rank == NONE ? max64(0, steps - 1) : (int64_t)rank + steps;
    if (count == 0) {
        viewer_say(viewer, "There is no gap to go to.");
        return;
    }
    if (wanted < 0)
        viewer_say(viewer, "This is the longest gap.");
    else if (wanted >= count)
        viewer_say(viewer, (uint64_t)count < walk->ranking.count
                               ? "Only the longest gaps are ranked: go in time order for the rest."
                               : "This is the shortest gap.");
    walk->last_gap = walk->ranking.longest.at[clamp64(wanted, 0, count - 1)];
    jump_to_gap(viewer, walk->last_gap);
}

static void finish_ranking(struct job *job, struct viewer *viewer)
{
    struct ranking_job *ranker = (struct ranking_job *)job;
    struct gap_walk *walk = &viewer->gap_walk;
    gap_walk_free(walk);
    walk->ranking = ranker->ranking;
    walk->is_ranked = true;
    ranker->ranking = (struct gap_ranking){0};
    viewer->version++;

    int steps = walk->pending_steps;
    walk->pending_steps = 0;
    if (steps != 0)
        step_by_size(viewer, steps);
}

static void release_ranking(struct job *job)
{
    vec_free(&((struct ranking_job *)job)->ranking.longest);
}

static const struct job_type ranking_job = {run_ranking, finish_ranking, release_ranking};

void gap_walk_free(struct gap_walk *walk)
{
    vec_free(&walk->ranking.longest);
    walk->ranking.count = 0;
}

void gap_walk_forget(struct viewer *viewer)
{
    jobs_cancel(&viewer->jobs, &ranking_job);
    gap_walk_free(&viewer->gap_walk);
    viewer->gap_walk.is_ranked = false;
    viewer->gap_walk.last_gap = NONE;
    viewer->gap_walk.pending_steps = 0;
    viewer->version++;
}

void gap_walk_prepare(struct viewer *viewer)
{
    struct gap_walk *walk = &viewer->gap_walk;
    if (walk->is_ranked || jobs_running(&viewer->jobs, &ranking_job))
        return;
    struct ranking_job *ranker = xcalloc(1, sizeof *ranker);
    ranker->filter = walk->filter;
    ranker->period = scope_period(viewer);
    ranker->is_limited =
        viewer->range.is_set || walk->filter.at_least > 0 || walk->filter.causes != ANY_CAUSE;
    ranker->ranking.has_loop_first = scope_loop(viewer);
    viewer_start_job(viewer, &ranker->job, &ranking_job);
}

uint32_t gap_walk_rank(const struct gap_walk *walk, uint32_t gap)
{
    for (uint32_t rank = 0; rank < walk->ranking.longest.count; rank++)
        if (walk->ranking.longest.at[rank] == gap)
            return rank;
    return NONE;
}

/* While a range is being drawn out, the walk may go beyond it, and so extends it. */
static struct period walk_period(const struct viewer *viewer)
{
    return viewer->range.is_growing ? document_whole(viewer->document) : scope_period(viewer);
}

/* Gaps that start together are in the order of their devices. */
static uint32_t neighbour_on_device(const struct viewer *viewer, uint32_t device, int direction)
{
    const struct document *document = viewer->document;
    struct track track = track_of(document, &idle_rows, device);
    uint32_t current = selected_item(viewer, &idle_rows);
    int64_t time = viewer->selection.time == UNKNOWN ? 0 : selected_period(viewer).from;
    if (current != NONE)
        time += device < selected_row(viewer)->owner + (direction > 0);
    uint32_t first = 0;
    uint32_t stop = 0;
    document_gaps_in(document, device, walk_period(viewer), &first, &stop);
    uint32_t here = (uint32_t)clamp64(track_first_starting(&track, time), first, stop);
    struct gap_filter filter = viewer->gap_walk.filter;
    return direction > 0 ? gap_find_first(track.trace, track.diagnosis, here, stop, filter)
                         : gap_find_last(track.trace, track.diagnosis, first, here, filter);
}

static void step_in_time(struct viewer *viewer, int direction)
{
    const struct trace *trace = viewer->document->trace;
    const struct gap *gaps = viewer->document->diagnosis->idle.gaps.at;
    uint32_t best = NONE;
    for (uint32_t device = 0; device < trace->devices.count; device++) {
        uint32_t gap = neighbour_on_device(viewer, device, direction);
        if (gap != NONE && (best == NONE || (gap_start(trace, &gaps[gap]) <
                                             gap_start(trace, &gaps[best])) == (direction > 0)))
            best = gap;
    }
    if (best == NONE)
        viewer_say(viewer, "There is no %s gap.", direction > 0 ? "later" : "earlier");
    else
        jump_to_gap(viewer, best);
}

void gap_walk_step(struct viewer *viewer, int direction)
{
    struct gap_walk *walk = &viewer->gap_walk;
    if (walk->in_time_order || viewer->range.is_growing) {
        step_in_time(viewer, direction);
        return;
    }
    gap_walk_prepare(viewer);
    if (walk->is_ranked)
        step_by_size(viewer, direction);
    else
        walk->pending_steps += direction;
}

void gap_walk_describe_filter(const struct gap_walk *walk, char *text, size_t size)
{
    bool by_cause = walk->filter.causes != ANY_CAUSE;
    bool by_size = walk->filter.at_least > 0;
    snprintf(text, size, "%s%s%s%s", by_cause ? cause_name(__builtin_ctz(walk->filter.causes)) : "",
             by_cause && by_size ? ", " : "", by_size ? "at least " : "",
             by_size ? show_duration(walk->filter.at_least).text : "");
}

static void announce(struct viewer *viewer)
{
    char filter[96];
    gap_walk_describe_filter(&viewer->gap_walk, filter, sizeof filter);
    viewer_say(viewer, "Gaps: %s, %s.", *filter ? filter : "all",
               viewer->gap_walk.in_time_order ? "in time order" : "longest first");
}

void gap_walk_toggle_order(struct viewer *viewer, IGNORED int argument)
{
    viewer->gap_walk.in_time_order ^= true;
    announce(viewer);
}

static void set_minimum(struct viewer *viewer, const char *text)
{
    if (!parse_duration(*text ? text : "0", &viewer->gap_walk.filter.at_least)) {
        viewer_say(viewer, "'%s' is not a duration. Try 50us or 1ms.", text);
        return;
    }
    gap_walk_forget(viewer);
    announce(viewer);
}

void gap_walk_ask_minimum(struct viewer *viewer, IGNORED int argument)
{
    static const struct prompt_type type = {.label = "Gaps of at least: ", .accept = set_minimum};
    prompt_open(viewer, &type);
}

void gap_walk_next_cause(struct viewer *viewer, IGNORED int argument)
{
    const struct document *document = viewer->document;
    uint32_t gap_count = (uint32_t)document->diagnosis->idle.gaps.count;
    uint32_t *causes = &viewer->gap_walk.filter.causes;
    uint32_t next = *causes == ANY_CAUSE ? 1 : *causes << 1;
    while (next < ANY_CAUSE && gap_find_first(document->trace, document->diagnosis, 0, gap_count,
                                              (struct gap_filter){0, next}) == NONE)
        next <<= 1;
    *causes = next < ANY_CAUSE ? next : ANY_CAUSE;
    gap_walk_forget(viewer);
    announce(viewer);
}
