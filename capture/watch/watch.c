/* `record --watch`, as a feature: it follows the steps, and decides what is worth keeping. */
#include "base/arith.h"
#include "capture/core/recording.h"
#include "capture/on_demand/standstill.h"
#include "capture/output/held_events.h"
#include "capture/stacks/looks.h"
#include "capture/watch/allowance.h"
#include "capture/watch/beats.h"
#include "capture/watch/detail.h"
#include "format/watch_records.h"

#include <inttypes.h>
#include <stdio.h>

#define SECOND INT64_C(1000000000)
#define SHORTEST_STANDSTILL (10 * SECOND)

enum {
    STANDSTILL_STEPS = 20,
    STRETCH_PART = 200,     /* of the run so far, and at least a second */
    MAX_SEARCH_TICKS = 300, /* between two searches for new tables to tap */
    PAUSE_TICKS = 3,
    OUTSTANDING_EXCESS = 10, /* times the last kept step's, which is kept without credit */
    RECORD_BYTES = 24 * VARINT_MAX_BYTES,
};

static int64_t began;
static struct pace pace;
static struct step_source source;
static struct allowance slow_steps = {.credit = 200, .least_price = 30 * SECOND, .part = 500};
static struct allowance standstills = {.credit = 20, .least_price = 600 * SECOND, .part = 50};
static bool must_write_held;

static void emit_slow_step(const struct slow_step *slow)
{
    const struct watched_step *step = &slow->step;
    const int64_t values[] = {
        step->end - step->start,
        (int64_t)step->index,
        step->tid,
        slow->usual[MEASURE_DURATION],
        slow->excess,
        slow->steps_before,
        step->start - slow->before,
        step->measures[MEASURE_IN_CALLS],
        slow->usual[MEASURE_IN_CALLS],
        step->measures[MEASURE_LAUNCHES],
        slow->usual[MEASURE_LAUNCHES],
        step->measures[MEASURE_LONGEST_CALL],
        step->longest_stack,
    };
    RECORD(record, RECORD_SLOW_STEP, RECORD_BYTES);
    record_stamp(&record, step->start, 0);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        put_uint(&record, (uint64_t)values[i]);
    const struct tap *longest = step->longest_call;
    put_bytes(&record, longest ? longest->type.name : "", longest ? longest->name_length : 0);
    put_uint(&record, step->extra_stack);
    capture_emit_lasting(&record);
}

static void keep_slow_step(const struct slow_step *slow)
{
    static int64_t last_excess;
    if (!allowance_take(&slow_steps, capture_now() - began) &&
        slow->excess < OUTSTANDING_EXCESS * last_excess)
        return;
    last_excess = slow->excess;
    char name[64];
    snprintf(name, sizeof name, "slow step %" PRIu64, slow->step.index);
    writer_emit_mark(slow->step.tid, slow->step.start, name);
    emit_slow_step(slow);
    must_write_held = true;
    detail_ask();
}

static void end_stretch(void)
{
    pace_settle(&pace);
    struct stretch *stretch = &pace.stretch;
    if (stretch->steps == 0)
        return;
    int64_t ordinary = max64(stretch->ordinary_steps, 1);
    RECORD(record, RECORD_STRETCH, RECORD_BYTES);
    record_stamp(&record, stretch->start, 0);
    put_uint(&record, (uint64_t)(stretch->end - stretch->start));
    put_uint(&record, stretch->first_step);
    put_uint(&record, stretch->steps);
    put_uint(&record, (uint64_t)(stretch->ordinary_time / ordinary));
    put_uint(&record, (uint64_t)stretch->longest);
    put_uint(&record, stretch->slow_steps);
    put_uint(&record, (uint64_t)stretch->slow_excess);
    put_uint(&record, (uint64_t)(stretch->ordinary_in_calls / ordinary));
    put_uint(&record, source.number);
    put_uint(&record, source.stack);
    capture_emit_lasting(&record);
    *stretch = (struct stretch){0};
}

