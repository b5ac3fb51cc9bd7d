/* A four-byte cudaMemcpy takes 2 ms: it waits for the kernel. */
#include "fault.cuh"

static void run(bool fixed)
{
    char *result = device_buffer(4);
    char *results = host_buffer(4 * 30, true);
    for (int step = 0; step < 30; step++) {
        char *slot = results + 4 * step;
        compute<<<FULL_GRID, BLOCK>>>(2000);
        if (fixed)
            CHECK(cudaMemcpyAsync(slot, result, 4, cudaMemcpyDeviceToHost));
        else
            CHECK(cudaMemcpy(slot, result, 4, cudaMemcpyDeviceToHost)); /* fault */
        host_work(1500);
    }
    CHECK(cudaDeviceSynchronize());
}
