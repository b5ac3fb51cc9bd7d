/* A dormant shim, as a feature: it serves one `gapscope attach` after another. */
#include "capture/core/flusher.h"
#include "capture/core/guest.h"
#include "capture/core/recording.h"
#include "capture/core/tracing.h"
#include "capture/on_demand/link.h"
#include "capture/on_demand/standstill.h"
#include "capture/on_demand/switching.h"
#include "capture/on_demand/taps.h"
#include "capture/output/messages.h"

#include <unistd.h>

#define STANDSTILL_NS INT64_C(1000000000)

enum { ENDING_TRIES = 6 }; /* to take CUPTI out before the trace is ended without that */

static enum link_state state;
static int ending_tries;
static bool has_seen_work;

static void set_state(enum link_state new_state)
{
    state = new_state;
    link_set_state(state);
}

static void *serve(void *unused)
{
    pthread_setname_np(pthread_self(), "gapscope");
    while (!recording_has_ended()) {
        link_await_request();
        recording_run(link_send);
        link_mark_served();
        if (!capture_is_tracing()) {
            taps_turn_off();
            set_state(LINK_IDLE);
        }
    }
    return unused;
}

static bool start(void)
{
    pthread_t thread;
    if (capture_options.mode != MODE_DORMANT || !link_create() ||
        start_own_thread(&thread, serve, NULL) != 0)
        return false;
    pthread_detach(thread);
    return true;
}

static void begin(void)
{
    if (state != LINK_LINGERING)
        taps_turn_on(NULL);
    taps_place();
    standstill_begin();
    switching_start_afresh();
    has_seen_work = false;
    ending_tries = 0;
    writer_emit_mark((uint32_t)getpid(), capture_now(), "attached");
    set_state(LINK_STARTING);
    /* CUPTI is still in from the last time, so there is nothing to wait for. */
    if (capture_is_tracing() && !tracing_enter_late())
        set_state(LINK_TRACING);
}

static bool program_runs_on(void)
{
    return !recording_has_ended() && !link_has_new_request();
}

static bool wants_cupti(void)
{
    return program_runs_on() && link_is_wanted();
}

/* A capture shows only by its launches, so a program is given time to launch something. */
static void try_to_trace(void)
{
    if (!has_seen_work && !standstill_is_on())
        return;
    struct switch_report report = switch_cupti_on(wants_cupti);
    if (report.result == SWITCH_FAILED)
        message_incomplete("the GPU's work is not recorded: %s", report.problem);
    set_state(report.result != SWITCH_LATER ? LINK_TRACING
              : standstill_is_on()          ? LINK_STUCK
                                            : LINK_STARTING);
}

/* Returns whether CUPTI is off. */
static bool try_to_let_go(void)
{
    struct switch_report report = {.result = SWITCH_DONE};
    if (capture_is_tracing())
        report = switch_cupti_off(program_runs_on);
    if (report.result == SWITCH_FAILED)
        capture_note("%s", report.problem);
    return report.result != SWITCH_LATER;
}

static void end_trace(void)
{
    if (state == LINK_STARTING)
        message_incomplete("the GPU's work is not recorded: the job gave no safe moment to start. "
                           "Try a longer --duration");
    if (ending_tries++ == 0)
        switching_start_afresh();
    bool has_let_go = try_to_let_go();
    if (!has_let_go && ending_tries < ENDING_TRIES && !standstill_is_on() && !writer_is_closed())
        return;
    standstill_end(false);
    if (has_let_go)
        return flusher_finish_soon();
    tracing_pause();
    flusher_end_trace();
    link_mark_served();
    set_state(LINK_LINGERING);
}

static void tick(void)
{
    if (state == LINK_LINGERING) {
        if (link_has_new_request() || try_to_let_go())
            flusher_finish_soon();
    } else if (ending_tries || !link_is_wanted() || writer_is_closed()) {
        end_trace();
    } else {
        has_seen_work |= standstill_follow(STANDSTILL_NS);
        if (state != LINK_TRACING)
            try_to_trace();
    }
}

static void stop(void)
{
    if (recording_has_ended())
        standstill_end(true);
    else if (!capture_is_tracing())
        taps_remove();
}

static void forked(void)
{
    taps_forget_parent();
    link_forget_parent();
}

const struct feature attaching_feature = {
    .start = start,
    .begin = begin,
    .call_enter = taps_compare_with_cupti,
    .tick = tick,
    .forked = forked,
    .stop = stop,
};