static void enter_loop(struct step_source next)
{
    source = next;
    detail_enter_loop(source.number);
    pace = (struct pace){.slowdown_percent = capture_options.slowdown_percent,
                         .on_slow_step = keep_slow_step};
}

static void take_steps(void)
{
    struct watched_step step;
    for (struct step_source next; beats_take(&step, &next);) {
        if (next.number != source.number) {
            end_stretch();
            enter_loop(next);
        }
        detail_judge(&step);
        /* A slow step's stretch counts it, so it stays open until that is settled. */
        if (!pace.has_suspect && pace_stretch_is_telling(&pace) &&
            step.start - pace.stretch.start >= max64(SECOND, (step.start - began) / STRETCH_PART))
            end_stretch();
        pace_add(&pace, &step);
    }
    if (pace.has_suspect && capture_now() - pace.suspect.step.end > max64(SECOND, 5 * pace.fence))
        pace_settle(&pace);
}

static bool start(void)
{
    return capture_options.mode == MODE_WATCH;
}

static void begin(void)
{
    began = capture_now();
    enter_loop((struct step_source){0});
    writer_emit_mark(capture_tid(), began, "watching");
    writer_hold_events(true);
    taps_turn_on(&beats_listener);
    taps_place();
    standstill_begin();
}

/* A library may look a function up at its first use, which often follows a pause to compile. */
static void search_for_tables(bool has_worked, int64_t run_time)
{
    static struct allowance restarts = {.credit = 8, .least_price = 600 * SECOND, .part = 50};
    static int64_t ticks, next, idle_ticks;
    if (has_worked && idle_ticks >= PAUSE_TICKS && allowance_take(&restarts, run_time))
        ticks = next = 0;
    idle_ticks = has_worked ? 0 : idle_ticks + 1;
    if (ticks++ < next)
        return;
    taps_place();
    next = ticks + min64(ticks / 2, MAX_SEARCH_TICKS);
}

/* A server stands still whenever it has no request, so the looks at its threads are limited. */
static bool follow_standstill(int64_t run_time)
{
    bool was_on = standstill_is_on();
    int64_t shortest = max64(SHORTEST_STANDSTILL, STANDSTILL_STEPS * pace.usual[MEASURE_DURATION]);
    if (!was_on && !allowance_is_left(&standstills, run_time))
        shortest = max64(shortest, standstills.least_price);
    bool has_worked = standstill_follow(shortest);
    if (!was_on && standstill_is_on()) {
        allowance_take(&standstills, run_time);
        end_stretch(); /* a stuck job is likely to be killed */
    }
    return has_worked;
}

static void tick(void)
{
    static bool was_due;
    int64_t now = capture_now();
    take_steps();
    beats_learn(&pace);
    looks_ordinary_pause = pace.fence ? pace.fence - pace.usual[MEASURE_DURATION] : INT64_MAX;
    bool has_worked = follow_standstill(now - began);
    search_for_tables(has_worked, now - began);
    /* The samples of a step's end may come just after it, so the next tick writes too. */
    bool is_due = must_write_held;
    if (is_due || was_due)
        writer_write_held();
    was_due = is_due;
    must_write_held = false;
    int64_t current_start = beats_current_start();
    held_events_forget(pace_horizon(&pace, current_start ? current_start : now) - SECOND / 5);
    detail_steer(&pace, has_worked && !beats_has_extra_work(), now - began);
}

static void stop(void)
{
    take_steps();
    end_stretch();
    detail_end();
    if (!source.number && beats_heard_a_launch())
        capture_note(
            "--watch found no steps in this process, which may have ended too soon. Put an "
            "NVTX range named `step` around one, or record without --watch");
    standstill_end(true);
    taps_turn_off();
    if (!must_write_held)
        held_events_forget(INT64_MAX);
    writer_emit_mark(capture_tid(), capture_now(), "end of watching");
    writer_hold_events(false);
}

const struct feature watch_feature = {
    .start = start,
    .begin = begin,
    .call_enter = taps_compare_with_cupti,
    .step_marked = beats_mark,
    .tick = tick,
    .forked = taps_forget_parent,
    .stop = stop,
};
