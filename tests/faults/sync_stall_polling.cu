/* A loop of queries is a sync by another name. */
#include "fault.cuh"

static void run(bool fixed)
{
    cudaStream_t stream = new_stream();
    for (int step = 0; step < 20; step++) {
        compute<<<FULL_GRID, BLOCK, 0, stream>>>(1000);
        while (!fixed && cudaStreamQuery(stream) == cudaErrorNotReady) /* fault */
            host_work(10);
        host_work(700);
    }
    CHECK(cudaStreamSynchronize(stream));
}
