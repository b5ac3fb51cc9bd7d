/* Gives launches their origins during close looks, and the nodes of graphs theirs for good. */
#include "base/arith.h"
#include "capture/core/feature.h"
#include "capture/core/nvtx.h"
#include "capture/cupti/activity_records.h"
#include "capture/cupti/stream_capture.h"
#include "capture/operators/looks.h"
#include "capture/operators/pytorch.h"
#include "capture/stacks/definitions.h"
#include "capture/stacks/stacks.h"

#include <pthread.h>

enum {
    /* Without modules to tell layers apart, a longer look would show nothing more. */
    MIN_ROUND = 16,
    MIN_PYTORCH_ROUND = 192,
    /* The operator in which a look begins was not heard to start. */
    UNHEARD_LAUNCHES = 8,
    /* Capturing is done once, as a rule, so it has more credit than looks have. */
    CAPTURE_CREDIT_LAUNCHES = 1 << 18,
};

enum reasons {
    FOR_A_LOOK = 1 << 0,
    FOR_A_CAPTURE = 1 << 1,
};

static bool looks_always;
static _Atomic unsigned reasons;
static atomic_bool has_pytorch, hears_pytorch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct look_policy policy;
static unsigned unheard_launches;
static int64_t captures_paid_at;

static _Thread_local uint64_t previous_kernel;
static _Thread_local uint32_t origin_being_captured;

static void give_up_looking(void);

/* With the lock held. */
static void set_reasons(unsigned wanted)
{
    /* A fork waits for the definitions' lock, so no child finds PyTorch's own lock held by us. */
    if (!wanted != !reasons && pytorch_attach(give_up_looking) && definitions_lock()) {
        pytorch_hear_ranges(true);
        if (hears_pytorch != (wanted != 0))
            pytorch_hear_operators(wanted);
        has_pytorch = true;
        hears_pytorch = wanted != 0;
        unheard_launches = wanted == FOR_A_LOOK ? UNHEARD_LAUNCHES : 0;
        definitions_unlock();
    }
    reasons = wanted;
}

static void give_up_looking(void)
{
    pthread_mutex_lock(&lock);
    set_reasons(looks_always ? reasons : reasons & ~FOR_A_LOOK);
    pthread_mutex_unlock(&lock);
}

static bool start(void)
{
    looks_always = capture_options.operators == AMOUNT_ALL;
    return capture_options.operators != AMOUNT_NONE;
}

static void hear_ranges(bool on)
{
    pthread_mutex_lock(&lock);
    if (definitions_lock()) {
        pytorch_hear_ranges(on);
        definitions_unlock();
    }
    pthread_mutex_unlock(&lock);
}

/* A watched run counts its steps by the optimizer's range. */
static void tick(void)
{
    if (capture_options.mode == MODE_WATCH && !capture_is_tracing())
        hear_ranges(capture_wants_optimizer_marks);
}

static void begin(void)
{
    pthread_mutex_lock(&lock);
    if (capture_options.mode == MODE_WATCH)
        pytorch_attach(give_up_looking);
    pthread_mutex_unlock(&lock);
    tick();
}

static void tracing(bool is_on)
{
    pthread_mutex_lock(&lock);
    look_begin(&policy);
    set_reasons(is_on ? FOR_A_LOOK : 0);
    /* PyTorch starts CUDA before its first operator, so a look that begins then misses nothing. */
    if (capture_options.mode == MODE_WHOLE_RUN)
        unheard_launches = 0;
    pthread_mutex_unlock(&lock);
    /* A job that has been let go keeps no callback of ours. */
    if (!is_on && capture_options.mode == MODE_DORMANT)
        hear_ranges(false);
}

static void stop(void)
{
    if (capture_options.mode != MODE_DORMANT)
        pytorch_fall_silent();
}

/* A launch's kernel or graph is its first parameter, or follows its configuration. */
static uint64_t kernel_of(const struct call *call)
{
    const struct call_type *type = call->type;
    if (call->params && type->domain == CUPTI_CB_DOMAIN_RUNTIME_API &&
        type->cbid == CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020)
        return ((const cudaMemcpyAsync_v3020_params *)call->params)->kind;
    if (!call->params || (type->class != CALL_LAUNCH && type->class != CALL_GRAPH_LAUNCH))
        return type->cbid;
    bool is_configured =
        type->domain == CUPTI_CB_DOMAIN_DRIVER_API
            ? type->cbid == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx ||
                  type->cbid == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz
            : type->cbid == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_v11060 ||
                  type->cbid == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_ptsz_v11060;
    return ((const uintptr_t *)call->params)[is_configured];
}

