/* The chunks that a .gaps file is made of; see docs/file-format.md. Needs only libc and zstd. */
#ifndef GAPSCOPE_FORMAT_CHUNK_H
#define GAPSCOPE_FORMAT_CHUNK_H

#include "format/record.h"

#include <zstd.h>

#define CHUNK_MAGIC "\x89GAPS"

enum {
    CHUNK_MAGIC_BYTES = sizeof CHUNK_MAGIC - 1,
    CHUNK_VERSION = 1,
    CHUNK_HEADER_BYTES = 48,
    CHUNK_MAX_BODY = 4 << 20,
    CHUNK_MAX_STORED = ZSTD_COMPRESSBOUND(CHUNK_MAX_BODY),
    CHUNK_MAX_RATIO = 16, /* of body to stored bytes. Writers pad, so readers can refuse bombs */
};

enum chunk_flags {
    CHUNK_LASTING = 1 << 0, /* says what things are, not what happened: a window keeps it */
    CHUNK_FRESH = 1 << 1,   /* uses no description from an earlier chunk */
    CHUNK_SESSION = 1 << 2, /* is about the whole run; `process` is the session's id */
};

struct chunk_header {
    uint64_t process;  /* a random id */
    int64_t written;   /* wall-clock nanoseconds since 1970 */
    uint32_t sequence; /* counts a process's chunks that are not lasting */
    uint32_t stored_bytes;
    uint32_t body_bytes;
    uint32_t checksum; /* of the stored bytes */
    uint16_t flags;
};

/* Records on their way into a chunk. Give it `bytes` and a `capacity` up to CHUNK_MAX_BODY. */
struct chunk_body {
    uint8_t *bytes;
    size_t capacity;
    size_t length;
    int64_t time; /* of the last stamp */
    uint64_t correlation;
};

/* The most that a record can take of a body. */
static inline size_t chunk_room_for(const struct record *record)
{
    return record->length + (size_t)4 * VARINT_MAX_BYTES;
}

/* False, adding nothing, where the body is full. */
bool chunk_body_add(struct chunk_body *body, const struct record *record);
void chunk_body_clear(struct chunk_body *body);

static inline size_t chunk_bound(size_t body_bytes)
{
    return CHUNK_HEADER_BYTES + ZSTD_COMPRESSBOUND(body_bytes);
}

/*
 * Writes a whole chunk to `out`, which has chunk_bound() bytes, and returns its size, or 0 when out
 * of memory. It takes the process, sequence, flags and time from `header`.
 */
size_t chunk_seal(uint8_t *out, struct chunk_header header, const struct chunk_body *body,
                  ZSTD_CCtx *compressor) __attribute__((nonnull));

enum header_check {
    HEADER_GOOD,
    HEADER_DAMAGED, /* or not a header at all */
    HEADER_NEWER,   /* of a later version of the format */
    HEADER_FORGED,  /* intact, but with lengths that no writer makes */
};

enum header_check chunk_read_header(const uint8_t bytes[CHUNK_HEADER_BYTES],
                                    struct chunk_header *header);
uint32_t chunk_checksum(const void *bytes, size_t length) __attribute__((nonnull));

/* Steps through a body's records. Start it as {.at = body, .end = body + length}. */
struct chunk_cursor {
    const uint8_t *at;
    const uint8_t *end;
    uint64_t time;
    uint64_t correlation;
    bool malformed;
};

static inline bool chunk_next_record(struct chunk_cursor *cursor, struct fields *fields)
{
    struct fields frame = {.at = cursor->at, .end = cursor->end};
    if (!fields_left(&frame))
        return false;
    uint64_t head = get_uint(&frame);
    struct bytes content = get_bytes(&frame);
    if (frame.malformed || head > UINT32_MAX) {
        cursor->malformed = true;
        return false;
    }
    cursor->at = frame.at;
    *fields = (struct fields){
        .type = (uint32_t)(head >> 1), .at = (const uint8_t *)content.at, .end = frame.at};
    if (head & 1) {
        fields->time = (int64_t)(cursor->time += (uint64_t)get_int(fields));
        fields->correlation = cursor->correlation += (uint64_t)get_int(fields);
    }
    return true;
}

#endif
