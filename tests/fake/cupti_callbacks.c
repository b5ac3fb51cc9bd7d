/* CUPTI's callback API, with its one subscriber. */
#include "cupti_parts.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { DOMAIN_COUNT = 16, LONG_WAIT_NS = 10000000 };

static _Atomic(CUpti_CallbackFunc) subscriber;
static atomic_bool is_in;
static void *_Atomic subscriber_data;
static atomic_bool enabled[DOMAIN_COUNT][MAX_CBID];

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId cbid, const void *data)
{
    CUpti_CallbackFunc callback = subscriber;
    if (callback && enabled[domain][cbid])
        callback(subscriber_data, domain, cbid, data);
}

__attribute__((constructor)) static void attach(void)
{
    static const struct tracer tracer = {
        call_back, activity_wanted, activity_add, activity_flushes, NULL, NULL};
    gpu_tracer = &tracer;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    if (fake_fault("driver-12"))
        abort(); /* CUPTI 13.2 overflows its stack here */
    *version = fake_fault("cupti-12.6") ? 24 : 130001;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
#define NAMED(error) [CUPTI_ERROR_##error] = ("CUPTI_ERROR_" #error)
    static const char *const names[CUPTI_ERROR_UNKNOWN + 1] = {
        NAMED(NOT_INITIALIZED),
        NAMED(NOT_SUPPORTED),
        NAMED(HARDWARE_BUSY),
        NAMED(INSUFFICIENT_PRIVILEGES),
        NAMED(MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED),
        NAMED(UM_PROFILING_NOT_SUPPORTED_WITH_MPS),
        NAMED(UNKNOWN),
    };
    *text = names[result];
    return *text ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    if (fake_fault("cupti-too-new"))
        return CUPTI_ERROR_NOT_INITIALIZED;
    if (subscriber || fake_fault("other-subscriber"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    if (!is_in && gpu_context_if_any() && gpu_context_end() > fake_now() + LONG_WAIT_NS)
        abort(); /* CUPTI would wait with the driver locked */
    is_in = true;
    subscriber_data = data;
    subscriber = callback;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
    for (int domain = 0; domain < DOMAIN_COUNT; domain++)
        cuptiEnableDomain(false, handle, (CUpti_CallbackDomain)domain);
    subscriber = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize(void)
{
    if (!gpu_is_quiet() || !gpu_forget_tracer())
        abort(); /* the program would hang or crash */
    activity_forget();
    is_in = false;
    return CUPTI_SUCCESS;
}

bool fake_cupti_is_in(void)
{
    return is_in;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    (void)handle;
    enabled[domain][cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain domain)
{
    for (CUpti_CallbackId cbid = 0; cbid < MAX_CBID; cbid++)
        cuptiEnableCallback(enable, handle, domain, cbid);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
#define NEWER(call) [FAKE_##call] = #call
    static const char *const newer[MAX_CBID] = {
        NEWER(cuLaunchHostFunc_v2), NEWER(cuMemcpyWithAttributesAsync), NEWER(cuGraphAddNode_v3),
        NEWER(cuFutureOrdering), NEWER(cuFutureGetValue)};
    bool runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API;
    *name = cbid < MAX_CBID ? (runtime ? RUNTIME_call_names : DRIVER_call_names)[cbid] : NULL;
    if (!runtime && cbid < MAX_CBID && newer[cbid])
        *name = newer[cbid];
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t *id)
{
    *id = context->id;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device)
{
    *device = context->device;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t per_thread, uint32_t *id)
{
    (void)context;
    *id = gpu_stream(!stream && per_thread ? CU_STREAM_PER_THREAD : stream)->id;
    return CUPTI_SUCCESS;
}
