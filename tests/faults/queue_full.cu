/* The host gets so far ahead that launches block. The twin fuses ten kernels into one. */
#include "fault.cuh"

static void run(bool fixed)
{
    int fused = fixed ? 10 : 1;
    for (int i = 0; i < 3000 / fused; i++)
        compute<<<FULL_GRID, BLOCK>>>(100 * fused); /* fault */
    CHECK(cudaDeviceSynchronize());
}
