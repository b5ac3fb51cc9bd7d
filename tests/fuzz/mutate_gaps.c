/* Changes one chunk of a .gaps file, and seals it again with good checksums. */
#include "fuzz.h"

#include "format/core_records.h"
#include "format/scanner.h"

#include <endian.h>

enum { MAX_BODY_BYTES = 8192 };

/* Takes some bytes of a record for a number or a text, and writes another in their place. */
static void mutate_field(struct fuzz_input *input, struct record *record)
{
    struct fields fields = {.at = record->bytes, .end = record->bytes + record->length};
    size_t skipped_bytes = fuzz_below(input, 1 + fuzz_below(input, record->length + 2));
    while (fields_left(&fields) && fields.at < record->bytes + skipped_bytes)
        get_uint(&fields);
    size_t offset = (size_t)(fields.at - record->bytes);

    RECORD(changed, 0, FUZZ_TEXT_BYTES + VARINT_MAX_BYTES);
    struct fields as_text = fields;
    struct bytes old = get_bytes(&as_text);
    if (old.length > 2 && old.length <= FUZZ_TEXT_BYTES && old.at[0] > ' ' && old.at[1] > ' ') {
        char text[FUZZ_TEXT_BYTES];
        memcpy(text, old.at, old.length);
        put_bytes(&changed, text, fuzz_text(input, text, old.length));
        fields = as_text;
    } else {
        put_uint(&changed, (uint64_t)fuzz_number(input, (int64_t)get_uint(&fields)));
    }
    struct fuzz_input content = {record->bytes, record->length, record->capacity, 0};
    fuzz_splice(&content, offset, (size_t)(fields.at - record->bytes) - offset, changed.bytes,
                changed.length);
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

static struct record copy_of(const struct fields *fields, uint8_t *bytes)
{
    size_t length = (size_t)(fields->end - fields->at);
    return (struct record){.type = fields->type,
                           .stamped = fields->time || fields->correlation,
                           .time = fields->time,
                           .correlation = fields->correlation,
                           .bytes = memcpy(bytes, fields->at, length),
                           .length = length,
                           .capacity = MAX_BODY_BYTES};
}

/* The rules look for loops, which single changes never build. */
static void repeat_later(struct fuzz_input *input, struct chunk_cursor cursor,
                         struct chunk_body *body, uint8_t *bytes)
{
    uint64_t delay = (uint64_t)fuzz_number(input, 400000);
    for (struct fields fields; chunk_next_record(&cursor, &fields);) {
        struct record record = copy_of(&fields, bytes);
        record.time = (int64_t)((uint64_t)record.time + delay);
        record.correlation += delay | 1;
        if (record.stamped)
            chunk_body_add(body, &record);
    }
}

/* Keeps a pattern that the rules know, and makes it last until sums of its times overflow. */
static void stretch(struct fuzz_input *input, struct chunk_cursor cursor, struct chunk_body *body,
                    uint8_t *bytes)
{
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    struct fields fields;
    for (struct chunk_cursor survey = cursor; chunk_next_record(&survey, &fields);) {
        first = fields.time && (uint64_t)fields.time < first ? (uint64_t)fields.time : first;
        last = (uint64_t)fields.time > last ? (uint64_t)fields.time : last;
    }
    uint64_t factor = (UINT64_C(5) << 59 >> fuzz_below(input, 4)) / ((last - first) | 1);
    while (chunk_next_record(&cursor, &fields)) {
        struct record record = copy_of(&fields, bytes);
        record.time = (int64_t)(((uint64_t)record.time - first) * factor + 1);
        if (record.type == RECORD_EVENT) {
            record.length = 0;
            put_uint(&record, get_uint(&fields));
            put_uint(&record, get_uint(&fields) * factor);
            put_uint(&record, get_uint(&fields));
        }
        chunk_body_add(body, &record);
    }
}

static void rewrite_body(struct fuzz_input *input, struct chunk_cursor start,
                         struct chunk_body *body)
{
    static uint8_t bytes[MAX_BODY_BYTES];
    if (fuzz_below(input, 32) == 0) {
        stretch(input, start, body, bytes);
        return;
    }
    struct fields fields;
    size_t count = 0;
    for (struct chunk_cursor cursor = start; chunk_next_record(&cursor, &fields);)
        count++;
    size_t chosen[] = {fuzz_below(input, count), fuzz_below(input, 2 * count)};
    struct chunk_cursor cursor = start;
    for (size_t i = 0; chunk_next_record(&cursor, &fields); i++) {
        struct record record = copy_of(&fields, bytes);
        size_t copies = i == chosen[0] || i == chosen[1] ? mutate_record(input, &record) : 1;
        while (copies-- > 0)
            chunk_body_add(body, &record);
    }
    if (fuzz_below(input, 32) == 0)
        repeat_later(input, start, body, bytes);
    if (fuzz_below(input, 32) == 0)
        body->length = LLVMFuzzerMutate(body->bytes, body->length, body->capacity);
}

static void mutate_header(struct fuzz_input *input, struct chunk_header *header)
{
    header->flags = (uint16_t)fuzz_below(input, 8);
    header->process += fuzz_below(input, 2);
    header->sequence = (uint32_t)fuzz_number(input, header->sequence);
    header->written = fuzz_number(input, header->written);
}

/* A length or the version, under a good checksum. */
static void forge_header(struct fuzz_input *input, uint8_t *header)
{
    static const size_t offsets[] = {5, 28, 29, 30, 31, 32, 33, 34, 35};
    header[offsets[fuzz_below(input, COUNT_OF(offsets))]] = (uint8_t)fuzz_below(input, 256);
    uint32_t checksum = htole32(chunk_checksum(header, CHUNK_HEADER_BYTES - sizeof checksum));
    memcpy(header + CHUNK_HEADER_BYTES - sizeof checksum, &checksum, sizeof checksum);
}

static void rewrite_chunk(struct fuzz_input *input, struct chunk chunk, struct chunk_cursor cursor)
{
    static ZSTD_CCtx *compressor;
    static uint8_t bytes[MAX_BODY_BYTES];
    static uint8_t sealed[CHUNK_HEADER_BYTES + ZSTD_COMPRESSBOUND(MAX_BODY_BYTES)];
    if (!compressor)
        compressor = ZSTD_createCCtx();
    struct chunk_body body = {.bytes = bytes, .capacity = sizeof bytes};
    rewrite_body(input, cursor, &body);
    if (fuzz_below(input, 16) == 0)
        mutate_header(input, &chunk.header);
    size_t size = chunk_seal(sealed, chunk.header, &body, compressor);
    if (fuzz_below(input, 128) == 0)
        forge_header(input, sealed);
    size_t choice = fuzz_below(input, 32); /* now and then the chunk is repeated, or removed */
    fuzz_splice(input, (size_t)(chunk.bytes - input->data), choice == 0 ? 0 : chunk.size, sealed,
                choice == 1 ? 0 : size);
}

/* Larger chunks are likelier. False where the file does not start with a whole one. */
static bool choose_chunk(struct fuzz_input *input, struct chunk *chosen)
{
    size_t weights = 0;
    struct chunk chunk = {.bytes = input->data};
    for (size_t left = input->size; left >= CHUNK_HEADER_BYTES; left -= chunk.size) {
        if (chunk_read_header(chunk.bytes, &chunk.header) != HEADER_GOOD)
            break;
        chunk.size = CHUNK_HEADER_BYTES + (size_t)chunk.header.stored_bytes;
        if (chunk.size > left || chunk.header.body_bytes > MAX_BODY_BYTES / 2)
            break;
        weights += chunk.header.stored_bytes + 1;
        if (fuzz_below(input, weights) <= chunk.header.stored_bytes)
            *chosen = chunk;
        chunk.bytes += chunk.size;
    }
    return weights > 0;
}

void mutate_gaps(struct fuzz_input *input)
{
    static struct scanner scanner;
    struct chunk chunk = {0};
    struct chunk_cursor cursor;
    struct error error;
    if (choose_chunk(input, &chunk) && scanner_open(&scanner, &chunk, &cursor, &error))
        rewrite_chunk(input, chunk, cursor);
}
