/* One thread does all the work, and the GPU shows as fully busy. */
#include "fault.cuh"

__global__ void increment(char *data, int count)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        data[i]++;
}

static void run(bool fixed)
{
    const int count = 1 << 16;
    char *data = device_buffer(count);
    preload(increment);
    for (int step = 0; step < 20; step++)
        increment<<<fixed ? FULL_GRID : 1, fixed ? BLOCK : 1>>>(data, count); /* fault */
    CHECK(cudaDeviceSynchronize());
}
