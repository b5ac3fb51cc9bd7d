#include "capture/buffers.h"

#include "capture/activities.h"
#include "capture/activity_records.h"
#include "capture/flusher.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum {
    BUFFER_BYTES = 256 << 10,
    BUFFER_COUNT = 128,
    RECORD_ALIGNMENT = 8,
    WAKE_AFTER_DELIVERIES = BUFFER_COUNT / 8,
    CROWDED_COUNT = BUFFER_COUNT / 4 * 3,
    MAX_KIND = 256,
    MAX_RECORD_BYTES = 1024,
    MAX_LISTED_UNFINISHED = 256,
    DRAIN_WAITS = 1000,       /* of a millisecond */
    OVERHEAD_DATA_SINCE = 22, /* CUPTI 12.4 */
    REFUSAL_SAFE_SINCE = 27,  /* CUPTI 12.9 */
};

#define STUCK_NS INT64_C(3000000000)
/* Set in a record's kind until CUPTI has filled it in. */
#define INCOMPLETE_KIND 0x80000000U

enum buffer_state {
    BUFFER_FREE, /* and all zero */
    BUFFER_CLAIMED,
    BUFFER_LENT,
    BUFFER_DELIVERED,
};

static struct buffer {
    _Atomic(enum buffer_state) state;
    _Atomic int64_t lent_at;
    size_t valid_bytes;
    size_t end_seen;
    uint8_t emitted[BUFFER_BYTES / RECORD_ALIGNMENT / 8]; /* a bit for each offset */
} buffers[BUFFER_COUNT];
static _Alignas(4096) uint8_t memory[BUFFER_COUNT][BUFFER_BYTES];

static atomic_size_t busy_count, delivered_count;
static _Atomic int64_t last_progress; /* when an operation was last seen to have ended */
static _Atomic uint64_t discarded;
static __typeof__(&cuptiActivityGetNextRecord) next_record;

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static uint8_t *claim(void)
{
    for (size_t i = 0; i < BUFFER_COUNT; i++) {
        enum buffer_state expected = BUFFER_FREE;
        if (atomic_compare_exchange_strong(&buffers[i].state, &expected, BUFFER_CLAIMED)) {
            busy_count++;
            buffers[i].lent_at = capture_now();
            buffers[i].state = BUFFER_LENT;
            return memory[i];
        }
    }
    return NULL;
}

static void lend(uint8_t **bytes, size_t *size, size_t *max_records)
{
    *bytes = claim();
    /* The flush thread may itself be waiting for CUPTI, so only wait a while. */
    for (int i = 0; !*bytes && delivered_count && i < DRAIN_WAITS && !flusher_is_this_thread();
         i++) {
        flusher_wake();
        nap();
        *bytes = claim();
    }
    /* CUPTI counts what it drops for want of a buffer, but old versions may crash instead. */
    if (!*bytes && cupti_version() < REFUSAL_SAFE_SINCE)
        *bytes = calloc(1, BUFFER_BYTES);
    *size = *bytes ? BUFFER_BYTES : 0;
    *max_records = 0;
}

static void discard(uint8_t *bytes, size_t valid_bytes)
{
    for (CUpti_Activity *record = NULL; next_record(bytes, valid_bytes, &record) == CUPTI_SUCCESS;)
        discarded++;
    free(bytes);
}

static void take_back(CUcontext context, uint32_t stream, uint8_t *bytes, size_t size,
                      size_t valid_bytes)
{
    (void)context, (void)stream, (void)size;
    uintptr_t index = ((uintptr_t)bytes - (uintptr_t)memory) / BUFFER_BYTES;
    if (index >= BUFFER_COUNT) {
        if (bytes)
            discard(bytes, valid_bytes);
        return;
    }
    buffers[index].valid_bytes = valid_bytes;
    size_t waiting = ++delivered_count;
    buffers[index].state = BUFFER_DELIVERED;
    if (waiting == WAKE_AFTER_DELIVERIES)
        flusher_wake();
}

CUptiResult buffers_start(void)
{
    next_record = CUPTI_FUNCTION(cuptiActivityGetNextRecord);
    return CUPTI_FUNCTION(cuptiActivityRegisterCallbacks)(lend, take_back);
}

uint64_t buffers_take_discarded(void)
{
    return atomic_exchange(&discarded, 0);
}

static size_t slot_of(size_t index, const CUpti_Activity *record)
{
    return (size_t)((const uint8_t *)record - memory[index]) / RECORD_ALIGNMENT;
}

static bool was_emitted(size_t index, const CUpti_Activity *record)
{
    size_t slot = slot_of(index, record);
    return buffers[index].emitted[slot / 8] >> (slot % 8) & 1;
}

static void free_attachment(CUpti_Activity *record)
{
#if CUPTI_API_VERSION >= 22
    if (record->kind == CUPTI_ACTIVITY_KIND_OVERHEAD && cupti_version() >= OVERHEAD_DATA_SINCE)
        free(((CUpti_ActivityOverhead3 *)record)->overheadData);
#else
    (void)record;
#endif
}

static void drain(size_t index, bool last)
{
    struct buffer *buffer = &buffers[index];
    bool progress = false;
    for (CUpti_Activity *record = NULL;
         buffer->valid_bytes &&
         next_record(memory[index], buffer->valid_bytes, &record) == CUPTI_SUCCESS;) {
        if (last && activity_state(record) == ACTIVITY_RUNNING)
            activity_emit_unfinished(record, buffer->lent_at);
        else if (!was_emitted(index, record))
            progress |= activity_emit(record);
        free_attachment(record);
    }
    if (progress)
        last_progress = capture_now();
    memset(memory[index], 0, BUFFER_BYTES);
    memset(buffer->emitted, 0, sizeof buffer->emitted);
    buffer->end_seen = 0;
    delivered_count--;
    busy_count--;
    buffer->state = BUFFER_FREE;
}

