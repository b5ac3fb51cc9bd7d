#include "format/chunk.h"

#include <endian.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { COMPRESSION_LEVEL = 1 };

/* Little-endian. */
struct stored_header {
    char magic[CHUNK_MAGIC_BYTES];
    uint8_t version;
    uint16_t flags;
    uint64_t process;
    uint64_t written;
    uint32_t sequence;
    uint32_t stored_bytes;
    uint32_t body_bytes;
    uint32_t checksum;
    uint32_t reserved;
    uint32_t header_checksum;
};
_Static_assert(sizeof(struct stored_header) == CHUNK_HEADER_BYTES, "the header has no padding");

uint32_t chunk_checksum(const void *bytes, size_t length)
{
    return XXH32(bytes, length, 0);
}

static uint32_t header_checksum(const struct stored_header *stored)
{
    return htole32(chunk_checksum(stored, offsetof(struct stored_header, header_checksum)));
}

bool chunk_body_add(struct chunk_body *body, const struct record *record)
{
    if (body->capacity - body->length < chunk_room_for(record))
        return false;
    uint8_t stamp[2 * VARINT_MAX_BYTES];
    size_t stamp_length = 0;
    if (record->stamped) {
        uint64_t elapsed = (uint64_t)record->time - (uint64_t)body->time;
        uint8_t *end = varint_put(stamp, zigzag((int64_t)elapsed));
        end = varint_put(end, zigzag((int64_t)(record->correlation - body->correlation)));
        stamp_length = (size_t)(end - stamp);
        body->time = record->time;
        body->correlation = record->correlation;
    }
    uint8_t *out = body->bytes + body->length;
    out = varint_put(out, (uint64_t)record->type << 1 | record->stamped);
    out = varint_put(out, stamp_length + record->length);
    out = mempcpy(out, stamp, stamp_length);
    out = mempcpy(out, record->bytes, record->length);
    body->length = (size_t)(out - body->bytes);
    return true;
}

void chunk_body_clear(struct chunk_body *body)
{
    *body = (struct chunk_body){.bytes = body->bytes, .capacity = body->capacity};
}

size_t chunk_seal(uint8_t *out, struct chunk_header header, const struct chunk_body *body,
                  ZSTD_CCtx *compressor)
{
    uint8_t *payload = out + CHUNK_HEADER_BYTES;
    size_t size = ZSTD_compressCCtx(compressor, payload, ZSTD_COMPRESSBOUND(body->length),
                                    body->bytes, body->length, COMPRESSION_LEVEL);
    if (ZSTD_isError(size))
        return 0;
    while (size * CHUNK_MAX_RATIO < body->length)
        payload[size++] = 0;

    struct stored_header stored = {
        .version = CHUNK_VERSION,
        .flags = htole16(header.flags),
        .process = htole64(header.process),
        .written = htole64((uint64_t)header.written),
        .sequence = htole32(header.sequence),
        .stored_bytes = htole32((uint32_t)size),
        .body_bytes = htole32((uint32_t)body->length),
        .checksum = htole32(chunk_checksum(payload, size)),
    };
    memcpy(stored.magic, CHUNK_MAGIC, sizeof stored.magic);
    stored.header_checksum = header_checksum(&stored);
    memcpy(out, &stored, sizeof stored);
    return CHUNK_HEADER_BYTES + size;
}

enum header_check chunk_read_header(const uint8_t bytes[CHUNK_HEADER_BYTES],
                                    struct chunk_header *header)
{
    struct stored_header stored;
    memcpy(&stored, bytes, sizeof stored);
    if (memcmp(stored.magic, CHUNK_MAGIC, sizeof stored.magic) != 0 ||
        stored.header_checksum != header_checksum(&stored))
        return HEADER_DAMAGED;
    if (stored.version > CHUNK_VERSION)
        return HEADER_NEWER;

    *header = (struct chunk_header){
        .process = le64toh(stored.process),
        .written = (int64_t)le64toh(stored.written),
        .sequence = le32toh(stored.sequence),
        .stored_bytes = le32toh(stored.stored_bytes),
        .body_bytes = le32toh(stored.body_bytes),
        .checksum = le32toh(stored.checksum),
        .flags = le16toh(stored.flags),
    };
    if (header->stored_bytes > CHUNK_MAX_STORED || header->body_bytes > CHUNK_MAX_BODY ||
        header->body_bytes > (uint64_t)header->stored_bytes * CHUNK_MAX_RATIO)
        return HEADER_FORGED;
    return HEADER_GOOD;
}
