#include "capture/buffers.h"

#include "capture/activities.h"
#include "capture/flusher.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum {
    BUFFER_BYTES = 256 << 10,
    BUFFER_COUNT = 160,
    RECORD_ALIGNMENT = 8,
    WAKE_AFTER_DELIVERIES = BUFFER_COUNT / 8,
    MAX_LISTED_UNFINISHED = 256,
    DRAIN_WAITS = 1000,       /* of a millisecond */
    OVERHEAD_DATA_SINCE = 22, /* CUPTI 12.4 */
    REFUSAL_SAFE_SINCE = 27,  /* CUPTI 12.9 */
};

enum buffer_state {
    BUFFER_FREE, /* and all zero */
    BUFFER_CLAIMED,
    BUFFER_LENT,
    BUFFER_DELIVERED,
};

static struct buffer {
    _Atomic(enum buffer_state) state;
    int64_t lent_at;
    size_t valid_bytes;
    size_t last_slot_seen;                                /* plus 1 */
    uint8_t emitted[BUFFER_BYTES / RECORD_ALIGNMENT / 8]; /* a bit for each offset */
} buffers[BUFFER_COUNT];
static _Alignas(4096) uint8_t memory[BUFFER_COUNT][BUFFER_BYTES];

static atomic_size_t delivered_count;
static _Atomic uint64_t discarded;
static __typeof__(&cuptiActivityGetNextRecord) next_record;

static uint8_t *claim(void)
{
    for (size_t i = 0; i < BUFFER_COUNT; i++) {
        enum buffer_state expected = BUFFER_FREE;
        if (atomic_compare_exchange_strong(&buffers[i].state, &expected, BUFFER_CLAIMED)) {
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
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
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
    for (CUpti_Activity *record = NULL;
         buffer->valid_bytes &&
         next_record(memory[index], buffer->valid_bytes, &record) == CUPTI_SUCCESS;) {
        if (last && activity_state(record) == ACTIVITY_RUNNING)
            activity_emit_unfinished(record, buffer->lent_at);
        else if (!was_emitted(index, record))
            activity_emit(record);
        free_attachment(record);
    }
    memset(memory[index], 0, BUFFER_BYTES);
    memset(buffer->emitted, 0, sizeof buffer->emitted);
    buffer->last_slot_seen = 0;
    delivered_count--;
    buffer->state = BUFFER_FREE;
}

int64_t buffers_drain(bool last)
{
    int64_t earliest = INT64_MAX;
    for (;;) {
        /* Oldest first, which keeps the stamps close and the reader's sort short. */
        size_t oldest = BUFFER_COUNT;
        for (size_t i = 0; i < BUFFER_COUNT; i++)
            if (buffers[i].state == BUFFER_DELIVERED &&
                (oldest == BUFFER_COUNT || buffers[i].lent_at < buffers[oldest].lent_at))
                oldest = i;
        if (oldest == BUFFER_COUNT)
            return earliest;
        if (buffers[oldest].lent_at < earliest)
            earliest = buffers[oldest].lent_at;
        drain(oldest, last);
    }
}

/* A zero kind ends the walk. CUPTI may be writing the last record, so that waits a round. */
static void read_withheld(size_t index, size_t *listed)
{
    CUpti_Activity *next = NULL;
    bool more = next_record(memory[index], BUFFER_BYTES, &next) == CUPTI_SUCCESS && next->kind;
    while (more) {
        CUpti_Activity *record = next;
        more = next_record(memory[index], BUFFER_BYTES, &next) == CUPTI_SUCCESS && next->kind;
        if (was_emitted(index, record))
            continue;
        enum activity_state state = activity_state(record);
        size_t slot = slot_of(index, record);
        if (!more && slot != buffers[index].last_slot_seen - 1) {
            buffers[index].last_slot_seen = slot + 1;
        } else if (state == ACTIVITY_COMPLETE) {
            buffers[index].emitted[slot / 8] |= (uint8_t)(1 << slot % 8);
            activity_emit(record);
        } else if (state == ACTIVITY_RUNNING && ++*listed <= MAX_LISTED_UNFINISHED) {
            activity_emit_unfinished(record, buffers[index].lent_at);
        }
    }
}

void buffers_read_withheld(int64_t flushed)
{
    size_t listed = 0;
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        if (buffers[i].state == BUFFER_LENT && buffers[i].lent_at < flushed)
            read_withheld(i, &listed);
}

bool buffers_have_news(void)
{
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        if (buffers[i].state != BUFFER_FREE)
            return true;
    return false;
}
