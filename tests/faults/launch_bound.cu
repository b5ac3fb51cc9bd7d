/* Kernels of about a microsecond, launched one by one. */
#include "fault.cuh"

__global__ void increment(char *data)
{
    data[blockIdx.x * blockDim.x + threadIdx.x]++;
}

static void run(bool fixed)
{
    char *data = device_buffer(FULL_GRID * BLOCK);
    cudaStream_t stream = new_stream();
    preload(increment);
    auto step = [&] {
        for (int i = 0; i < 200; i++)
            increment<<<FULL_GRID, BLOCK, 0, stream>>>(data); /* fault */
    };
    cudaGraphExec_t graph = fixed ? capture(stream, step) : nullptr;
    for (int i = 0; i < 40; i++) {
        if (fixed)
            CHECK(cudaGraphLaunch(graph, stream));
        else
            step();
    }
    CHECK(cudaStreamSynchronize(stream));
}
