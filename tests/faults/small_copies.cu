/* Each step uploads 200 rows one by one. */
#include "fault.cuh"

static void run(bool fixed)
{
    const size_t size = 200 << 10;
    const size_t row = fixed ? size : 1 << 10;
    char *host = host_buffer(size, true);
    char *device = device_buffer(size);
    for (int step = 0; step < 20; step++) {
        for (size_t at = 0; at < size; at += row)
            CHECK(cudaMemcpyAsync(device + at, host + at, row, cudaMemcpyHostToDevice)); /* fault */
        compute<<<FULL_GRID, BLOCK>>>(300);
    }
    CHECK(cudaDeviceSynchronize());
}
