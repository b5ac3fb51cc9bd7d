/*
 * CUPTI's PM sampling, with the habits of the real one: the first sample has no real start, a
 * decode discards what does not fit, and the sample after an overflow claims all the lost time.
 * Every sample has the same values.
 */
#include "fake_cuda.h"

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <stdlib.h>
#include <string.h>

struct CUpti_Profiler_Host_Object {
    uint8_t sm_metrics;
};

struct CUpti_PmSampling_Object {
    int64_t interval;
    int64_t started;
    int64_t stopped;
    int64_t decoded_until;
    int decodes;
};

struct image {
    size_t capacity;
    size_t count;
    struct span {
        int64_t start;
        int64_t end;
    } samples[];
};

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *params)
{
    (void)params;
    return fake_fault("counters-denied") ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *params)
{
    params->pChipName = "FAKE";
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiPmSamplingGetCounterAvailability(CUpti_PmSampling_GetCounterAvailability_Params *params)
{
    params->counterAvailabilityImageSize = 1;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params *params)
{
    if (fake_fault("counters-unknown-chip"))
        return CUPTI_ERROR_INVALID_CHIP_NAME;
    params->pHostObject = calloc(1, sizeof *params->pHostObject);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostDeinitialize(CUpti_Profiler_Host_Deinitialize_Params *params)
{
    free(params->pHostObject);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params *params)
{
    for (size_t i = 0; i < params->numMetrics; i++)
        params->pHostObject->sm_metrics += strncmp(params->ppMetricNames[i], "sm__", 4) == 0;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerHostGetConfigImageSize(CUpti_Profiler_Host_GetConfigImageSize_Params *params)
{
    params->configImageSize = 1;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetConfigImage(CUpti_Profiler_Host_GetConfigImage_Params *params)
{
    params->pConfigImage[0] = params->pHostObject->sm_metrics;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params *params)
{
    params->numOfPasses = fake_fault("counters-one-per-pass") ? params->pConfigImage[0] : 1;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *params)
{
    static const struct {
        const char *part_of_name;
        double value;
    } metrics[] = {{"sm__cycles_active", 50},
                   {"warps_active", 12.5},
                   {"tensor", 10},
                   {"per_second", 1e12},
                   {"dram__bytes.sum.pct", 30}};
    for (size_t i = 0; i < params->numMetrics; i++)
        for (size_t known = 0; known < sizeof metrics / sizeof *metrics; known++)
            if (strstr(params->ppMetricNames[i], metrics[known].part_of_name))
                params->pMetricValues[i] = metrics[known].value;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params *params)
{
    params->pPmSamplingObject = calloc(1, sizeof *params->pPmSamplingObject);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params *params)
{
    free(params->pPmSamplingObject);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params *params)
{
    params->pPmSamplingObject->interval = (int64_t)params->samplingInterval;
    return fake_fault("counters-busy") ? CUPTI_ERROR_HARDWARE_BUSY : CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params *params)
{
    params->pPmSamplingObject->started = fake_now();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params *params)
{
    params->pPmSamplingObject->stopped = fake_now();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params *params)
{
    params->counterDataSize = sizeof(struct image) + params->maxSamples * sizeof(struct span);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(
    CUpti_PmSampling_CounterDataImage_Initialize_Params *params)
{
    struct image *image = (void *)params->pCounterData;
    image->capacity = (params->counterDataSize - sizeof *image) / sizeof(struct span);
    image->count = 0;
    return CUPTI_SUCCESS;
}

static void add_sample(CUpti_PmSampling_Object *object, struct image *image, int64_t end)
{
    if (image->count < image->capacity)
        image->samples[image->count++] = (struct span){object->decoded_until, end};
    object->decoded_until = end;
}

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params *params)
{
    CUpti_PmSampling_Object *object = params->pPmSamplingObject;
    struct image *image = (void *)params->pCounterDataImage;
    int64_t now = object->stopped ? object->stopped : fake_now();
    if (object->decodes++ == 0) {
        add_sample(object, image, object->started);
        if (fake_fault("counters-overflow"))
            add_sample(object, image, now);
    }
    while (object->decoded_until + object->interval <= now)
        add_sample(object, image, object->decoded_until + object->interval);
    return fake_fault("counters-break") ? CUPTI_ERROR_UNKNOWN : CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params *params)
{
    params->numCompletedSamples = ((const struct image *)params->pCounterDataImage)->count;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiPmSamplingCounterDataGetSampleInfo(CUpti_PmSampling_CounterData_GetSampleInfo_Params *params)
{
    const struct image *image = (const void *)params->pCounterDataImage;
    params->startTimestamp = (uint64_t)image->samples[params->sampleIndex].start;
    params->endTimestamp = (uint64_t)image->samples[params->sampleIndex].end;
    return CUPTI_SUCCESS;
}
