/* The driver API: modules, kernels and their launches. */
#include "gpu.h"

#include <string.h>

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER(DRIVER, cuModuleLoadData, module, image);
    *module = NULL;
    return fake_exit(&call, CUDA_SUCCESS);
}

/* Any module has the stream check's kernels, and one other that answers to every name. */
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    static struct CUfunc_st kernels[] = {{.name = "gapscope_begin"},
                                         {.name = "gapscope_end"},
                                         {.name = "gapscope_collect"},
                                         {.name = "module_kernel", .ns = 2000}};
    ENTER(DRIVER, cuModuleGetFunction, function, module, name);
    for (*function = kernels; !(*function)->ns && strcmp((*function)->name, name) != 0;)
        ++*function;
    return fake_exit(&call, CUDA_SUCCESS);
}

/* Headers before CUDA 12.4 lack these two. */
CUresult cuFuncGetName(const char **name, CUfunction function);
CUresult cuFuncGetName(const char **name, CUfunction function)
{
    *name = function->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size);
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    *offset = 0;
    *size = function->parameter_bytes;
    return index == 0 && *size ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult launch(const CUlaunchConfig *config, CUfunction function, void **arguments)
{
    CUpti_ActivityKernel9 kernel = {
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        .name = function->name,
        .gridX = (int32_t)config->gridDimX,
        .gridY = (int32_t)config->gridDimY,
        .gridZ = (int32_t)config->gridDimZ,
        .blockX = (int32_t)config->blockDimX,
        .blockY = (int32_t)config->blockDimY,
        .blockZ = (int32_t)config->blockDimZ,
        .registersPerThread = 32,
        .dynamicSharedMemory = (int32_t)config->sharedMemBytes,
    };
    if (function->changed_unseen)
        ++*function->changed_unseen;
    struct work work = {function->ns, .kernel = kernel, function->touch, arguments, NULL};
    gpu_submit(config->hStream, work, 0);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra)
{
    ENTER(DRIVER, cuLaunchKernel, function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
          shared, stream, arguments, extra);
    CUlaunchConfig config = {grid_x,  grid_y,  grid_z, block_x,
                             block_y, block_z, shared, .hStream = stream};
    return fake_exit(&call, (int)launch(&config, function, arguments));
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra)
{
    ENTER(DRIVER, cuLaunchKernelEx, config, function, arguments, extra);
    return fake_exit(&call, (int)launch(config, function, arguments));
}

/* A name keeps its handle, until a thread has used more names than there are handles. */
CUfunction gpu_kernel(const char *name, int64_t ns)
{
    enum { HANDLE_COUNT = 64 };
    static _Thread_local struct CUfunc_st kernels[HANDLE_COUNT];
    size_t i = 0;
    while (i < HANDLE_COUNT - 1 && kernels[i].name && kernels[i].name != name)
        i++;
    kernels[i] = (struct CUfunc_st){.name = name, .ns = ns};
    return &kernels[i];
}

CUresult fake_driver_launch(const char *name, CUstream stream, int64_t ns)
{
    return cuLaunchKernel(gpu_kernel(name, ns), 1056, 1, 1, 256, 1, 1, 0, stream, NULL, NULL);
}
