/* A kernel on the default stream keeps two other streams from overlapping. */
#include "fault.cuh"

static void run(bool fixed)
{
    unsigned flags = fixed ? cudaStreamNonBlocking : cudaStreamDefault;
    cudaStream_t left = new_stream(flags);
    cudaStream_t right = new_stream(flags);
    for (int step = 0; step < 20; step++) {
        compute<<<40, BLOCK, 0, left>>>(1500);
        compute<<<40, BLOCK>>>(500); /* fault */
        compute<<<40, BLOCK, 0, right>>>(1000);
        CHECK(cudaDeviceSynchronize());
    }
}
