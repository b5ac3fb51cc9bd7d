#include "capture/stream_check/lanes.h"

#include "capture/core/hooks.h"
#include "capture/output/identity.h"
#include "capture/sync_check/driver_queries.h"
#include "format/core_records.h"

#include <stdlib.h>
#include <sys/mman.h>

#define DRIVER_FUNCTIONS(X)      \
    X(cuCtxPopCurrent)           \
    X(cuCtxPushCurrent)          \
    X(cuLaunchKernel)            \
    X(cuMemAlloc)                \
    X(cuMemHostGetDevicePointer) \
    X(cuMemHostRegister)         \
    X(cuMemsetD8Async)           \
    X(cuModuleGetFunction)       \
    X(cuModuleLoadData)          \
    X(cuStreamGetCtx)            \
    X(cuThreadExchangeStreamCaptureMode)

static struct {
    DRIVER_FUNCTIONS(FUNCTION_MEMBER)
} driver;

enum {
    MAX_CONTEXTS = 256,
    MAX_LANES = 1024,   /* at one time */
    MAX_MEMORIES = 128, /* of 4 MB on the host, and 32 MB on the GPU once a kernel has run */
    RESULTS = 1 << 13,  /* more than the driver lets a stream queue */
};

/* Our own mapping, so that it stays readable when its context ends. */
struct shared_tables {
    struct run_ring ring;
    struct operation_result results[RESULTS];
};

struct lane_memory {
    struct shared_tables *tables;
    CUdeviceptr tables_on_gpu;
    CUdeviceptr scratch;
    struct lane *owner;
    _Atomic uint32_t issued;
    _Atomic uint32_t open_tickets;
    atomic_bool lost_a_ticket; /* whose kernels may still run */
};

extern const unsigned char collect_fatbin[];

_Thread_local bool loads_own_code;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct checked_context contexts[MAX_CONTEXTS];
static atomic_size_t context_count;
static struct lane *lanes[MAX_LANES];
static struct lane_memory memories[MAX_MEMORIES];
static size_t lane_count, memory_count;
static uint32_t last_stream_id;

bool lanes_start(void)
{
    return FILL_DRIVER_TABLE(DRIVER_FUNCTIONS);
}

struct checked_context *lanes_context(CUcontext handle)
{
    for (size_t i = context_count; i-- > 0;)
        if (contexts[i].identity.handle == handle)
            return contexts[i].is_gone ? NULL : &contexts[i];
    return NULL;
}

/* The driver holds locks here, so ours, which is held over driver calls, must not be taken. */
void lanes_add_context(CUcontext handle, CUdevice device)
{
    static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&adding);
    struct gpu_context identity = {handle, (uint32_t)context_count + 1, (uint32_t)device};
    if (context_count < MAX_CONTEXTS) {
        contexts[context_count].identity = identity;
        context_count++;
    }
    pthread_mutex_unlock(&adding);
    identity_emit_context(&identity);
    FEATURES_CALL(context_created, &identity);
}

static void emit_stream(const struct lane *lane, enum holder_kind kind)
{
    RECORD(record, RECORD_STREAM, 3 * VARINT_MAX_BYTES);
    put_uint(&record, lane->context->identity.id);
    put_uint(&record, lane->id);
    put_uint(&record, kind == HOLDER_LEGACY_STREAM     ? STORED_STREAM_LEGACY
                      : kind == HOLDER_BLOCKING_STREAM ? STORED_STREAM_BLOCKING
                                                       : STORED_STREAM_NON_BLOCKING);
    capture_emit_lasting(&record);
}

struct lane *lanes_find(CUstream stream)
{
    if (driver_is_capturing(stream))
        return NULL;
    CUcontext handle = NULL;
    driver.cuStreamGetCtx(stream, &handle);
    struct checked_context *context = lanes_context(handle);
    struct order_stream identity = driver_identify_stream(stream);
    struct lane *lane = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < lane_count && !lane; i++)
        if (lanes[i]->context == context && lanes[i]->handle == identity.handle)
            lane = lanes[i];
    if (!lane && context && lane_count < MAX_LANES && (lane = malloc(sizeof *lane))) {
        *lane = (struct lane){.context = context,
                              .handle = identity.handle,
                              .id = ++last_stream_id,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
        lanes[lane_count++] = lane;
        emit_stream(lane, identity.kind);
    }
    pthread_mutex_unlock(&lock);
    return lane;
}

void lanes_remove_stream(CUstream stream)
{
    pthread_mutex_lock(&lock);
    for (size_t i = lane_count; i-- > 0;) {
        if (lanes[i]->handle == (uintptr_t)stream || lanes[i]->context->is_gone) {
            lanes[i]->is_gone = true;
            lanes[i] = lanes[--lane_count];
        }
    }
    pthread_mutex_unlock(&lock);
}

static bool load_kernels(struct checked_context *context)
{
    if (context->tried_loading)
        return context->collect;
    context->tried_loading = true;
    CUmodule module;
    loads_own_code = true;
    if (driver.cuModuleLoadData(&module, collect_fatbin) ||
        driver.cuModuleGetFunction(&context->begin, module, "gapscope_begin") ||
        driver.cuModuleGetFunction(&context->end, module, "gapscope_end") ||
        driver.cuModuleGetFunction(&context->collect, module, "gapscope_collect"))
        capture_warn("the streams of GPU %u are not checked: gapscope's kernels do not load there. "
                     "Build gapscope with a CUDA toolkit that knows this GPU",
                     context->identity.device);
    loads_own_code = false;
    return context->collect;
}

