/* The host needs 3 ms for each 2 ms of GPU work, and never waits. */
#include "fault.cuh"

static void run(bool fixed)
{
    for (int batch = 0; batch < 40; batch++) {
        if (!fixed)
            host_work(3000);
        compute<<<FULL_GRID, BLOCK>>>(2000); /* fault */
    }
    CHECK(cudaDeviceSynchronize());
}
