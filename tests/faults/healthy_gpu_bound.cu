/* Long kernels with a sync in each step, and one wait of 400 ms. None of it costs anything. */
#include "fault.cuh"

static void run(bool)
{
    for (int step = 0; step < 10; step++) {
        for (int layer = 0; layer < 10; layer++)
            compute<<<FULL_GRID, BLOCK>>>(2000);
        CHECK(cudaDeviceSynchronize());
    }
    compute<<<FULL_GRID, BLOCK>>>(400000);
    CHECK(cudaDeviceSynchronize());
    compute<<<FULL_GRID, BLOCK>>>(2000);
    CHECK(cudaDeviceSynchronize());
}
