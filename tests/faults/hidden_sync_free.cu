/* cudaFree waits for a kernel that does not use the buffer. */
#include "fault.cuh"

static void run(bool fixed)
{
    char *buffers[20];
    for (char *&buffer : buffers)
        buffer = device_buffer(4 << 20);
    for (char *buffer : buffers) {
        compute<<<FULL_GRID, BLOCK>>>(5000);
        if (!fixed)
            CHECK(cudaFree(buffer)); /* fault */
        host_work(3000);
    }
    CHECK(cudaDeviceSynchronize());
}