static struct lane_memory *find_memory(const struct lane *lane)
{
    for (struct lane_memory *memory = memories; memory < memories + memory_count; memory++)
        if (memory->owner->is_gone && memory->owner->context == lane->context &&
            !memory->open_tickets && !memory->lost_a_ticket)
            return memory;
    if (memory_count == MAX_MEMORIES)
        return NULL;
    struct lane_memory *memory = &memories[memory_count];
    void *tables = mmap(NULL, sizeof *memory->tables, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (tables == MAP_FAILED)
        return NULL;
    if (driver.cuMemHostRegister(tables, sizeof *memory->tables, CU_MEMHOSTREGISTER_DEVICEMAP)) {
        munmap(tables, sizeof *memory->tables);
        return NULL;
    }
    memory->tables = tables;
    driver.cuMemHostGetDevicePointer(&memory->tables_on_gpu, tables, 0);
    memory_count++;
    return memory;
}

static void equip(struct lane *lane, CUstream stream, bool runs_kernels)
{
    /* Otherwise an allocation would spoil a capture that the program has open. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    if (!lane->memory && load_kernels(lane->context) && (lane->memory = find_memory(lane)))
        lane->memory->owner = lane;
    CUdeviceptr scratch;
    if (lane->memory && runs_kernels && !lane->memory->scratch &&
        !driver.cuMemAlloc(&scratch, sizeof(struct scratch)) &&
        !driver.cuMemsetD8Async(scratch, 0, sizeof(struct scratch), stream))
        lane->memory->scratch = scratch;
    driver.cuThreadExchangeStreamCaptureMode(&mode);
}

/* Returns whether it was launched. */
static bool launch(CUfunction kernel, bool is_wide, CUstream stream, void **arguments)
{
    return !driver.cuLaunchKernel(kernel, is_wide ? COLLECT_BLOCKS : 1, 1, 1,
                                  is_wide ? COLLECT_THREADS : 1, 1, 1, 0, stream, arguments, NULL);
}

static CUdeviceptr result_on_gpu(const struct ticket *ticket)
{
    return ticket->memory->tables_on_gpu + offsetof(struct shared_tables, results) +
           ticket->serial % RESULTS * sizeof(struct operation_result);
}

struct ticket lane_begin(struct lane *lane, CUstream stream, bool runs_kernels,
                         struct guesses *guesses)
{
    struct ticket ticket = {.lane = lane};
    /* A copy may be queued in another GPU's stream. */
    if (driver.cuCtxPushCurrent(lane->context->identity.handle))
        return ticket;
    pthread_mutex_lock(&lock);
    if (!lane->memory || (runs_kernels && !lane->memory->scratch))
        equip(lane, stream, runs_kernels);
    struct lane_memory *memory = lane->memory;
    if (memory && memory->open_tickets < RESULTS / 2) {
        memory->open_tickets++;
        ticket =
            (struct ticket){lane, memory, ++memory->issued, runs_kernels ? memory->scratch : 0};
    }
    pthread_mutex_unlock(&lock);
    if (ticket.memory && !launch(lane->context->begin, false, stream,
                                 (void *[]){&ticket.scratch, &memory->tables_on_gpu,
                                            &(CUdeviceptr){result_on_gpu(&ticket)}, guesses})) {
        memory->open_tickets--;
        ticket = (struct ticket){.lane = lane};
    }
    driver.cuCtxPopCurrent(&(CUcontext){0});
    return ticket;
}

void lane_end(struct ticket *ticket, CUstream stream)
{
    struct lane_memory *memory = ticket->memory;
    if (!memory)
        return;
    const struct checked_context *context = ticket->lane->context;
    CUdeviceptr result = result_on_gpu(ticket);
    void *arguments[] = {&ticket->scratch, &memory->tables_on_gpu, &result, &ticket->serial};
    bool is_launched = false;
    if (!driver.cuCtxPushCurrent(context->identity.handle)) {
        is_launched = ticket->scratch ? launch(context->collect, true, stream, arguments)
                                      : launch(context->end, false, stream, arguments + 2);
        driver.cuCtxPopCurrent(&(CUcontext){0});
    }
    if (is_launched)
        return;
    /* What the kernel noted would be laid to the next one. */
    if (ticket->scratch)
        memory->open_tickets += RESULTS;
    else
        memory->open_tickets--;
    ticket->memory = NULL;
}

bool ticket_is_ready(const struct ticket *ticket)
{
    const struct operation_result *result =
        &ticket->memory->tables->results[ticket->serial % RESULTS];
    return __atomic_load_n(&result->serial, __ATOMIC_ACQUIRE) == ticket->serial;
}

struct operation_result ticket_redeem(const struct ticket *ticket, struct footprint *footprint,
                                      struct graph *graph)
{
    struct lane_memory *memory = ticket->memory;
    struct operation_result result = {0};
    if (ticket_is_ready(ticket))
        result = memory->tables->results[ticket->serial % RESULTS];
    else
        memory->lost_a_ticket = true;
    if (result.serial && ticket->scratch) {
        struct run_ring *ring = &memory->tables->ring;
        struct graph_node *node = NULL;
        for (uint32_t i = 0; i < result.run_count; i++) {
            struct access_run run = ring->runs[(result.first_run + i) % RING_RUNS];
            struct byte_run bytes = {run.address, run.address + run.bytes};
            footprint_add(footprint, bytes, run.kind % ACCESS_KINDS);
            if (run.tag && (!node || node->tag != run.tag))
                node = graph_find_tag(graph, run.tag);
            if (run.tag && node)
                footprint_add(&node->operation.footprint, bytes, run.kind % ACCESS_KINDS);
            footprint->is_partial |= run.tag && !node;
        }
        footprint->is_partial |= result.is_partial;
        __atomic_store_n(&ring->runs_read, result.first_run + result.run_count, __ATOMIC_RELEASE);
    }
    memory->open_tickets--;
    return result;
}
