/* The program exits while its kernel runs. */
#include "fault.cuh"

static void run(bool fixed)
{
    compute<<<FULL_GRID, BLOCK>>>(1000);
    CHECK(cudaDeviceSynchronize());
    compute<<<FULL_GRID, BLOCK>>>(50000); /* fault */
    if (fixed)
        CHECK(cudaDeviceSynchronize());
}
