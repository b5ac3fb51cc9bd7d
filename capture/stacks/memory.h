/* Reading this process's memory at addresses that may be wrong, or be unmapped meanwhile. */
#ifndef GAPSCOPE_CAPTURE_MEMORY_H
#define GAPSCOPE_CAPTURE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

struct address_range {
    uintptr_t low;
    uintptr_t high; /* not included */
};

static inline bool range_holds(struct address_range range, uintptr_t address)
{
    return address >= range.low && address < range.high;
}

/* Copies through the kernel, which cannot fault. Returns the bytes before the first unreadable. */
static inline size_t memory_gather(void *out, size_t size, const struct iovec *places, size_t count)
{
    ssize_t copied = process_vm_readv(getpid(), &(struct iovec){out, size}, 1, places, count, 0);
    return copied < 0 ? 0 : (size_t)copied;
}

static inline size_t memory_read_some(void *out, uintptr_t address, size_t size)
{
    return memory_gather(out, size, &(struct iovec){(void *)address, size}, 1);
}

/* `trusted` says that the address is known to be good, which saves the system call. */
static inline bool memory_read(bool trusted, void *out, uintptr_t address, size_t size)
{
    if (!trusted)
        return memory_read_some(out, address, size) == size;
    if (address)
        memcpy(out, (const void *)address, size);
    return address != 0;
}

#endif
