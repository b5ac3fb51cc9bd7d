/* The data comes back to the host after every step. The twin does the host's part on the GPU. */
#include "fault.cuh"

static void run(bool fixed)
{
    const size_t size = 8 << 20;
    const int steps = 40;
    char *host = host_buffer(size, true);
    char *device = device_buffer(size);
    for (int step = 0; step < steps; step++) {
        if (!fixed || step == 0)
            CHECK(cudaMemcpy(device, host, size, cudaMemcpyHostToDevice));
        compute<<<FULL_GRID, BLOCK>>>(400);
        if (fixed)
            compute<<<FULL_GRID, BLOCK>>>(5);
        if (fixed && step == steps - 1)
            CHECK(cudaDeviceSynchronize());
        if (!fixed || step == steps - 1)
            CHECK(cudaMemcpy(host, device, size, cudaMemcpyDeviceToHost)); /* fault */
        if (!fixed)
            host_work(200);
    }
}
