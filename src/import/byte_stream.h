/* The bytes of a file or pipe, piece by piece, inflated where they are gzip. */
#ifndef GAPSCOPE_IMPORT_BYTE_STREAM_H
#define GAPSCOPE_IMPORT_BYTE_STREAM_H

#include "base/error.h"
#include "base/progress.h"

enum stream_state {
    BYTES_FLOWING,
    BYTES_ENDED,
    BYTES_DAMAGED, /* the gzip data broke off: what came before is good */
    BYTES_REFUSED, /* unreadable, past a limit, or cancelled */
};

struct byte_stream {
    const char *bytes; /* the current piece, which is full unless it is the last */
    size_t length;
    uint64_t offset; /* of the piece, in inflated bytes */
    bool gzipped;
    unsigned max_inflation; /* past which gzip data is refused; a reader may lower it */
    enum stream_state state;
    struct error cause; /* of damage or refusal */
    struct byte_source *source;
};

/* Reads the first piece. The descriptor stays the caller's. */
void byte_stream_open(struct byte_stream *stream, int descriptor, struct progress *progress);
/* False where there is no further piece. */
bool byte_stream_next(struct byte_stream *stream);
void byte_stream_close(struct byte_stream *stream);

#endif
