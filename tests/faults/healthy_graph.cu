/* A graph of short kernels, replayed. */
#include "fault.cuh"

static void run(bool)
{
    cudaStream_t stream = new_stream();
    cudaGraphExec_t graph = capture(stream, [&] {
        for (int i = 0; i < 100; i++)
            compute<<<FULL_GRID, BLOCK, 0, stream>>>(10);
    });
    for (int step = 0; step < 30; step++)
        CHECK(cudaGraphLaunch(graph, stream));
    CHECK(cudaStreamSynchronize(stream));
}
