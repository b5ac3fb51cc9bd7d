/* The program exits while its kernel runs. */
#include "fault.cuh"

static void run(bool fixed)
{
    compute<<<FULL_GRID, BLOCK>>>(1000);
    host_work(500);
    compute<<<FULL_GRID, BLOCK>>>(50000); /* fault */
    if (fixed)
        CHECK(cudaDeviceSynchronize());
}
