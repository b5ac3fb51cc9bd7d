#include "capture/watch/beats.h"

#include "base/arith.h"
#include "capture/stacks/stacks.h"
#include "capture/watch/loops.h"
#include "capture/watch/optimizer_end.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define RELAXED_GET(place) atomic_load_explicit(&(place), memory_order_relaxed)
#define RELAXED_SET(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)

enum {
    WAITING_CALL_NS = 50000, /* a shorter call has not waited for anything */
    QUEUED_STEPS = 1 << 14,
};

/* Threads add to these without a lock. A count that is lost does no harm. */
static _Atomic int64_t in_calls, launches, longest;
static _Atomic int64_t notable_call = INT64_MAX; /* a longer one gets its stack */
/* This launch of a step gets its stack. Where twice as many come, it must be of the extra work. */
static _Atomic int64_t notable_launch = INT64_MAX;
static _Atomic uint32_t anchor;
static _Atomic(enum step_mark) best_mark;
static _Thread_local uint32_t previous_token;
static struct optimizer_end optimizer_end;
static _Atomic uint32_t beating_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watched_step current; /* its start is 0 until the first beat */
static struct step_source source;
static uint32_t loop_number; /* which the next step will have */
static struct {
    struct watched_step step;
    struct step_source source;
} queue[QUEUED_STEPS];
static size_t queued, taken;

bool beats_has_extra_work(void)
{
    return launches / 2 >= notable_launch;
}

static void beat(int64_t now)
{
    uint32_t stack = beats_current_start() ? 0 : stacks_take();
    pthread_mutex_lock(&lock);
    current.end = now;
    beating_thread = current.tid = capture_tid();
    current.measures[MEASURE_DURATION] = now - current.start;
    current.measures[MEASURE_IN_CALLS] = atomic_exchange(&in_calls, 0);
    if (!beats_has_extra_work())
        current.extra_stack = 0;
    current.measures[MEASURE_LAUNCHES] = atomic_exchange(&launches, 0);
    current.measures[MEASURE_LONGEST_CALL] = atomic_exchange(&longest, 0);
    if (!current.start) {
        source = (struct step_source){loop_number, stack};
    } else if (queued - taken < QUEUED_STEPS) {
        queue[queued % QUEUED_STEPS].step = current;
        queue[queued++ % QUEUED_STEPS].source = source;
    }
    current = (struct watched_step){.start = now, .index = current.index + 1};
    pthread_mutex_unlock(&lock);
}

static void count_by(uint32_t token, uint32_t number, uint64_t steps_so_far)
{
    pthread_mutex_lock(&lock);
    anchor = token;
    loop_number = number;
    launches = 0;
    notable_launch = INT64_MAX;
    current = (struct watched_step){.index = steps_so_far};
    pthread_mutex_unlock(&lock);
}

void beats_mark(enum step_mark mark)
{
    if (mark < best_mark)
        return;
    int saved_errno = errno;
    if (atomic_exchange(&best_mark, mark) != mark)
        count_by(0, mark, 0);
    int64_t ended =
        mark == MARK_OPTIMIZER ? optimizer_end_mark(&optimizer_end, previous_token, launches) : 1;
    /* Several steps must not pass for a slow one. */
    if (ended > 1)
        count_by(0, mark, current.index + (uint64_t)ended - 1);
    if (ended > 0)
        beat(capture_now());
    errno = saved_errno;
}

static void note_waiting_call(const struct tap *tap, int64_t duration)
{
    in_calls += duration;
    if (duration <= longest)
        return;
    longest = duration;
    if (duration < notable_call)
        return;
    uint32_t stack = stacks_take();
    pthread_mutex_lock(&lock);
    current.longest_call = tap;
    current.longest_stack = stack;
    pthread_mutex_unlock(&lock);
}

static void count_launch(void)
{
    int64_t count = RELAXED_GET(launches) + 1;
    RELAXED_SET(launches, count);
    if (count != RELAXED_GET(notable_launch))
        return;
    uint32_t stack = stacks_take();
    pthread_mutex_lock(&lock);
    current.extra_stack = stack;
    pthread_mutex_unlock(&lock);
}

