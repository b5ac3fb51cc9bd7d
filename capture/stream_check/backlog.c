#include "capture/stream_check/backlog.h"

#include "capture/core/guest.h"
#include "capture/core/threads.h"
#include "capture/stream_check/checker.h"

#include <stdlib.h>

enum {
    POLL_NS = 1000000,
    SETTLING_NS = 2000000000,
    /* Past this many steps, the one that holds the others up is given up: it may never end. */
    CROWDED = 20000,
    FULL = 2 * CROWDED,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct step *head, **tail = &head;
static atomic_size_t length;
static atomic_bool is_running;
static _Atomic int64_t give_up_at = INT64_MAX;
static pthread_t checker;

void step_free(struct step *step)
{
    if (step->work.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        free((char *)step->work.kernel.name);
    footprint_free(&step->allocated);
    footprint_free(&step->footprint);
    graph_free(&step->graph);
    free(step);
}

void backlog_add(struct step *step)
{
    pthread_mutex_lock(&lock);
    *tail = step;
    tail = &step->next;
    length++;
    pthread_mutex_unlock(&lock);
    while (length > FULL && is_running)
        sleep_until(capture_now() + POLL_NS);
}

static struct step *take_if_due(void)
{
    pthread_mutex_lock(&lock);
    struct step *step = head;
    if (step && step->ticket.memory && !ticket_is_ready(&step->ticket) && length < CROWDED &&
        capture_now() < give_up_at && !step->ticket.lane->context->is_gone)
        step = NULL;
    if (step && !(head = step->next))
        tail = &head;
    pthread_mutex_unlock(&lock);
    return step;
}

static void *run(void *unused)
{
    threads_ignore_this_one();
    pthread_setname_np(pthread_self(), "gapscope-check");
    while (is_running) {
        struct step *step = take_if_due();
        if (!step) {
            sleep_until(capture_now() + POLL_NS);
            continue;
        }
        checker_take(step);
        step_free(step);
        length--;
    }
    return unused;
}

bool backlog_start(void)
{
    is_running = true;
    if (start_own_thread(&checker, run, NULL) != 0)
        is_running = false;
    return is_running;
}

void backlog_stop(void)
{
    give_up_at = capture_now() + SETTLING_NS;
    while (length > 0 && is_running && capture_now() < give_up_at + SETTLING_NS / 2)
        sleep_until(capture_now() + POLL_NS);
    if (atomic_exchange(&is_running, false))
        pthread_join(checker, NULL);
}
