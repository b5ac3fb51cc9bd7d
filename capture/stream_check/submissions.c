#include "capture/stream_check/submissions.h"

#include "base/affix.h"
#include "base/arith.h"
#include "capture/sync_check/driver_queries.h"

#include <stdlib.h>

enum { CONDITIONAL_NODE = 13 }; /* which older headers lack */

/* The kernels of these libraries wait for no other stream through memory. */
static bool is_from_a_library(const char *name)
{
    static const char *const marks[] = {"N2at6native", "at_cuda_detail", "cublas", "cudnn",
                                        "cutlass",     "nvjet_",         "xmma_",  "triton_"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(name, marks[i]))
            return true;
    return false;
}

void submission_add_kernel(struct step *step, const Sanitizer_LaunchData *launch)
{
    const char *name = launch->functionName ? launch->functionName : "";
    step->is_collective |= strstr(name, "nccl") != NULL;
    step->may_poll |= !is_from_a_library(name);
    if (step->work.kind)
        return;
    step->function = launch->function;
    step->work.kernel = (CUpti_ActivityKernel9){
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        .name = strdup(name),
        .gridX = (int32_t)launch->gridDim_x,
        .gridY = (int32_t)launch->gridDim_y,
        .gridZ = (int32_t)launch->gridDim_z,
        .blockX = (int32_t)launch->blockDim_x,
        .blockY = (int32_t)launch->blockDim_y,
        .blockZ = (int32_t)launch->blockDim_z,
    };
}

/* An array has no address. */
static void add_rows(struct footprint *footprint, uint64_t address, uint64_t width, uint64_t rows,
                     uint64_t pitch, enum access_kind kind)
{
    if (rows <= 1 || pitch == width) {
        width *= rows ? rows : 1;
        rows = 1;
    }
    for (uint64_t row = 0; address && row < rows && row <= RING_RUNS; row++, address += pitch)
        footprint_add(footprint, (struct byte_run){address, address + width}, kind);
}

static uint8_t kind_of_copy(const Sanitizer_MemcpyData *copy)
{
    static const uint8_t kinds[SANITIZER_MEMCPY_DIRECTION_SIZE] = {
        [SANITIZER_MEMCPY_DIRECTION_HOST_TO_HOST] = CUPTI_ACTIVITY_MEMCPY_KIND_HTOH,
        [SANITIZER_MEMCPY_DIRECTION_HOST_TO_DEVICE] = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
        [SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_HOST] = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
        [SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_DEVICE] = CUPTI_ACTIVITY_MEMCPY_KIND_DTOD,
    };
    return kinds[copy->direction % SANITIZER_MEMCPY_DIRECTION_SIZE];
}

/* The driver stages pageable memory at once, so only a copy's device side counts. */
static void add_copied(struct footprint *footprint, const Sanitizer_MemcpyData *copy)
{
    uint8_t kind = kind_of_copy(copy);
    /* The distance between slices is not told, so only the first is known. */
    footprint->is_partial |= copy->depth > 1;
    if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOD)
        add_rows(footprint, copy->srcAddress, copy->width, copy->height, copy->srcPitch,
                 ACCESS_READ);
    if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD || kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOD)
        add_rows(footprint, copy->dstAddress, copy->width, copy->height, copy->dstPitch,
                 ACCESS_WRITE);
}

/* Its width is in elements. */
static uint64_t row_bytes(const Sanitizer_MemsetData *fill)
{
    return fill->width * fill->elementSize;
}

static void add_filled(struct footprint *footprint, const Sanitizer_MemsetData *fill)
{
    add_rows(footprint, fill->address, row_bytes(fill), fill->height, fill->pitch, ACCESS_WRITE);
}

void submission_add_copy(struct step *step, const Sanitizer_MemcpyData *copy)
{
    if (!step->work.kind)
        step->work.copy = (CUpti_ActivityMemcpy5){.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                                  .copyKind = kind_of_copy(copy)};
    if (step->work.kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        step->work.copy.bytes += copy->size;
    if (!step->has_array)
        add_copied(&step->footprint, copy);
}

void submission_add_memset(struct step *step, const Sanitizer_MemsetData *fill)
{
    if (!step->work.kind)
        step->work.memset =
            (CUpti_ActivityMemset4){.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                                    .bytes = row_bytes(fill) * (fill->height ? fill->height : 1)};
    add_filled(&step->footprint, fill);
}

static void describe_node(struct checked_operation *operation,
                          const Sanitizer_GraphNodeLaunchData *node)
{
    const char *name = NULL;
    if (node->nodeType == CU_GRAPH_NODE_TYPE_MEMCPY) {
        name = "copy";
        add_copied(&operation->footprint, &node->memcpyData);
    } else if (node->nodeType == CU_GRAPH_NODE_TYPE_MEMSET) {
        name = "memset";
        add_filled(&operation->footprint, &node->memsetData);
    } else if (node->nodeType == CU_GRAPH_NODE_TYPE_KERNEL) {
        name = node->launchData.functionName;
        operation->may_poll = !name || !is_from_a_library(name);
    }
    if (name && !operation->name)
        operation->name = strdup(name);
}

void submission_add_node(struct step *step, const Sanitizer_GraphNodeLaunchData *node,
                         struct checked_operation *apart)
{
    if (apart)
        describe_node(apart, node);
    if (node->nodeType == CU_GRAPH_NODE_TYPE_MEMCPY)
        submission_add_copy(step, &node->memcpyData);
    else if (node->nodeType == CU_GRAPH_NODE_TYPE_MEMSET)
        submission_add_memset(step, &node->memsetData);
    else if (node->nodeType == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        footprint_add(&step->allocated,
                      (struct byte_run){node->memAllocData.address,
                                        node->memAllocData.address + node->memAllocData.size},
                      ACCESS_WRITE);
    step->may_skip_nodes |= (int)node->nodeType == CONDITIONAL_NODE;
}

void submission_finish(struct step *step)
{
    /* Such a graph's copies may not run, and nothing tells whether they did. */
    if (step->may_skip_nodes)
        footprint_free(&step->footprint);
    step->footprint.is_partial |= step->may_skip_nodes || step->has_array;
    static __typeof__(&cuFuncGetAttribute) _Atomic get_attribute;
    if (!get_attribute)
        get_attribute = DRIVER_FUNCTION(cuFuncGetAttribute);
    if (step->work.kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || !get_attribute)
        return;
    int registers = 0;
    get_attribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, step->function);
    get_attribute(&step->work.kernel.staticSharedMemory, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                  step->function);
    step->work.kernel.registersPerThread = (uint16_t)registers;
    step->work.kernel.dynamicSharedMemory = (int32_t)step->shared_bytes;
}