/* A sync or copy is known by the calls since the last launch. A graph may differ with the batch. */
static uint32_t token_of(const struct tapped_call *call)
{
    const struct tap *tap = call->tap;
    enum call_class class = tap->type.class;
    uintptr_t launched = call->arguments[tap->kernel_place];
    if (class == CALL_LAUNCH)
        return previous_token = make_token(launched, TOKEN_KERNEL);
    if (class == CALL_GRAPH_LAUNCH) {
        previous_token = TOKEN_GRAPH;
        return make_token(launched, TOKEN_GRAPH);
    }
    if (class != CALL_COPY && !call_is_sync(class))
        return 0;
    return previous_token = make_token(tap->function + previous_token,
                                       class == CALL_COPY ? TOKEN_COPY : TOKEN_SYNC);
}

static void follow_tokens(const struct tapped_call *call, int64_t now)
{
    uint32_t token = token_of(call);
    if (token)
        loops_hear(token);
    if (token && token == RELAXED_GET(anchor))
        beat(now);
}

static void follow_kernels(const struct tapped_call *call, int64_t now)
{
    if (optimizer_end_hear(&optimizer_end, token_of(call), RELAXED_GET(launches)))
        beat(now);
}

static bool is_timed(enum call_class class)
{
    return class != CALL_OTHER && class != CALL_EVENT_RECORD && class != CALL_STREAM_WAIT_EVENT;
}

static ON_EACH_LAUNCH void enter(struct tapped_call *call)
{
    const struct call_type *type = &call->tap->type;
    if (!is_timed(type->class))
        return;
    int saved_errno = errno;
    call->start = capture_now();
    if (!capture_is_recording())
        stacks_end_pause(&(struct call){.type = type, .tid = capture_tid(), .start = call->start});
    errno = saved_errno;
}

static ON_EACH_LAUNCH void leave(const struct tapped_call *call)
{
    const struct call_type *type = &call->tap->type;
    if (!is_timed(type->class))
        return;
    int saved_errno = errno;
    int64_t now = capture_now();
    if (!capture_is_recording())
        stacks_begin_pause(
            &(struct call){.type = type, .tid = capture_tid(), .start = call->start, .end = now});
    if (now - call->start >= WAITING_CALL_NS)
        note_waiting_call(call->tap, now - call->start);
    if (type->class == CALL_LAUNCH || type->class == CALL_GRAPH_LAUNCH)
        count_launch();
    enum step_mark mark = RELAXED_GET(best_mark);
    if (mark == MARK_NONE)
        follow_tokens(call, now);
    else if (mark == MARK_OPTIMIZER && type->class == CALL_LAUNCH)
        follow_kernels(call, now);
    errno = saved_errno;
}

const struct tap_listener beats_listener = {enter, leave};

bool beats_take(struct watched_step *step, struct step_source *its_source)
{
    pthread_mutex_lock(&lock);
    bool has_one = taken < queued;
    if (has_one) {
        *step = queue[taken % QUEUED_STEPS].step;
        *its_source = queue[taken++ % QUEUED_STEPS].source;
    }
    pthread_mutex_unlock(&lock);
    return has_one;
}

int64_t beats_current_start(void)
{
    pthread_mutex_lock(&lock);
    int64_t start = current.start;
    pthread_mutex_unlock(&lock);
    return start;
}

void beats_learn(const struct pace *pace)
{
    if (pace->fence) {
        notable_call =
            pace->usual[MEASURE_LONGEST_CALL] + (pace->fence - pace->usual[MEASURE_DURATION]) / 4;
        notable_launch = pace->usual[MEASURE_LAUNCHES] * 5 / 4 + 1;
    }
    capture_wants_optimizer_marks =
        best_mark != MARK_RANGE && optimizer_end_needs_marks(&optimizer_end, launches);
    if (best_mark != MARK_NONE)
        return;
    const struct found_loop *loop =
        loops_follow(capture_now(), beating_thread == (uint32_t)getpid());
    if (loop && best_mark == MARK_NONE)
        count_by(loop->anchor, MARK_RANGE + loop->number, loop->steps);
}

bool beats_heard_a_launch(void)
{
    return launches > 0;
}
