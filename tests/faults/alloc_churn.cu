/* A scratch buffer is allocated and freed in every step. */
#include "fault.cuh"

static void run(bool fixed)
{
    const size_t size = 256 << 20;
    char *scratch = fixed ? device_buffer(size) : nullptr;
    for (int step = 0; step < 60; step++) {
        if (!fixed)
            CHECK(cudaMalloc(&scratch, size)); /* fault */
        compute<<<FULL_GRID, BLOCK>>>(100);
        if (!fixed)
            CHECK(cudaFree(scratch));
    }
    CHECK(cudaDeviceSynchronize());
}
