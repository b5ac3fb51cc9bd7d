/*
 * CUPTI's activity API. An operation's record is written as it is submitted, and gets its times
 * later; an unforced flush withholds any buffer with one that has none yet.
 */
#include "cupti_parts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct unfinished {
    size_t offset; /* of its start and end */
    uint64_t times[2];
    int64_t finish;
};

struct buffer {
    struct buffer *next; /* newer */
    uint8_t *bytes;
    size_t size;
    size_t used;
    size_t unfinished_count;
    struct unfinished unfinished[];
};

enum {
    SMALLEST_OPERATION_BYTES = 32,
    FAULTY_KERNEL_INTERVAL = 10,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static struct buffer *oldest, *filling;
static atomic_bool enabled[CUPTI_ACTIVITY_KIND_COUNT];
static atomic_size_t record_sizes[CUPTI_ACTIVITY_KIND_COUNT];
static atomic_size_t dropped;
static atomic_uint flushes;

static void fill_in_times(struct buffer *buffer)
{
    int64_t now = fake_now();
    size_t left = 0;
    for (size_t i = 0; i < buffer->unfinished_count; i++) {
        struct unfinished record = buffer->unfinished[i];
        if (record.finish <= now)
            memcpy(buffer->bytes + record.offset, record.times, sizeof record.times);
        else
            buffer->unfinished[left++] = record;
    }
    buffer->unfinished_count = left;
}

static void deliver(bool forced)
{
    for (struct buffer **link = &oldest; *link;) {
        struct buffer *buffer = *link;
        fill_in_times(buffer);
        if (buffer->unfinished_count && !forced) {
            link = &buffer->next;
            continue;
        }
        *link = buffer->next;
        filling = buffer == filling ? NULL : filling;
        complete(NULL, 0, buffer->bytes, buffer->size, buffer->used);
        free(buffer);
    }
}

static bool make_room(size_t wanted)
{
    if (filling && filling->size - filling->used >= wanted)
        return true;
    deliver(false);
    uint8_t *bytes = NULL;
    size_t size = 0;
    size_t max_records = 0;
    if (request)
        request(&bytes, &size, &max_records);
    if (!bytes)
        return false;
    filling = malloc(sizeof *filling + size / SMALLEST_OPERATION_BYTES * sizeof(struct unfinished));
    *filling = (struct buffer){.bytes = bytes, .size = size};
    struct buffer **link = &oldest;
    while (*link)
        link = &(*link)->next;
    *link = filling;
    return true;
}

void activity_add(const void *record, size_t size, size_t times_offset, int64_t finish)
{
    static unsigned kernels;
    CUpti_ActivityKind kind = ((const CUpti_Activity *)record)->kind;
    size_t padded = (size + 7) / 8 * 8;
    record_sizes[kind] = padded;
    pthread_mutex_lock(&lock);
    bool faulty =
        kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && ++kernels % FAULTY_KERNEL_INTERVAL == 0;
    if ((faulty && fake_fault("dropped")) || !make_room(padded)) {
        dropped++;
        pthread_mutex_unlock(&lock);
        return;
    }
    uint8_t copy[size];
    memcpy(copy, record, size);
    if (finish) {
        struct unfinished *unfinished = &filling->unfinished[filling->unfinished_count];
        *unfinished = (struct unfinished){filling->used + times_offset, .finish = finish};
        memcpy(unfinished->times, copy + times_offset, sizeof unfinished->times);
        memset(copy + times_offset, 0, sizeof unfinished->times);
        filling->unfinished_count += !(faulty && fake_fault("untimed"));
    }
    memcpy(filling->bytes + filling->used, copy, size);
    filling->used += padded;
    pthread_mutex_unlock(&lock);
}

bool activity_wanted(CUpti_ActivityKind kind)
{
    return enabled[kind];
}

unsigned activity_flushes(void)
{
    return flushes;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    bool forced = flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED;
    while (forced && fake_fault("flush-hangs"))
        pause();
    pthread_mutex_lock(&lock);
    deliver(forced);
    flushes++;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *bytes, size_t size, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + record_sizes[(*record)->kind] : bytes;
    if (next + sizeof(CUpti_Activity) > bytes + size)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    if (((CUpti_Activity *)next)->kind == CUPTI_ACTIVITY_KIND_INVALID)
        return CUPTI_ERROR_INVALID_KIND;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count)
{
    (void)context, (void)stream;
    *count = atomic_exchange(&dropped, 0);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed)
{
    pthread_mutex_lock(&lock);
    request = requested;
    complete = completed;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    bool is_work = kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ||
                   kind == CUPTI_ACTIVITY_KIND_MEMCPY || kind == CUPTI_ACTIVITY_KIND_MEMSET;
    if (is_work && fake_fault("work-refused"))
        return CUPTI_ERROR_NOT_SUPPORTED;
    enabled[kind] = !(is_work && fake_fault("cupti-too-old")); /* which fails silently */
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    enabled[kind] = false;
    return CUPTI_SUCCESS;
}

/* The rest are accepted, and change nothing: times are always CLOCK_MONOTONIC's. */
CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *configs,
                                           uint32_t count)
{
    (void)configs, (void)count;
    return fake_fault("mps") ? CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED_WITH_MPS : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc read_clock)
{
    (void)read_clock;
    return CUPTI_SUCCESS;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is CUPTI's
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t *size, void *value)
{
    (void)attribute, (void)size, (void)value;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableLatencyTimestamps(uint8_t enable)
{
    (void)enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type)
{
    (void)type;
    return CUPTI_SUCCESS;
}