static uint64_t pair_of(const struct call *call)
{
    uint64_t kernel = kernel_of(call), previous = previous_kernel;
    previous_kernel = kernel;
    return (kernel + previous * 31) * UINT64_C(0x9E3779B97F4A7C15) >> 32;
}

static uint32_t open_range_name(void)
{
    char name[MAX_NAME];
    return nvtx_innermost_range(name, sizeof name) ? define_name(name) : 0;
}

/* Returns false where PyTorch told too little. */
static bool find_origin(const struct call *call, struct stored_origin *origin)
{
    if (hears_pytorch)
        return pytorch_origin(origin);
    origin->place.stack = call->stack ? call->stack : stacks_take();
    return true;
}

static __attribute__((noinline)) void look_at(const struct call *call, uint64_t pair)
{
    pthread_mutex_lock(&lock);
    if (!(reasons & FOR_A_LOOK)) {
        look_begin(&policy);
        set_reasons(reasons | FOR_A_LOOK);
    }
    bool is_unheard = hears_pytorch && unheard_launches && unheard_launches--;
    pthread_mutex_unlock(&lock);

    struct stored_origin origin = {0};
    struct looked_launch launch = {
        .pair = pair,
        .time = call->end,
        .origin = !is_unheard && find_origin(call, &origin) ? define_origin(&origin) : 0,
        .min_round = hears_pytorch ? MIN_PYTORCH_ROUND : MIN_ROUND,
        .is_owed_more = hears_pytorch && pytorch_missed_forward(),
    };
    if (launch.origin) {
        RECORD(record, RECORD_CALL_ORIGIN, VARINT_MAX_BYTES);
        record_stamp(&record, call->start, call->correlation);
        put_uint(&record, launch.origin);
        capture_emit(&record);
    }
    pthread_mutex_lock(&lock);
    if ((reasons & FOR_A_LOOK) && !look_goes_on(&policy, &launch) && !looks_always)
        set_reasons(reasons & ~FOR_A_LOOK);
    pthread_mutex_unlock(&lock);
}

/* Also while recording is paused, since the graph may be launched once it has resumed. */
static void follow_captures(int64_t now)
{
    pthread_mutex_lock(&lock);
    bool has_credit = captures_paid_at - now < (int64_t)CAPTURE_CREDIT_LAUNCHES * LOOK_PRICE_NS;
    set_reasons(streams_being_captured && has_credit ? reasons | FOR_A_CAPTURE
                                                     : reasons & ~FOR_A_CAPTURE);
    pthread_mutex_unlock(&lock);
}

static void call_enter(struct call *call)
{
    if (!(reasons & FOR_A_CAPTURE) || call->depth > 0 || !class_submits(call->type->class))
        return;
    struct stored_origin origin = {.range = hears_pytorch ? 0 : open_range_name()};
    find_origin(call, &origin);
    origin_being_captured = define_origin(&origin);
    pthread_mutex_lock(&lock);
    captures_paid_at = max64(captures_paid_at, call->start) + LOOK_PRICE_NS;
    pthread_mutex_unlock(&lock);
}

/* The same kernels may be launched from another line, as a stack that was taken anyway shows. */
static bool comes_from_a_new_line(const struct call *call)
{
    if (has_pytorch)
        return false;
    uint32_t origin = define_origin(&(struct stored_origin){.place.stack = call->stack});
    return look_would_be_new(&policy, origin, call->end);
}

static void call_exit(struct call *call)
{
    if (call->depth > 0)
        return;
    origin_being_captured = 0;
    if (!class_submits(call->type->class)) {
        if (!streams_being_captured != !(reasons & FOR_A_CAPTURE))
            follow_captures(call->end);
    } else if (call->recorded && !call->captured) {
        uint64_t pair = pair_of(call);
        if ((reasons & FOR_A_LOOK) || look_is_wanted(&policy, pair, call->end) ||
            (call->stack && comes_from_a_new_line(call)))
            look_at(call, pair);
    }
}

/* A node that is added by hand, as XLA adds them, has only its range: the driver holds locks. */
static void graph_node(uint64_t node, uint64_t original)
{
    uint32_t origin = original ? node_table_get(&node_origins, original) : origin_being_captured;
    if (!origin && !original)
        origin = define_origin(&(struct stored_origin){.range = open_range_name()});
    node_table_put(&node_origins, node, origin);
}

const struct feature operators_feature = {
    .start = start,
    .begin = begin,
    .tracing = tracing,
    .call_enter = call_enter,
    .call_exit = call_exit,
    .graph_node = graph_node,
    .tick = tick,
    .forked = pytorch_fall_silent,
    .stop = stop,
};
