// The check puts these in the program's streams, before and after each operation.
#include "capture/stream_check/device_tables.h"

enum { WARP = 32, WORDS_OF_A_LANE = GRANULE_WORDS / WARP };
constexpr unsigned WHOLE_WARP = ~0U;

static __device__ uint64_t gpu_clock()
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static __device__ uint64_t digest_at(uint64_t address)
{
    const volatile uint64_t *words = (const uint64_t *)address;
    return words[0] * 0x9E3779B97F4A7C15 + words[1];
}

// `table` is null before a copy or a memset.
extern "C" __global__ void gapscope_begin(scratch *table, const run_ring *ring,
                                          operation_result *result, guesses guessed)
{
    if (table) {
        table->runs_read = *(const volatile uint32_t *)&ring->runs_read;
        table->guesses = guessed;
        for (uint32_t i = 0; i < guessed.count; i++)
            table->guessed_digests[i] = digest_at(guessed.addresses[i]);
    }
    result->start = gpu_clock();
}

static __device__ void publish(operation_result *result, uint64_t end, uint32_t serial)
{
    result->end = end;
    __threadfence_system();
    *(volatile uint32_t *)&result->serial = serial;
}

extern "C" __global__ void gapscope_end(operation_result *result, uint32_t serial)
{
    publish(result, gpu_clock(), serial);
}

// Lists the offsets of the first WARP edges, and returns how many there are so far.
static __device__ uint32_t list_edges(uint32_t edges, uint32_t offset, uint32_t count,
                                      uint32_t *list)
{
    uint32_t own = __popc(edges), through = own, lane = threadIdx.x % WARP;
    for (int distance = 1; distance < WARP; distance *= 2) {
        uint32_t before = __shfl_up_sync(WHOLE_WARP, through, distance);
        through += lane >= distance ? before : 0;
    }
    for (uint32_t at = count + through - own; edges && at < WARP; edges &= edges - 1)
        list[at++] = offset + __ffs(edges) - 1;
    return count + __shfl_sync(WHOLE_WARP, through, WARP - 1);
}

// A warp turns a granule's bits into runs, and clears them. Runs past the first WARP are left out.
static __device__ void collect_slot(scratch *table, uint32_t slot, run_ring *ring, uint32_t room)
{
    __shared__ uint32_t edge_lists[COLLECT_THREADS / WARP][2][WARP];
    uint32_t(*edges)[WARP] = edge_lists[threadIdx.x / WARP];
    uint32_t lane = threadIdx.x % WARP, words[WORDS_OF_A_LANE], starts = 0, ends = 0, carry = 0;
    unsigned long long key = table->keys[slot];
#pragma unroll
    for (int i = 0; i < WORDS_OF_A_LANE; i++)
        words[i] = table->bits[slot][i * WARP + lane];
    edges[1][lane] = GRANULE_BYTES;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < WORDS_OF_A_LANE; i++) {
        uint32_t below = __shfl_up_sync(WHOLE_WARP, words[i] >> 31, 1);
        uint32_t shifted = words[i] << 1 | (lane ? below : carry), offset = (i * WARP + lane) * 32;
        carry = __shfl_sync(WHOLE_WARP, words[i] >> 31, WARP - 1);
        if (__any_sync(WHOLE_WARP, words[i] != shifted)) {
            starts = list_edges(words[i] & ~shifted, offset, starts, edges[0]);
            ends = list_edges(~words[i] & shifted, offset, ends, edges[1]);
        }
        if (words[i])
            table->bits[slot][i * WARP + lane] = 0;
    }
    __syncwarp();
    uint32_t count = min(starts, WARP), first = 0;
    if (lane == 0) {
        table->keys[slot] = 0;
        first = atomicAdd(&table->runs_reserved, count);
    }
    first = __shfl_sync(WHOLE_WARP, first, 0);
    if (starts > WARP || first + count > room)
        table->is_partial = true;
    if (lane < count && first + lane < room)
        ring->runs[(table->runs_written + first + lane) % RING_RUNS] = {
            key % (1ULL << TAG_SHIFT) / ACCESS_KINDS * GRANULE_BYTES + edges[0][lane],
            edges[1][lane] - edges[0][lane], (uint16_t)(key % ACCESS_KINDS),
            (uint16_t)(key >> TAG_SHIFT)};
    __syncwarp();
}

// Ends a kernel or a graph.
extern "C" __global__ void __launch_bounds__(COLLECT_THREADS)
    gapscope_collect(scratch *table, run_ring *ring, operation_result *result, uint32_t serial)
{
    constexpr uint32_t SLOTS_OF_A_WARP = SCRATCH_SLOTS / (COLLECT_BLOCKS * COLLECT_THREADS / WARP);
    uint64_t end = gpu_clock();
    uint32_t room = RING_RUNS - (table->runs_written - table->runs_read), lane = threadIdx.x % WARP;
    uint32_t first = (blockIdx.x * COLLECT_THREADS + threadIdx.x) / WARP * SLOTS_OF_A_WARP;
    uint32_t used = __ballot_sync(WHOLE_WARP, lane < SLOTS_OF_A_WARP && table->keys[first + lane]);
    for (uint32_t rest = used; rest; rest &= rest - 1)
        collect_slot(table, first + __ffs(rest) - 1, ring, room);
    if (used)
        __threadfence_system();
    __syncthreads();
    if (threadIdx.x > 0 || atomicAdd(&table->blocks_done, 1) < COLLECT_BLOCKS - 1)
        return;
    result->first_run = table->runs_written;
    uint32_t count = result->run_count = min(atomicExch(&table->runs_reserved, 0), room);
    result->is_partial = atomicExch(&table->is_partial, 0);
    uint32_t changed = 0;
    for (uint32_t i = 0; i < table->guesses.count; i++)
        changed |= (digest_at(table->guesses.addresses[i]) != table->guessed_digests[i]) << i;
    result->changed_guesses = changed;
    table->runs_written += count;
    table->blocks_done = 0;
    publish(result, end, serial);
}
