/* Async uploads from memory that is not pinned. */
#include "fault.cuh"

static void run(bool fixed)
{
    const size_t size = 32 << 20;
    char *host = host_buffer(size, fixed);
    char *device = device_buffer(size);
    cudaStream_t stream = new_stream();
    for (int step = 0; step < 30; step++) {
        CHECK(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, stream)); /* fault */
        compute<<<FULL_GRID, BLOCK, 0, stream>>>(1000);
        host_work(500);
    }
    CHECK(cudaStreamSynchronize(stream));
}
