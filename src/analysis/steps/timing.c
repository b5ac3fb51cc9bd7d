/* How long the steps take, which of them are warm-up, and how idle the GPU is in the others. */
#include "analysis/causes/causes.h"
#include "analysis/events.h"
#include "analysis/idle/gaps.h"
#include "analysis/steps/close_looks.h"
#include "analysis/steps/parts.h"
#include "base/select.h"

#include <inttypes.h>

enum {
    EARLY_STEPS = 5, /* a slow one among these makes all before it warm-up too */
    MIN_UNEVEN_STEPS = 6,
    DRIFT_PARTS = 5,    /* of the loop, whose medians must all move one way */
    MIN_DRIFT_STEPS = 6 /* in each */
};

struct quartiles quartiles_of(int64_t *values, size_t count)
{
    size_t last = count - 1;
    int64_t below = select_rank(values, count, last / 2);
    int64_t above = select_rank(values, count, count / 2);
    int64_t low = select_rank(values, count, (last + 3) / 4);
    int64_t high = select_rank(values, count, last * 3 / 4);
    return (struct quartiles){min64(low, below), below + (above - below) / 2, max64(high, above)};
}

int64_t outlier_fence(struct quartiles times, double factor)
{
    double by_spread = (double)times.high + 3 * (double)(times.high - times.low);
    double fence = factor * (double)times.median;
    fence = by_spread > fence ? by_spread : fence;
    return fence < (double)(INT64_MAX / 2) ? (int64_t)fence : INT64_MAX / 2;
}

static uint32_t device_of_lane(const struct trace *trace, uint32_t lane)
{
    return trace->streams.at[trace->lanes.at[lane].owner].device;
}

static uint32_t first_device(const struct process_lanes *lanes)
{
    return lanes->streams.count ? device_of_lane(lanes->trace, lanes->streams.at[0]) : NONE;
}

static int64_t unrecorded_in(const struct process_lanes *lanes, const struct step *step)
{
    uint32_t device = first_device(lanes);
    if (device == NONE || lanes->diagnosis->idle.devices.at[device].blind_spot_count == 0)
        return 0;
    return blind_between(lanes->diagnosis, device, step->finish - step->duration, step->finish);
}

bool step_is_representative(const struct process_lanes *lanes, const struct step *step)
{
    /* A program that exits with work still queued leaves steps that take no time. */
    return step->duration > 0 && !step_was_looked_at(lanes->trace, lanes->diagnosis, step) &&
           unrecorded_in(lanes, step) == 0;
}

static void set_durations(struct step *steps, struct loop *loop)
{
    /* Work that outlasts the next step, such as a copy in the background, holds no step up. */
    for (uint32_t i = loop->step_count - 1; i > 0 && !loop->serves; i--)
        if (steps[i].finish > 0)
            steps[i - 1].finish = min64(steps[i - 1].finish, steps[i].finish);
    loop->start = loop->end = steps[0].start;
    for (uint32_t i = 0; i < loop->step_count; i++) {
        int64_t begun = loop->serves ? steps[i].start : loop->end;
        steps[i].finish = max64(max64(steps[i].finish, steps[i].end), begun);
        steps[i].duration = steps[i].finish - begun;
        loop->end = max64(loop->end, steps[i].finish);
    }
}

/* The times of the usual steps from `first` on, in their order; failing those, of all of them. */
static void list_times(const struct process_lanes *lanes, const struct step *steps, uint32_t first,
                       uint32_t stop, time_list *times)
{
    times->count = 0;
    for (uint32_t i = first; i < stop; i++)
        if (steps[i].kind == 0 && step_is_representative(lanes, &steps[i]))
            vec_push(times, steps[i].duration);
    if (times->count > 0)
        return;
    for (uint32_t i = first; i < stop; i++)
        vec_push(times, steps[i].duration);
}

static bool loads_code(const struct process_lanes *lanes, const struct step *step)
{
    uint32_t device = first_device(lanes);
    if (device == NONE)
        return false;
    struct idle_time idle = idle_between(lanes->trace, lanes->diagnosis, device,
                                         step->finish - step->duration, step->finish);
    return idle.causes[CAUSE_LOAD] > step->duration / 20;
}

