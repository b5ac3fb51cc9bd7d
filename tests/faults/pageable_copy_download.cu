/* Async downloads to memory that is not pinned. */
#include "fault.cuh"

static void run(bool fixed)
{
    const size_t size = 8 << 20;
    char *host = host_buffer(size, fixed);
    char *device = device_buffer(size);
    cudaStream_t stream = new_stream();
    for (int step = 0; step < 30; step++) {
        compute<<<FULL_GRID, BLOCK, 0, stream>>>(2000);
        CHECK(cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, stream)); /* fault */
        host_work(1000);
    }
    CHECK(cudaStreamSynchronize(stream));
}
