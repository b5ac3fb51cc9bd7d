/* The driver API: devices, contexts, streams and events. */
#include "gpu.h"

#include <cudaProfiler.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

CUresult cuInit(unsigned flags)
{
    (void)flags;
    if (gpu_count() == 0)
        return CUDA_ERROR_NO_DEVICE;
    gpu_initialise();
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = fake_fault("driver-12") ? 12080 : 13000;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
    *name = error == CUDA_ERROR_NO_DEVICE       ? "CUDA_ERROR_NO_DEVICE"
            : error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY"
                                                : "CUDA_ERROR_UNKNOWN";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = gpu_count();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return ordinal < gpu_count() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    (void)device;
    snprintf(name, (size_t)size, "Fake GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    memset(uuid, 0xA0 + device, sizeof *uuid);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    gpu_select((uint32_t)device);
    ENTER(DRIVER, cuDevicePrimaryCtxRetain, context, device);
    *context = gpu_context();
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *is_active)
{
    *flags = 0;
    *is_active = gpu_context_on((uint32_t)device) != NULL;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    ENTER(DRIVER, cuDevicePrimaryCtxRelease, device);
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    ENTER(DRIVER, cuDevicePrimaryCtxReset, device);
    gpu_destroy_context();
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    gpu_select(context ? context->device : 0);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = gpu_context_if_any();
    return CUDA_SUCCESS;
}

/* Only the current context can be pushed. */
CUresult cuCtxPushCurrent(CUcontext context)
{
    return context == gpu_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    return cuCtxGetCurrent(context);
}

CUresult cuCtxSynchronize(void)
{
    struct fake_call call;
    FAKE_ENTER(&call, DRIVER, cuCtxSynchronize, NULL);
    gpu_wait(gpu_context_end());
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuProfilerStart(void)
{
    struct fake_call call;
    FAKE_ENTER(&call, DRIVER, cuProfilerStart, NULL);
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuProfilerStop(void)
{
    struct fake_call call;
    FAKE_ENTER(&call, DRIVER, cuProfilerStop, NULL);
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER(DRIVER, cuStreamCreate, stream, flags);
    *stream = gpu_add_stream(gpu_context(), flags,
                             flags ? CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING
                                   : CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT);
    return fake_exit(&call, CUDA_SUCCESS);
}

/* It stays in its context's list, since its work goes on. */
CUresult cuStreamDestroy(CUstream stream)
{
    ENTER(DRIVER, cuStreamDestroy, stream);
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuStreamGetFlags(CUstream stream, unsigned *flags)
{
    if (gpu_stream(stream)->capture)
        abort(); /* on a GPU, this and cuStreamGetCtx together spoil the capture */
    *flags = gpu_stream(stream)->flags;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    *context = gpu_stream(stream)->context;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER(DRIVER, cuStreamSynchronize, stream);
    gpu_wait(gpu_stream_end(stream));
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuStreamQuery(CUstream stream)
{
    ENTER(DRIVER, cuStreamQuery, stream);
    return fake_exit(&call, gpu_reached(gpu_stream_end(stream)) ? 0 : CUDA_ERROR_NOT_READY);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    ENTER(DRIVER, cuStreamWaitEvent, stream, event, flags);
    if (event->capture) {
        gpu_stream(stream)->capture = event->capture;
        gpu_stream(stream)->leaves |= event->leaves;
    } else {
        gpu_hold(stream, event->time);
    }
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER(DRIVER, cuEventCreate, event, flags);
    static _Atomic(CUevent) latest;
    *event = calloc(1, sizeof **event);
    (*event)->earlier = atomic_exchange(&latest, *event);
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuEventDestroy(CUevent event)
{
    ENTER(DRIVER, cuEventDestroy, event);
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    ENTER(DRIVER, cuEventRecord, event, stream);
    int64_t end = gpu_stream_end(stream);
    event->time = end > fake_now() ? end : fake_now();
    event->capture = gpu_stream(stream)->capture;
    event->leaves = gpu_stream(stream)->leaves;
    return fake_exit(&call, CUDA_SUCCESS);
}

/* Headers before CUDA 12.5 lack it. */
CUresult cuCtxRecordEvent(CUcontext context, CUevent event);
CUresult cuCtxRecordEvent(CUcontext context, CUevent event)
{
    for (CUstream stream = context->streams; stream; stream = stream->next)
        if (stream->capture)
            abort(); /* the driver spoils the capture */
    event->time = gpu_context_end();
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER(DRIVER, cuEventSynchronize, event);
    gpu_wait(event->time);
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuEventQuery(CUevent event)
{
    ENTER(DRIVER, cuEventQuery, event);
    return fake_exit(&call, gpu_reached(event->time) ? 0 : CUDA_ERROR_NOT_READY);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    ENTER(DRIVER, cuEventElapsedTime, milliseconds, start, end);
    *milliseconds = (float)(end->time - start->time) / 1e6F;
    bool ready = gpu_reached(start->time) && gpu_reached(end->time);
    return fake_exit(&call, ready ? 0 : CUDA_ERROR_NOT_READY);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *argument)
{
    ENTER(DRIVER, cuLaunchHostFunc, stream, function, argument);
    gpu_call_back(stream, function, argument);
    return fake_exit(&call, CUDA_SUCCESS);
}
