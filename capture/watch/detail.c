#include "capture/watch/detail.h"

#include "capture/core/recording.h"
#include "capture/on_demand/switching.h"
#include "capture/watch/allowance.h"

#define SECOND INT64_C(1000000000)

enum {
    FIRST_AFTER_STEPS = 24,
    FIRST_AFTER_SECONDS = 10, /* of long steps */
    FIRST_AFTER_TICKS = 100,  /* with work, where no steps are found */
    CHANGE_PERCENT = 15,      /* in the usual step, which is worth a look */
    LOOKED_AT_STEPS = 3,      /* the first steps pay for the look at their operators */
    WANTED_STEPS = 12,
    LEAST_STEPS = 3,
    LEAST_STEPS_SECONDS = 5,
    MAX_SECONDS = 30,
    HEAD_START_SECONDS = 30, /* the most that a loop runs before it is noticed */
    ACCOUNTS = 16,
};

/* Each loop has its own credit, so that a compiler's trials cannot spend the training loop's. */
struct loop_account {
    uint32_t number;
    int64_t time;      /* that its steps have covered */
    int64_t pace_then; /* the usual step at the last detail */
    struct allowance periodic;
    struct allowance after_slow_steps;
    struct allowance after_changes;
};

static struct loop_account accounts[ACCOUNTS], *account;
static int64_t longest_loop;
static int64_t entered_at; /* when the program last came to this loop */

static enum { QUIET, STARTING, TRACING, STOPPING, GIVEN_UP } state;
static bool is_asked_for;
static uint64_t steps_then;              /* the untraced steps at the last detail */
static struct switch_report switches[2]; /* the latest on and off */

/* The whole steps of the latest detail. */
static struct {
    uint64_t steps;
    int64_t start;
    int64_t start_after_look;
    int64_t end;
    uint32_t tid;
} traced;

void detail_enter_loop(uint32_t number)
{
    account = &accounts[number % ACCOUNTS];
    if (account->number != number || !number)
        *account = (struct loop_account){
            .number = number,
            .periodic = {.credit = 1, .least_price = 600 * SECOND, .part = 50},
            .after_slow_steps = {.credit = 3, .least_price = 120 * SECOND, .part = 50},
            .after_changes = {.credit = 4, .least_price = 120 * SECOND, .part = 50},
        };
    entered_at = capture_now();
    steps_then = 0;
    is_asked_for = false;
    if (state == TRACING) {
        detail_end();
        state = STOPPING;
    }
}

void detail_ask(void)
{
    is_asked_for = state == QUIET;
}

void detail_judge(struct watched_step *step)
{
    account->time += step->end - step->start;
    longest_loop = max64(longest_loop, account->time);
    int64_t from = switches[0].held_from;
    int64_t until = capture_is_tracing() ? INT64_MAX : switches[1].held_until;
    step->is_traced = from && step->end > from && step->start < until;
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        step->measures[MEASURE_DURATION] -=
            overlap64(step->start, step->end, switches[i].held_from, switches[i].held_until);
    if (state != TRACING || step->start < switches[0].held_until)
        return;
    if (traced.steps == 0)
        traced.start = step->start;
    if (traced.steps++ == LOOKED_AT_STEPS)
        traced.start_after_look = step->start;
    traced.end = step->end;
    traced.tid = step->tid;
}

void detail_end(void)
{
    bool has_more = traced.steps >= LOOKED_AT_STEPS + LEAST_STEPS;
    int64_t start = has_more ? traced.start_after_look : traced.start;
    RECORD(record, RECORD_DETAIL, 3 * VARINT_MAX_BYTES);
    record_stamp(&record, start, 0);
    put_uint(&record, (uint64_t)(traced.end - start));
    put_uint(&record, traced.steps - (has_more ? LOOKED_AT_STEPS : 0));
    put_uint(&record, traced.tid);
    if (traced.steps)
        capture_emit_lasting(&record);
    traced.steps = 0;
}

static bool has_changed(const struct pace *pace)
{
    int64_t usual = pace->usual[MEASURE_DURATION];
    int64_t pace_then = account->pace_then;
    bool is_settled = pace->untraced - steps_then >= PACE_RECENT_STEPS;
    return pace_then && usual && is_settled &&
           llabs(usual - pace_then) > min64(usual, pace_then) / 100 * CHANGE_PERCENT;
}

static bool is_too_early(const struct pace *pace)
{
    static int64_t ticks;
    if (!account->number)
        return ++ticks < FIRST_AFTER_TICKS;
    /* The report is about the longest loop, so one that is far behind gets none. */
    return account->time + HEAD_START_SECONDS * SECOND < longest_loop / 2 ||
           (pace->untraced < FIRST_AFTER_STEPS &&
            capture_now() - entered_at < FIRST_AFTER_SECONDS * SECOND);
}

static bool is_due(const struct pace *pace, int64_t run_time)
{
    if (is_too_early(pace) || pace->has_suspect)
        return false;
    bool was_asked_for = is_asked_for;
    is_asked_for = false;
    return allowance_take(&account->periodic, run_time) ||
           (has_changed(pace) && allowance_take(&account->after_changes, run_time)) ||
           (was_asked_for && allowance_take(&account->after_slow_steps, run_time));
}

static bool has_enough(const struct pace *pace)
{
    int64_t length = capture_now() - switches[0].held_until;
    return traced.steps >= WANTED_STEPS || length >= (pace->fence ? MAX_SECONDS : 1) * SECOND ||
           (traced.steps >= LEAST_STEPS && length >= LEAST_STEPS_SECONDS * SECOND) ||
           writer_is_closed();
}

static bool program_runs_on(void)
{
    return !recording_has_ended();
}

static void try_to_start(const struct pace *pace)
{
    struct switch_report report = switch_cupti_on(program_runs_on);
    if (report.result == SWITCH_LATER)
        return;
    switches[0] = switches[1] = report;
    switches[1].held_from = report.held_until;
    account->pace_then = pace->usual[MEASURE_DURATION];
    steps_then = pace->untraced;
    state = report.result == SWITCH_DONE ? TRACING : GIVEN_UP;
    if (state == TRACING)
        writer_hold_events(false);
    else
        capture_warn("steps are watched, but none is recorded in full: %s", report.problem);
}

static void try_to_stop(void)
{
    struct switch_report report = switch_cupti_off(program_runs_on);
    if (report.result == SWITCH_LATER)
        return;
    if (!report.held_until)
        report.held_from = report.held_until = capture_now();
    switches[1] = report;
    state = QUIET;
    writer_hold_events(true);
    static bool has_warned;
    if (report.result == SWITCH_FAILED && !has_warned)
        capture_warn("%s", report.problem);
    has_warned |= report.result == SWITCH_FAILED;
}

void detail_steer(const struct pace *pace, bool has_worked, int64_t run_time)
{
    if (state == QUIET && has_worked && is_due(pace, run_time))
        state = STARTING;
    if (state == TRACING && has_enough(pace)) {
        detail_end();
        state = STOPPING;
    }
    if (state == STARTING && has_worked)
        try_to_start(pace);
    else if (state == STOPPING)
        try_to_stop();
}