/* Where quick and slow steps take turns, the median is one of the two and says little. */
static bool is_uneven(const struct loop *loop, time_list *times, int64_t *mean)
{
    struct quartiles quartiles = quartiles_of(times->at, times->count);
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < times->count; i++) {
        sum += (double)times->at[i];
        squares += (double)times->at[i] * (double)times->at[i];
    }
    /* `squares / sum` is how long a step takes that a random moment falls in. */
    size_t long_ones = 0;
    for (size_t i = 0; i < times->count; i++)
        long_ones += times->at[i] / 2 > quartiles.low && 2 * (double)times->at[i] * sum > squares;
    *mean = (int64_t)(sum / (double)times->count);
    if (loop->serves || times->count < MIN_UNEVEN_STEPS)
        return false;
    return quartiles.high / 3 > quartiles.low || (long_ones >= 3 && long_ones * 9 > times->count &&
                                                  (double)*mean > 1.15 * (double)quartiles.median);
}

/* The host's work before the first operation of all is no gap, so no finding can speak for it. */
static bool begins_unseen(const struct process_lanes *lanes, const struct loop *loop,
                          const struct step *step)
{
    return !loop->marked && lanes->diagnosis->totals.start - step->start > step->duration / 10;
}

/* Each worker warms up by itself, and holds up the requests that overlap its first. */
static uint32_t count_cold_requests(const struct step *steps, uint32_t count, uint32_t most,
                                    int64_t fence)
{
    int64_t warm_from = 0;
    for (uint32_t i = 0; i < most && (i < count || steps[i].start < warm_from); i++) {
        if (steps[i].duration > fence)
            warm_from = max64(warm_from, steps[i].finish);
        count = i < count ? count : i + 1;
    }
    return count;
}

static void find_warm_up(const struct process_lanes *lanes, struct step *steps, struct loop *loop,
                         time_list *times)
{
    uint32_t usual = 0;
    for (uint32_t i = 0; i < loop->step_count; i++)
        usual += steps[i].kind == 0;
    uint32_t most = usual / 2;
    list_times(lanes, steps, most, loop->step_count, times);
    int64_t fence = outlier_fence(quartiles_of(times->at, times->count), 1.25);
    uint32_t count = most && begins_unseen(lanes, loop, steps);
    for (uint32_t i = 0; i < most && (i < EARLY_STEPS || i == count); i++)
        if (steps[i].duration > fence || loads_code(lanes, &steps[i]))
            count = i + 1;
    /* A loader fills its queue during a long first step, and the next few live off that. */
    int64_t mean = 0;
    list_times(lanes, steps, count, loop->step_count, times);
    if (count > 0 && is_uneven(loop, times, &mean)) {
        uint32_t first_long = count;
        while (first_long < most && steps[first_long].duration <= mean)
            first_long++;
        count = first_long < most / 2 ? first_long + 1 : count;
    }
    count = loop->serves ? count_cold_requests(steps, count, most, fence) : count;
    for (uint32_t i = 0; i < count; i++)
        steps[i].warm_up = true;
    loop->warm_up_count = count;
    loop->steady_start = steps[count].start;
}

static void find_drift(struct loop *loop, time_list *times)
{
    size_t length = times->count / DRIFT_PARTS;
    if (length < MIN_DRIFT_STEPS)
        return;
    struct quartiles parts[DRIFT_PARTS];
    for (size_t i = 0; i < DRIFT_PARTS; i++)
        parts[i] = quartiles_of(&times->at[i * length], length);
    struct quartiles first = parts[0];
    struct quartiles last = parts[DRIFT_PARTS - 1];
    int64_t drift = last.median - first.median;
    int64_t sign = drift < 0 ? -1 : 1;
    for (size_t i = 1; i < DRIFT_PARTS; i++)
        if (sign * (parts[i].median - parts[i - 1].median) < -sign * drift / 10)
            return;
    int64_t noise = add_saturating(first.high - first.low, last.high - last.low);
    if (sign * drift > first.median / 10 && sign * drift > noise) {
        loop->drift = drift;
        loop->early_time = first.median;
    }
}

