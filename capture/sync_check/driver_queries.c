#include "capture/sync_check/driver_queries.h"

#include "capture/stacks/stacks.h"

#include <stdatomic.h>

#define DRIVER_FUNCTIONS(X)   \
    X(cuCtxGetCurrent)        \
    X(cuLaunchHostFunc)       \
    X(cuPointerGetAttributes) \
    X(cuStreamGetCtx)         \
    X(cuStreamGetFlags)       \
    X(cuStreamIsCapturing)

static struct {
    DRIVER_FUNCTIONS(FUNCTION_MEMBER)
} driver;

static atomic_bool contexts_merged;
static atomic_uint_fast64_t thread_count;

bool driver_start(void)
{
    return FILL_DRIVER_TABLE(DRIVER_FUNCTIONS);
}

enum memory_place driver_place_of(const struct copy_end *end)
{
    if (end->type != CU_MEMORYTYPE_UNIFIED)
        return PLACE_DEVICE;
    unsigned type = 0;
    unsigned is_managed = 0;
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                    CU_POINTER_ATTRIBUTE_IS_MANAGED};
    driver.cuPointerGetAttributes(2, wanted, (void *[]){&type, &is_managed}, end->buffer.address);
    if (is_managed)
        return PLACE_MANAGED;
    if (type == CU_MEMORYTYPE_HOST)
        return PLACE_PINNED;
    return type == CU_MEMORYTYPE_DEVICE ? PLACE_DEVICE : PLACE_PAGEABLE;
}

/* Copies and memsets order the host by where their memory is; see CUDA's "API sync behavior". */
static enum call_role role_of_copy(const struct driver_call *call, bool *is_download)
{
    enum memory_place from = driver_place_of(&call->source);
    enum memory_place to = driver_place_of(&call->destination);
    if ((from == PLACE_DEVICE && to == PLACE_DEVICE) || !host_buffer_bytes(&call->source.buffer))
        return ROLE_WORK;
    bool within_host = (from == PLACE_PINNED || from == PLACE_PAGEABLE) && to == PLACE_PINNED;
    if (call->role == ROLE_BLOCKING_COPY || to == PLACE_PAGEABLE || within_host)
        return ROLE_BLOCKING_COPY;
    *is_download = to == PLACE_PINNED;
    return from == PLACE_PINNED || to == PLACE_PINNED ? ROLE_ASYNC_COPY : ROLE_WORK;
}

static enum call_role role_of_memset(const struct driver_call *call)
{
    struct copy_end target = {CU_MEMORYTYPE_UNIFIED, host_buffer_flat((uintptr_t)call->object, 1)};
    return driver_place_of(&target) == PLACE_DEVICE ? ROLE_WORK : ROLE_BLOCKING_COPY;
}

/* A captured call runs nothing now, but may make the graph order its host or other streams. */
static enum call_role role_in_a_graph(const struct driver_call *call)
{
    switch (call->role) {
    case ROLE_HOST_FUNCTION:
    case ROLE_STREAM_SIGNAL:
    case ROLE_STREAM_AWAIT:
    case ROLE_UNFOLLOWED_ORDER:
        return ROLE_ORDERING_NODE;
    case ROLE_RECORD_EVENT:
    case ROLE_STREAM_WAIT_EVENT:
        return call->flags ? ROLE_ORDERING_NODE : ROLE_NONE; /* their one flag is "external" */
    default:
        return ROLE_NONE;
    }
}

enum call_role driver_settle_role(const struct driver_call *call, bool *is_download)
{
    if (driver_is_capturing(call->stream))
        return role_in_a_graph(call);
    if (call->role == ROLE_ASYNC_COPY || call->role == ROLE_BLOCKING_COPY)
        return role_of_copy(call, is_download);
    return call->role == ROLE_BLOCKING_MEMSET ? role_of_memset(call) : call->role;
}

bool driver_is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (stream && stream != CU_STREAM_LEGACY)
        driver.cuStreamIsCapturing(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* NULL stands for the current context. */
static uint64_t identify_context(CUcontext context)
{
    if (!context)
        driver.cuCtxGetCurrent(&context);
    return contexts_merged ? 0 : (uintptr_t)context;
}

/* The number is odd, so it never equals a real stream's handle. */
static uint64_t per_thread_handle(void)
{
    static _Thread_local uint64_t handle;
    if (!handle)
        handle = 2 * ++thread_count + 1;
    return handle;
}

struct order_stream driver_identify_stream(CUstream stream)
{
    if (stream == CU_STREAM_LEGACY)
        return (struct order_stream){identify_context(NULL), 0, HOLDER_LEGACY_STREAM};
    if (stream == CU_STREAM_PER_THREAD)
        return (struct order_stream){identify_context(NULL), per_thread_handle(),
                                     HOLDER_BLOCKING_STREAM};
    CUcontext context = NULL;
    unsigned flags = 0;
    driver.cuStreamGetCtx(stream, &context);
    driver.cuStreamGetFlags(stream, &flags);
    return (struct order_stream){identify_context(context), (uintptr_t)stream,
                                 flags & CU_STREAM_NON_BLOCKING ? HOLDER_NON_BLOCKING_STREAM
                                                                : HOLDER_BLOCKING_STREAM};
}

struct ordering_call driver_identify_call(const struct driver_call *call)
{
    struct ordering_call ordering = {
        .role = call->role, .objects = {(uintptr_t)call->object, (uintptr_t)call->second_object}};
    if (call->stream && !driver_is_capturing(call->stream))
        ordering.stream = driver_identify_stream(call->stream);
    if (call->role == ROLE_SYNC_CONTEXT || call->role == ROLE_PEER_COPY) {
        ordering.objects[0] = identify_context(call->object);
        ordering.objects[1] = identify_context(call->second_object);
        ordering.objects[2] = identify_context(NULL);
    }
    return ordering;
}

struct call_mark call_mark_of(const struct call *call, bool with_stack)
{
    struct call *outermost = call->outermost;
    if (with_stack && !outermost->stack)
        outermost->stack = stacks_take();
    return (struct call_mark){outermost->start, call->tid, outermost->stack};
}

void driver_merge_contexts(void)
{
    contexts_merged = true;
}

bool driver_queue_function(CUstream stream, CUhostFn function, void *argument)
{
    return driver.cuLaunchHostFunc(stream, function, argument) == CUDA_SUCCESS;
}
