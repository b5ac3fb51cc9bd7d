/* The host memory that the program has pinned, and which of its pages are safe to protect. */
#ifndef GAPSCOPE_SYNC_CHECK_PINNED_H
#define GAPSCOPE_SYNC_CHECK_PINNED_H

#include "capture/sync_check/host_buffer.h"

/* None of these may be called under pages_lock(). */
void pinned_add_allocation(const void *address, size_t bytes);
void pinned_add_registration(const void *address, size_t bytes, unsigned flags);
/* Returns the memory that began at `address`. */
struct span pinned_remove(const void *address);

/* Empty for memory that was not seen to be pinned. */
struct span pinned_protectable_pages(struct span memory);

#endif