static void set_step_time(struct loop *loop, time_list *times)
{
    int64_t mean = 0;
    loop->uneven = is_uneven(loop, times, &mean);
    struct quartiles quartiles = quartiles_of(times->at, times->count);
    loop->step_time = loop->uneven ? mean : quartiles.median;
    loop->spread = quartiles.high - quartiles.low;
}

static void pick_steps(const struct process_lanes *lanes, const struct step *steps,
                       struct loop *loop)
{
    double sum = 0;
    double nearest = 0;
    uint32_t steady = loop->step_count - loop->warm_up_count;
    loop->slowest = loop->first_step + loop->warm_up_count;
    for (uint32_t i = loop->warm_up_count; i < loop->step_count; i++) {
        /* Of the steps within 1% of the usual time, the one nearest to the middle is typical. */
        double miss =
            (double)imaxabs(steps[i].duration - loop->step_time) / ((double)loop->step_time + 1);
        double distance =
            miss + 0.02 * (double)imaxabs((intmax_t)i - loop->step_count / 2) / steady;
        if (steps[i].kind != 0 || !step_is_representative(lanes, &steps[i]))
            distance += 1e6;
        if (i == loop->warm_up_count || distance < nearest) {
            nearest = distance;
            loop->typical = loop->first_step + i;
        }
        const struct step *slowest = &steps[loop->slowest - loop->first_step];
        int64_t recorded = steps[i].duration - unrecorded_in(lanes, &steps[i]);
        if (!steps[i].is_cut &&
            (slowest->is_cut || recorded > slowest->duration - unrecorded_in(lanes, slowest)))
            loop->slowest = loop->first_step + i;
        sum += (double)recorded;
    }
    loop->mean_time = (int64_t)(sum / steady);
}

/* Only the devices on which the loop runs something count. */
static void measure_idle(const struct process_lanes *lanes, const struct step *first_steady,
                         struct loop *loop)
{
    const struct trace *trace = lanes->trace;
    int64_t from = first_steady->finish - first_steady->duration;
    double idle = 0;
    double blind = 0;
    uint32_t devices = 0;
    for (uint32_t i = 0, counted = NONE; i < lanes->streams.count; i++) {
        const struct lane *lane = &trace->lanes.at[lanes->streams.at[i]];
        uint32_t device = device_of_lane(trace, lanes->streams.at[i]);
        if (device == counted ||
            lane_first_ending(trace, lane, from) >= lane_first_starting(trace, lane, loop->end))
            continue;
        const struct device_diagnosis *span = &lanes->diagnosis->idle.devices.at[device];
        idle += (double)idle_between(trace, lanes->diagnosis, device, from, loop->end).total +
                (double)(loop->end - from - overlap64(from, loop->end, span->start, span->end));
        blind += (double)blind_between(lanes->diagnosis, device, from, loop->end);
        counted = device;
        devices++;
    }
    int64_t left_out = loop->no_work + (devices ? (int64_t)(blind / devices) : 0);
    loop->steady_time = max64(0, loop->end - from - left_out);
    loop->idle =
        devices ? clamp64((int64_t)(idle / devices) - left_out, 0, loop->steady_time) : UNKNOWN;
}

void time_loop(const struct process_lanes *lanes, struct steps_result *result)
{
    struct loop *loop = &result->loops.at[lanes->process];
    struct step *steps = &result->all.at[loop->first_step];
    time_list times = {0};
    set_durations(steps, loop);
    for (uint32_t i = 0; i < loop->step_count && !loop->marked; i++)
        steps[i].is_cut = unrecorded_in(lanes, &steps[i]) > steps[i].duration / 2;
    find_warm_up(lanes, steps, loop, &times);
    list_times(lanes, steps, loop->warm_up_count, loop->step_count, &times);
    find_drift(loop, &times);
    set_step_time(loop, &times);
    pick_steps(lanes, steps, loop);
    time_outer_loop(result, loop);
    measure_idle(lanes, &steps[loop->warm_up_count], loop);
    vec_free(&times);
}