/* The first that was lent after a time, or BUFFER_COUNT. */
static size_t oldest(enum buffer_state state, int64_t after)
{
    size_t found = BUFFER_COUNT;
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        if (buffers[i].state == state && buffers[i].lent_at > after &&
            (found == BUFFER_COUNT || buffers[i].lent_at < buffers[found].lent_at))
            found = i;
    return found;
}

int64_t buffers_drain(bool last)
{
    int64_t earliest = INT64_MAX;
    /* In order, which keeps the stamps close and the reader's sort short. */
    for (size_t left = BUFFER_COUNT, index; left > 0; left--) {
        if ((index = oldest(BUFFER_DELIVERED, 0)) == BUFFER_COUNT)
            break;
        if (buffers[index].lent_at < earliest)
            earliest = buffers[index].lent_at;
        drain(index, last);
    }
    return earliest;
}

/* CUPTI tells a record's size only by stepping over it, which it refuses for an incomplete one. */
static size_t record_size(uint32_t kind)
{
    static uint16_t sizes[MAX_KIND];
    if (kind == CUPTI_ACTIVITY_KIND_INVALID || kind >= MAX_KIND)
        return 0;
    if (!sizes[kind]) {
        _Alignas(RECORD_ALIGNMENT) uint32_t kinds[MAX_RECORD_BYTES / sizeof(uint32_t)];
        for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
            kinds[i] = kind;
        CUpti_Activity *record = (CUpti_Activity *)kinds;
        if (next_record((uint8_t *)kinds, sizeof kinds, &record) == CUPTI_SUCCESS)
            sizes[kind] = (uint16_t)((uint8_t *)record - (uint8_t *)kinds);
    }
    return sizes[kind];
}

static uint32_t kind_at(size_t index, size_t offset)
{
    if (offset + sizeof(uint32_t) > BUFFER_BYTES)
        return CUPTI_ACTIVITY_KIND_INVALID;
    return __atomic_load_n((const uint32_t *)(memory[index] + offset), __ATOMIC_ACQUIRE);
}

static void list_unfinished(size_t index, size_t offset, size_t size)
{
    _Alignas(RECORD_ALIGNMENT) uint8_t copy[MAX_RECORD_BYTES];
    CUpti_Activity *record = memcpy(copy, memory[index] + offset, size);
    record->kind &= ~INCOMPLETE_KIND;
    activity_emit_unfinished(record, buffers[index].lent_at);
}

static void read_withheld(size_t index, size_t *listed)
{
    struct buffer *buffer = &buffers[index];
    for (size_t offset = 0, size; offset < BUFFER_BYTES; offset += size) {
        uint32_t kind = kind_at(index, offset);
        size = record_size(kind & ~INCOMPLETE_KIND);
        if (!size || offset + size > BUFFER_BYTES)
            return;
        /* CUPTI may be writing the last record just now, so that one waits a round. */
        if (!kind_at(index, offset + size) && buffer->end_seen != offset + size) {
            buffer->end_seen = offset + size;
            return;
        }
        const CUpti_Activity *record = (const CUpti_Activity *)(memory[index] + offset);
        if (was_emitted(index, record))
            continue;
        enum activity_state state =
            kind & INCOMPLETE_KIND ? ACTIVITY_RUNNING : activity_state(record);
        if (state == ACTIVITY_COMPLETE) {
            size_t slot = slot_of(index, record);
            buffer->emitted[slot / 8] |= (uint8_t)(1 << slot % 8);
            if (activity_emit(record))
                last_progress = capture_now();
        } else if (state == ACTIVITY_RUNNING) {
            if (++*listed > MAX_LISTED_UNFINISHED)
                continue;
            list_unfinished(index, offset, size);
        }
    }
}

void buffers_read_withheld(int64_t flushed)
{
    size_t listed = 0;
    int64_t after = 0;
    for (size_t index; (index = oldest(BUFFER_LENT, after)) < BUFFER_COUNT;) {
        after = buffers[index].lent_at;
        if (after >= flushed)
            break;
        read_withheld(index, &listed);
    }
}

static bool is_crowded(void)
{
    return atomic_load_explicit(&busy_count, memory_order_relaxed) > CROWDED_COUNT;
}

static int64_t time_without_progress(void)
{
    size_t index = oldest(BUFFER_LENT, 0);
    int64_t lent_at = index < BUFFER_COUNT ? buffers[index].lent_at : capture_now();
    return capture_now() - (lent_at > last_progress ? lent_at : last_progress);
}

bool buffers_are_stuck(void)
{
    return is_crowded() && time_without_progress() > STUCK_NS;
}

void buffers_await_room(void)
{
    if (!is_crowded())
        return;
    /* If the GPU is waiting for this very thread, the flush thread soon frees the pool by force. */
    int64_t start = capture_now();
    bool stuck = false;
    while (is_crowded() && flusher_is_alive()) {
        stuck |= buffers_are_stuck();
        activities_flush(false);
        flusher_wake();
        nap();
    }
    overhead_emit(capture_tid(), stuck ? STORED_OVERHEAD_PROFILER : STORED_OVERHEAD_QUEUE_FULL,
                  "waiting for the recorder's buffers", start, capture_now());
}
