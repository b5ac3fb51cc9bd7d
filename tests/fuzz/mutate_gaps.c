/* Changes one chunk of a .gaps file, and seals it again with good checksums. */
#include "fuzz.h"

#include "format/scanner.h"

#include <stdlib.h>

enum { GROWTH_BYTES = 4096 };

/* Takes some bytes of a record for a varint, and writes another in its place. */
static void mutate_field(struct fuzz_input *input, struct record *record)
{
    struct fields fields = {.at = record->bytes, .end = record->bytes + record->length};
    for (size_t skipped = fuzz_below(input, 1 + fuzz_below(input, 20)); skipped > 0; skipped--)
        get_uint(&fields);
    size_t offset = (size_t)(fields.at - record->bytes);
    uint8_t varint[VARINT_MAX_BYTES];
    uint8_t *end = varint_put(varint, (uint64_t)fuzz_number(input, (int64_t)get_uint(&fields)));
    struct fuzz_input content = {record->bytes, record->length, record->capacity, 0};
    fuzz_splice(&content, offset, (size_t)(fields.at - record->bytes) - offset, varint,
                (size_t)(end - varint));
    record->length = content.size;
}

/* Returns how many times to write it. */
static size_t mutate_record(struct fuzz_input *input, struct record *record)
{
    switch (fuzz_below(input, 10)) {
    case 0:
        return fuzz_below(input, 4);
    case 1:
        record->type = (uint32_t)fuzz_below(input, RECORDS_END);
        break;
    case 2:
    case 3:
        record_stamp(record, fuzz_number(input, record->time), record->correlation);
        break;
    case 4:
        record_stamp(record, record->time,
                     (uint64_t)fuzz_number(input, (int64_t)record->correlation));
        break;
    case 5:
        record->length = LLVMFuzzerMutate(record->bytes, record->length, record->length + 16);
        break;
    default:
        mutate_field(input, record);
    }
    return 1;
}

static void rewrite_body(struct fuzz_input *input, struct chunk_cursor cursor,
                         struct chunk_body *body)
{
    struct fields fields;
    size_t count = 0;
    for (struct chunk_cursor counter = cursor; chunk_next_record(&counter, &fields);)
        count++;
    size_t chosen = fuzz_below(input, count);
    uint8_t *bytes = xcalloc(body->capacity, 1);
    for (size_t i = 0; chunk_next_record(&cursor, &fields); i++) {
        struct record record = {.type = fields.type,
                                .stamped = fields.time || fields.correlation,
                                .time = fields.time,
                                .correlation = fields.correlation,
                                .bytes = bytes,
                                .length = (size_t)(fields.end - fields.at),
                                .capacity = body->capacity};
        memcpy(bytes, fields.at, record.length);
        for (size_t n = i == chosen ? mutate_record(input, &record) : 1; n > 0; n--)
            chunk_body_add(body, &record);
    }
    free(bytes);
}

static void rewrite_chunk(struct fuzz_input *input, struct chunk chunk, struct chunk_cursor cursor)
{
    static ZSTD_CCtx *compressor;
    if (!compressor)
        compressor = ZSTD_createCCtx();
    struct chunk_body body = {.capacity = chunk.header.body_bytes + GROWTH_BYTES};
    body.bytes = xcalloc(body.capacity, 1);
    rewrite_body(input, cursor, &body);
    if (fuzz_below(input, 16) == 0) {
        chunk.header.flags = (uint16_t)fuzz_below(input, 8);
        chunk.header.process += fuzz_below(input, 2);
        chunk.header.sequence = (uint32_t)fuzz_number(input, chunk.header.sequence);
        chunk.header.written = fuzz_number(input, chunk.header.written);
    }
    uint8_t *sealed = xcalloc(chunk_bound(body.length), 1);
    size_t size = chunk_seal(sealed, chunk.header, &body, compressor);
    uint8_t *old = memmem(input->data, input->size, chunk.bytes, chunk.size);
    if (old)
        fuzz_splice(input, (size_t)(old - input->data), fuzz_below(input, 32) ? chunk.size : 0,
                    sealed, size);
    free(sealed);
    free(body.bytes);
}

/* Stops at chunk number `wanted`, and returns how many came before it or before the end. */
static size_t seek_chunk(const struct fuzz_input *input, struct scanner *scanner, size_t wanted,
                         struct chunk *chunk)
{
    struct error error;
    size_t count = 0;
    scanner_feed(scanner, input->data, input->size);
    while (scanner_next(scanner, true, chunk, &error) == SCAN_CHUNK && count < wanted)
        count++;
    return count;
}

void mutate_gaps(struct fuzz_input *input)
{
    struct scanner counter = {0};
    struct scanner scanner = {0};
    struct chunk chunk;
    struct chunk_cursor cursor;
    struct error error;
    size_t count = seek_chunk(input, &counter, SIZE_MAX, &chunk);
    if (count > 0) {
        seek_chunk(input, &scanner, fuzz_below(input, count), &chunk);
        if (scanner_open(&scanner, &chunk, &cursor, &error))
            rewrite_chunk(input, chunk, cursor);
    }
    scanner_free(&counter);
    scanner_free(&scanner);
}
