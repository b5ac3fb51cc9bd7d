/* `record --check-sync=device`, as a feature: it makes a step of each driver call that matters. */
#include "capture/core/hooks.h"
#include "capture/cupti/activity_records.h"
#include "capture/cupti/api_calls.h"
#include "capture/stream_check/checker.h"
#include "capture/stream_check/graph_launches.h"
#include "capture/stream_check/graph_queries.h"
#include "capture/stream_check/sanitizer.h"
#include "capture/stream_check/submissions.h"
#include "capture/stream_check/tensor_maps.h"
#include "capture/sync_check/driver_queries.h"

#include <stdlib.h>

static bool is_attached;
static atomic_bool is_on, events_are_shared;

/* The outermost driver call of this thread. */
static _Thread_local struct {
    unsigned depth;
    struct step *step;
    CUstream stream;
} current;

static bool replaces_cupti(void)
{
    if (!capture_options.check_streams)
        return false;
    const char *problem =
        driver_start() && lanes_start() ? sanitizer_attach() : "the CUDA driver is too old";
    if (problem) {
        capture_warn("races between streams are not being checked: %s", problem);
        return false;
    }
    struct capture_options *options = &capture_options;
    if (options->counters || options->unified_memory || options->inspect)
        capture_warn("--counters, --unified-memory and --inspect need CUPTI, which cannot run "
                     "beside --check-sync=device. Use them in a run of their own");
    options->counters = options->unified_memory = options->inspect = false;
    return is_attached = true;
}

static bool start(void)
{
    return is_attached;
}

static CUptiResult number_stream(CUcontext context, CUstream stream, uint8_t per_thread,
                                 uint32_t *id)
{
    (void)context;
    const struct lane *lane = lanes_find(stream       ? stream
                                         : per_thread ? CU_STREAM_PER_THREAD
                                                      : CU_STREAM_LEGACY);
    if (lane)
        *id = lane->id;
    return lane ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_STREAM;
}

static void begin(void)
{
    graph_queries_start();
    is_on = backlog_start();
    if (!is_on)
        capture_warn("races between streams are not being checked: no thread could be started");
    activity_records_start();
    api_calls_start(number_stream);
    FEATURES_CALL(tracing, true);
    sanitizer_listen(true);
}

static bool wants_call(const struct call_type *type)
{
    return type->domain == CUPTI_CB_DOMAIN_DRIVER_API;
}

static void begin_operation(struct step *step, const struct call *call,
                            const struct driver_call *decoded)
{
    enum call_class class = call->type->class;
    step->is_operation = true;
    step->runs_kernels = class == CALL_LAUNCH || class == CALL_GRAPH_LAUNCH;
    step->has_array = decoded->source.type == CU_MEMORYTYPE_ARRAY ||
                      decoded->destination.type == CU_MEMORYTYPE_ARRAY ||
                      strstr(call->type->name, "Ato") || strstr(call->type->name, "toA");
    step->correlation = sanitizer_correlation();
    if (class == CALL_GRAPH_LAUNCH) {
        step->work.kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE;
        graphs_begin_launch(step, decoded->object);
    }
    if (class == CALL_LAUNCH) {
        struct kernel_launch launch = kernel_launch_decode(call->type->name, call->params);
        step->shared_bytes = launch.config.sharedMemBytes;
        step->guesses = tensor_maps_in(&launch, step->ticket.lane->context->identity.device);
    }
    if (!step->runs_kernels && decoded->role == ROLE_WORK)
        step->call.objects[0] = 0; /* a memset's address is no event */
    if (step->runs_kernels)
        pthread_mutex_lock(&step->ticket.lane->lock);
    step->submitted = capture_now();
    step->ticket =
        lane_begin(step->ticket.lane, decoded->stream, step->runs_kernels, &step->guesses);
    step_being_submitted = step;
}

static void on_stream_reached(void *wait)
{
    if (is_on)
        backlog_add(wait);
    else
        step_free(wait);
}

/*
 * A host function may tell a thread that its stream has come this far. So we queue one of our own
 * before it, which counts as the host's wait. Returns false where that cannot be done.
 */
