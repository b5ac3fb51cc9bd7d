/* A sync in each step keeps the host's work from overlapping the GPU's. */
#include "fault.cuh"

static void run(bool fixed)
{
    for (int step = 0; step < 40; step++) {
        for (int layer = 0; layer < 4; layer++)
            compute<<<FULL_GRID, BLOCK>>>(500);
        if (!fixed)
            CHECK(cudaDeviceSynchronize()); /* fault */
        host_work(1200);
    }
    CHECK(cudaDeviceSynchronize());
}
