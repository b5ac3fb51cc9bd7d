/*
 * The Sanitizer API, and the stream check's GPU code. A kernel's accesses are known as it is
 * launched, but its result is published only once its stream has come that far.
 */
#include "capture/stream_check/device_tables.h"
#include "gpu.h"

#include <sanitizer_callbacks.h>
#include <sanitizer_patching.h>
#include <stdlib.h>
#include <string.h>

static Sanitizer_CallbackFunc subscriber;
static _Atomic bool is_enabled, is_patched;

static void tell(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId cbid, const void *data)
{
    if (is_enabled)
        subscriber(NULL, domain, cbid, data);
}

static void translate(CUpti_CallbackDomain domain, CUpti_CallbackId cbid, const void *data)
{
    if (domain != CUPTI_CB_DOMAIN_RESOURCE) {
        const CUpti_CallbackData *call = data;
        tell(domain == CUPTI_CB_DOMAIN_DRIVER_API ? SANITIZER_CB_DOMAIN_DRIVER_API
                                                  : SANITIZER_CB_DOMAIN_RUNTIME_API,
             cbid,
             &(Sanitizer_CallbackData){.callbackSite = call->callbackSite == CUPTI_API_ENTER
                                                           ? SANITIZER_API_ENTER
                                                           : SANITIZER_API_EXIT,
                                       .functionName = call->functionName,
                                       .functionParams = call->functionParams,
                                       .functionReturnValue = call->functionReturnValue,
                                       .context = call->context});
    } else if (cbid == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
        CUcontext context = ((const CUpti_ResourceData *)data)->context;
        tell(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_STARTING,
             &(Sanitizer_ResourceContextData){context, (CUdevice)context->device});
        tell(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_LOADED,
             &(Sanitizer_ResourceModuleData){.context = context});
    }
}

/* The table's bits serve as a plain list. */
static struct access_run *noted_runs(struct scratch *table)
{
    return (struct access_run *)table->bits;
}

static void note(uintptr_t given, uint64_t grid, const void *address, size_t bytes,
                 enum access_kind kind)
{
    struct scratch *table = (struct scratch *)(given & ~(uintptr_t)TAGS_GRIDS);
    if (table && address && is_patched)
        noted_runs(table)[table->runs_reserved++] = (struct access_run){
            (uintptr_t)address, (uint32_t)bytes, kind, given & TAGS_GRIDS ? GRID_TAG(grid) : 0};
}

static uint64_t digest_at(uint64_t address)
{
    return *(const uint64_t *)(uintptr_t)address;
}

static void run_begin(struct scratch *table, struct operation_result *result,
                      const struct guesses *guesses, CUstream stream)
{
    for (uint32_t i = 0; table && i < guesses->count; i++)
        table->guessed_digests[i] = digest_at(guesses->addresses[i]);
    if (table)
        table->guesses = *guesses;
    result->start = (uint64_t)gpu_stream_end(stream);
}

struct publication {
    struct operation_result *result;
    uint32_t serial;
};

static void publish(void *argument)
{
    struct publication *due = argument;
    __atomic_store_n(&due->result->serial, due->serial, __ATOMIC_RELEASE);
    free(due);
}

static void run_end(struct operation_result *result, uint32_t serial, CUstream stream)
{
    struct publication *due = malloc(sizeof *due);
    *due = (struct publication){result, serial};
    result->end = (uint64_t)gpu_stream_end(stream);
    gpu_call_back(stream, publish, due);
}

static void run_collect(struct scratch *table, struct run_ring *ring,
                        struct operation_result *result)
{
    result->first_run = table->runs_written;
    result->run_count = table->runs_reserved;
    for (uint32_t i = 0; i < result->run_count; i++)
        ring->runs[table->runs_written++ % RING_RUNS] = noted_runs(table)[i];
    table->runs_reserved = result->changed_guesses = 0;
    for (uint32_t i = 0; i < table->guesses.count; i++)
        if (digest_at(table->guesses.addresses[i]) != table->guessed_digests[i])
            result->changed_guesses |= 1U << i;
}

static bool run_if_the_checks_own(const char *name, void **arguments, CUstream stream)
{
#define POINTER(index) (*(void **)arguments[index])
    if (strcmp(name, "gapscope_begin") == 0) {
        run_begin(POINTER(0), POINTER(2), arguments[3], stream);
    } else if (strcmp(name, "gapscope_end") == 0) {
        run_end(POINTER(0), *(uint32_t *)arguments[1], stream);
    } else if (strcmp(name, "gapscope_collect") == 0) {
        run_collect(POINTER(0), POINTER(1), POINTER(2));
        run_end(POINTER(2), *(uint32_t *)arguments[3], stream);
    } else {
        return false;
    }
    return true;
}

