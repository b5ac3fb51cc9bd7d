#include "capture/sync_check/host_buffer.h"

struct span host_buffer_extent(const struct host_buffer *buffer)
{
    size_t last_row =
        (buffer->slices - 1) * buffer->slice_pitch + (buffer->rows - 1) * buffer->row_pitch;
    return (struct span){buffer->address, buffer->address + last_row + buffer->width};
}

/* Of pieces `length` long and `pitch` apart, the first that ends after `offset`. */
static size_t first_ending_after(size_t offset, size_t length, size_t pitch)
{
    if (offset < length)
        return 0;
    return pitch ? (offset - length) / pitch + 1 : SIZE_MAX;
}

uintptr_t host_buffer_first_in(const struct host_buffer *buffer, struct span memory)
{
    size_t offset = memory.from > buffer->address ? memory.from - buffer->address : 0;
    size_t slice_length = (buffer->rows - 1) * buffer->row_pitch + buffer->width;
    size_t slice = first_ending_after(offset, slice_length, buffer->slice_pitch);
    if (slice >= buffer->slices)
        return 0;
    size_t start = slice * buffer->slice_pitch;
    if (offset > start)
        start += buffer->row_pitch *
                 first_ending_after(offset - start, buffer->width, buffer->row_pitch);
    uintptr_t first = buffer->address + (start > offset ? start : offset);
    return first < memory.to ? first : 0;
}
