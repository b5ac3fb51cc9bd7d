// The Sanitizer API calls these from the program's kernels, at each access to global memory.
#include "capture/stream_check/device_tables.h"

enum { MAX_PROBES = 8, READS = 1, WRITES = 2, PREFETCHES = 8, BULK_BLOCK_BYTES = 16 };

static __device__ uint64_t grid_id()
{
    uint64_t id;
    asm("mov.u64 %0, %%gridid;" : "=l"(id));
    return id;
}

// The bytes lie within one aligned group of 32.
static __device__ void note(uint64_t given, uint64_t address, uint32_t bytes, uint32_t kind)
{
    scratch *table = (scratch *)(given & ~(uint64_t)TAGS_GRIDS);
    uint64_t tag = given & TAGS_GRIDS ? GRID_TAG(grid_id()) : 0;
    unsigned long long key = tag << TAG_SHIFT | (address / GRANULE_BYTES * ACCESS_KINDS + kind);
    uint32_t slot = (uint32_t)(key + tag * 0x85EBCA6B) * 0x9E3779B1U >> 16;
    for (int probe = 0; probe < MAX_PROBES; probe++, slot++) {
        unsigned long long *place = &table->keys[slot % SCRATCH_SLOTS], found = *place;
        if (found == 0)
            found = atomicCAS(place, 0, key);
        if (found == 0 || found == key) {
            uint32_t mask = (uint32_t)((1ULL << bytes) - 1) << address % 32;
            atomicOr(&table->bits[slot % SCRATCH_SLOTS][address % GRANULE_BYTES / 32], mask);
            return;
        }
    }
    table->is_partial = true;
}

extern "C" __device__ __noinline__ int gapscope_access(uint64_t table, uint64_t, void *pointer,
                                                       uint32_t bytes, uint32_t flags, const void *)
{
    uint32_t kind = flags & (READS | WRITES); // both make an atomic
    if (table && kind && !(flags & PREFETCHES) && bytes <= 32)
        note(table, (uint64_t)pointer, bytes, kind);
    return 0;
}

// A copy that reads only a part of its 4 to 16 bytes counts as reading them all.
extern "C" __device__ __noinline__ int gapscope_async_copy(uint64_t table, uint64_t, void *source,
                                                           uint32_t, uint32_t bytes)
{
    if (table && source)
        note(table, (uint64_t)source, bytes, ACCESS_READ);
    return 0;
}

extern "C" __device__ __noinline__ int
gapscope_bulk_store(uint64_t table, uint64_t, uint64_t destination, uint32_t, uint32_t blocks)
{
    for (uint32_t i = 0; table && i < blocks; i++)
        note(table, destination + i * BULK_BLOCK_BYTES, BULK_BLOCK_BYTES, ACCESS_WRITE);
    return 0;
}