static Sanitizer_MemcpyData describe_copy(const struct work *work)
{
    static const Sanitizer_MemcpyDirection directions[] = {
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = SANITIZER_MEMCPY_DIRECTION_HOST_TO_DEVICE,
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_HOST,
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOD] = SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_DEVICE,
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOH] = SANITIZER_MEMCPY_DIRECTION_HOST_TO_HOST,
    };
    return (Sanitizer_MemcpyData){.srcAddress = (uintptr_t)work->touch.read,
                                  .dstAddress = (uintptr_t)work->touch.written,
                                  .size = work->touch.bytes,
                                  .width = work->touch.bytes,
                                  .direction = directions[work->copy.copyKind]};
}

static void on_submitted(CUstream stream, const struct work *work)
{
    uintptr_t table = 0;
    uint64_t grid = work->node ? (uint64_t)(work->node - work->node->first) + 1 : 0;
    Sanitizer_GraphNodeLaunchData node = {.node = work->node,
                                          .nodeType = CU_GRAPH_NODE_TYPE_KERNEL};
    Sanitizer_CallbackDomain domain = SANITIZER_CB_DOMAIN_LAUNCH;
    Sanitizer_CallbackId cbid = SANITIZER_CBID_LAUNCH_BEGIN;
    if (work->any.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        node.nodeType = CU_GRAPH_NODE_TYPE_MEMCPY;
        node.memcpyData = describe_copy(work);
        domain = SANITIZER_CB_DOMAIN_MEMCPY;
        cbid = SANITIZER_CBID_MEMCPY_STARTING;
    } else if (work->any.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        node.nodeType = CU_GRAPH_NODE_TYPE_MEMSET;
        node.memsetData = (Sanitizer_MemsetData){.address = (uintptr_t)work->touch.written,
                                                 .width = work->touch.bytes / 4,
                                                 .elementSize = 4};
        domain = SANITIZER_CB_DOMAIN_MEMSET;
        cbid = SANITIZER_CBID_MEMSET_STARTING;
    } else if (run_if_the_checks_own(work->kernel.name, work->arguments, stream)) {
        return;
    } else {
        node.launchData = (Sanitizer_LaunchData){.functionName = work->kernel.name,
                                                 .gridId = grid,
                                                 .gridDim_x = (uint32_t)work->kernel.gridX,
                                                 .blockDim_x = (uint32_t)work->kernel.blockX,
                                                 .hLaunch = (Sanitizer_LaunchHandle)&table};
    }
    if (work->node)
        tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN, &node);
    else
        tell(domain, cbid, &node.launchData); /* or whichever of that union was set */
    note(table, grid, work->touch.read, work->touch.bytes, ACCESS_READ);
    note(table, grid, work->touch.written, work->touch.bytes, ACCESS_WRITE);
}

static void on_instantiated(CUgraph graph)
{
    tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED,
         &(Sanitizer_GraphExecData){.graph = graph, .graphExec = (CUgraphExec)graph});
}

static bool wants_no_records(CUpti_ActivityKind kind)
{
    (void)kind;
    return false;
}

SanitizerResult sanitizerSubscribe(Sanitizer_SubscriberHandle *handle,
                                   Sanitizer_CallbackFunc callback, void *data)
{
    static const struct tracer tracer = {translate, wants_no_records, .submitted = on_submitted,
                                         .instantiated = on_instantiated};
    (void)handle, (void)data;
    if (gpu_tracer)
        return SANITIZER_ERROR_MAX_LIMIT_REACHED; /* it cannot run beside CUPTI */
    subscriber = callback;
    gpu_tracer = &tracer;
    return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerEnableAllDomains(uint32_t enable, Sanitizer_SubscriberHandle handle)
{
    (void)handle;
    is_enabled = enable;
    return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerAddPatches(const void *image, CUcontext context)
{
    (void)image, (void)context;
    return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerPatchInstructions(const Sanitizer_InstructionId instruction,
                                           CUmodule module, const char *name)
{
    (void)instruction, (void)module, (void)name;
    return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerPatchModule(CUmodule module)
{
    (void)module;
    is_patched = !fake_fault("patch-refused");
    return is_patched ? SANITIZER_SUCCESS : SANITIZER_ERROR_NOT_SUPPORTED;
}

SanitizerResult sanitizerSetLaunchCallbackData(Sanitizer_LaunchHandle launch, CUfunction kernel,
                                               Sanitizer_StreamHandle stream, const void *data)
{
    (void)kernel, (void)stream;
    *(uintptr_t *)launch = (uintptr_t)data;
    return SANITIZER_SUCCESS;
}
