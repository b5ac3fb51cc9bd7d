#include "import/byte_stream.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* The fuzzer makes it small, so that its small inputs have seams too. */
#ifndef STREAM_PIECE_BYTES
#define STREAM_PIECE_BYTES (256 << 10)
#endif

enum {
    PIECE_BYTES = STREAM_PIECE_BYTES,
    CANCEL_CHECK_MS = 100,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    TEXT_INFLATION = 200,           /* real traces grow about thirtyfold */
    ALLOWANCE_PER_FOLD = 160 << 10, /* so much is inflated before the limit holds */
};

struct byte_source {
    int descriptor;
    struct progress *progress;
    uint64_t bytes_read;
    uint64_t file_bytes; /* 0 for a pipe */
    bool at_end;
    bool between_members;
    z_stream inflater;
    unsigned char raw[PIECE_BYTES];
    unsigned char inflated[PIECE_BYTES];
};

static void stop(struct byte_stream *stream, enum stream_state state, const char *cause)
{
    stream->state = state;
    fail(&stream->cause, "%s", cause);
}

/* Waits in short steps, so that a silent pipe can be cancelled too. */
static size_t read_raw(struct byte_stream *stream)
{
    struct byte_source *source = stream->source;
    size_t length = 0;
    while (length < PIECE_BYTES && !source->at_end && stream->state == BYTES_FLOWING) {
        if (!progress_update(source->progress, "reading", source->bytes_read, source->file_bytes)) {
            stop(stream, BYTES_REFUSED, "interrupted");
            break;
        }
        if (poll(&(struct pollfd){source->descriptor, POLLIN, 0}, 1, CANCEL_CHECK_MS) <= 0)
            continue;
        ssize_t got = read(source->descriptor, source->raw + length, PIECE_BYTES - length);
        if (got < 0 && errno != EINTR && errno != EAGAIN)
            stop(stream, BYTES_REFUSED, strerror(errno));
        source->at_end = got == 0;
        length += got > 0 ? (size_t)got : 0;
        source->bytes_read += got > 0 ? (uint64_t)got : 0;
    }
    return length;
}

static void inflate_some(struct byte_stream *stream)
{
    struct byte_source *source = stream->source;
    z_stream *inflater = &source->inflater;
    if (inflater->avail_in == 0) {
        inflater->next_in = source->raw;
        inflater->avail_in = (uInt)read_raw(stream);
    }
    if (stream->state != BYTES_FLOWING)
        return;
    /* Another member may follow one, or padding. */
    if (source->between_members && (inflater->avail_in == 0 || *inflater->next_in == 0)) {
        stream->state = BYTES_ENDED;
        return;
    }
    int status = inflate(inflater, Z_NO_FLUSH);
    source->between_members = status == Z_STREAM_END;
    if (status == Z_STREAM_END) {
        inflateReset(inflater);
    } else if (status == Z_BUF_ERROR) {
        stop(stream, BYTES_DAMAGED, "the gzip data is cut off");
    } else if (status != Z_OK) {
        stream->state = BYTES_DAMAGED;
        fail(&stream->cause, "the gzip data is corrupt (%s)",
             inflater->msg ? inflater->msg : zError(status));
    }
}

static void inflate_piece(struct byte_stream *stream)
{
    struct byte_source *source = stream->source;
    z_stream *inflater = &source->inflater;
    inflater->next_out = source->inflated;
    inflater->avail_out = PIECE_BYTES;
    while (inflater->avail_out > 0 && stream->state == BYTES_FLOWING)
        inflate_some(stream);
    stream->bytes = (const char *)source->inflated;
    stream->length = PIECE_BYTES - inflater->avail_out;

    uint64_t consumed = source->bytes_read - inflater->avail_in;
    uint64_t allowed_input = stream->offset / stream->max_inflation;
    if (allowed_input > ALLOWANCE_PER_FOLD && allowed_input > consumed) {
        stream->state = BYTES_REFUSED;
        fail(&stream->cause,
             "the gzip data grows more than %u-fold, as no trace does; if it is one, gunzip it "
             "first",
             stream->max_inflation);
    }
}

void byte_stream_open(struct byte_stream *stream, int descriptor, struct progress *progress)
{
    struct byte_source *source = xcalloc(1, sizeof *source);
    struct stat status;
    source->descriptor = descriptor;
    source->progress = progress;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        source->file_bytes = (uint64_t)status.st_size;

    *stream = (struct byte_stream){
        .bytes = (const char *)source->raw, .max_inflation = TEXT_INFLATION, .source = source};
    stream->length = read_raw(stream);
    stream->gzipped = stream->length >= 2 && memcmp(stream->bytes, "\x1f\x8b", 2) == 0;
    if (!stream->gzipped)
        return;
    source->inflater.next_in = source->raw;
    source->inflater.avail_in = (uInt)stream->length;
    if (inflateInit2(&source->inflater, GZIP_WINDOW_BITS) != Z_OK)
        fatal("out of memory");
    inflate_piece(stream);
}

bool byte_stream_next(struct byte_stream *stream)
{
    stream->offset += stream->length;
    stream->length = 0;
    if (stream->gzipped)
        inflate_piece(stream);
    else
        stream->length = read_raw(stream);
    if (stream->length == 0 && stream->state == BYTES_FLOWING)
        stream->state = BYTES_ENDED;
    return stream->length > 0 && stream->state != BYTES_REFUSED;
}

void byte_stream_close(struct byte_stream *stream)
{
    if (stream->gzipped)
        inflateEnd(&stream->source->inflater);
    free(stream->source);
}