static bool precede_host_function(const struct step *step, CUstream stream)
{
    struct step *record = calloc(1, sizeof *record), *wait = calloc(1, sizeof *wait);
    if (record && wait) {
        /* The wait's address stands for an event, which no real one can share. */
        record->call =
            (struct ordering_call){ROLE_RECORD_EVENT, step->call.stream, {(uintptr_t)wait}, {0}};
        wait->call = (struct ordering_call){.role = ROLE_SYNC_EVENT, .objects = {(uintptr_t)wait}};
        backlog_add(record);
        if (driver_queue_function(stream, on_stream_reached, wait))
            return true;
    } else {
        free(record);
    }
    free(wait);
    return false;
}

static bool gives_work(const struct call *call, enum call_role role)
{
    return class_submits(call->type->class) && role != ROLE_HOST_FUNCTION && role != ROLE_UNKNOWN;
}

static void call_enter(struct call *call)
{
    if (current.depth++ > 0 || !is_on)
        return;
    struct driver_call decoded =
        driver_call_decode(call->type->cbid, call->type->name, call->params);
    decoded.role = driver_settle_role(&decoded, &(bool){false});
    if (decoded.role == ROLE_NONE)
        return;
    if (decoded.role == ROLE_CREATE_EVENT && decoded.flags & CU_EVENT_INTERPROCESS)
        events_are_shared = true;
    struct step *step = current.step = calloc(1, sizeof *step);
    if (!step) {
        is_on = false; /* a wait that went unseen would make for false reports */
        return;
    }
    current.stream = decoded.stream;
    step->name = call->type->name;
    step->call = driver_identify_call(&decoded);
    step->tells_the_host =
        (decoded.role == ROLE_HOST_FUNCTION && !precede_host_function(step, decoded.stream)) ||
        decoded.role == ROLE_STREAM_SIGNAL ||
        (decoded.role == ROLE_RECORD_EVENT && events_are_shared);
    step->ticket.lane = decoded.stream ? lanes_find(decoded.stream) : NULL;
    if (decoded.role == ROLE_DESTROY_STREAM)
        lanes_remove_stream(decoded.object);
    else if (decoded.role == ROLE_GREEN_CONTEXT)
        driver_merge_contexts();
    else if (step->ticket.lane && gives_work(call, decoded.role) && capture_is_recording())
        begin_operation(step, call, &decoded);
}

static void note_allocation(struct step *step, const struct call *call)
{
    if (call->type->class != CALL_ALLOC || !(call->type->traits & CALL_IS_ASYNC))
        return;
    const cuMemAllocAsync_params *allocation = call->params;
    footprint_add(&step->allocated,
                  (struct byte_run){*allocation->dptr, *allocation->dptr + allocation->bytesize},
                  ACCESS_WRITE);
}

static void call_exit(struct call *call)
{
    struct step *step = current.step;
    if (current.depth == 0 || --current.depth > 0)
        return;
    if (is_on && call->result == CUDA_SUCCESS)
        graphs_follow(call);
    if (!step)
        return;
    current.step = step_being_submitted = NULL;
    struct lane *locked = step->runs_kernels ? step->ticket.lane : NULL;
    step->returned = capture_now();
    if (step->is_operation) {
        lane_end(&step->ticket, current.stream);
        submission_finish(step);
        if (call->type->class == CALL_GRAPH_LAUNCH)
            graphs_end_launch(step);
    }
    if (step->is_operation || step->call.role == ROLE_RECORD_EVENT)
        step->call.mark = call_mark_of(call, true);
    /* A failed operation's ticket must still be given up in its turn. */
    step->has_failed = call->result != CUDA_SUCCESS;
    if (!step->has_failed)
        note_allocation(step, call);
    if (!step->has_failed || step->is_operation)
        backlog_add(step);
    else
        step_free(step);
    if (locked)
        pthread_mutex_unlock(&locked->lock);
}

static void stop(void)
{
    is_on = false;
    sanitizer_listen(false);
    backlog_stop();
    checker_emit_counts();
}

static void forked(void)
{
    is_on = false;
    sanitizer_listen(false);
}

const struct feature stream_check_feature = {
    .replaces_cupti = replaces_cupti,
    .start = start,
    .begin = begin,
    .wants_call = wants_call,
    .call_enter = call_enter,
    .call_exit = call_exit,
    .tick = checker_emit_counts,
    .forked = forked,
    .stop = stop,
};
