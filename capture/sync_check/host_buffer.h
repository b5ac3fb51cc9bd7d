/* The host's side of a copy. A pitched copy leaves out the bytes between its rows and slices. */
#ifndef GAPSCOPE_SYNC_CHECK_HOST_BUFFER_H
#define GAPSCOPE_SYNC_CHECK_HOST_BUFFER_H

#include "capture/sync_check/interpose.h"

#include <stddef.h>

struct host_buffer {
    uintptr_t address;
    size_t width; /* no count is 0 */
    size_t rows;
    size_t row_pitch;
    size_t slices;
    size_t slice_pitch;
};

static inline bool spans_overlap(struct span a, struct span b)
{
    return a.from < b.to && b.from < a.to && a.from < a.to && b.from < b.to;
}

static inline bool span_contains(struct span outer, struct span inner)
{
    return outer.from <= inner.from && inner.to <= outer.to;
}

static inline struct span span_common(struct span a, struct span b)
{
    if (!spans_overlap(a, b))
        return (struct span){0};
    return (struct span){a.from > b.from ? a.from : b.from, a.to < b.to ? a.to : b.to};
}

static inline struct host_buffer host_buffer_flat(uintptr_t address, size_t bytes)
{
    return (struct host_buffer){address, bytes, 1, bytes, 1, bytes};
}

static inline size_t host_buffer_bytes(const struct host_buffer *buffer)
{
    return buffer->width * buffer->rows * buffer->slices;
}

/* From its first byte to its last. */
struct span host_buffer_extent(const struct host_buffer *buffer);

/* The first of its bytes within `memory`, or 0. */
uintptr_t host_buffer_first_in(const struct host_buffer *buffer, struct span memory);

#endif
