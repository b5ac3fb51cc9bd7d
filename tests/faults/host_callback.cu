/* A host function in the stream holds its kernels back: the cause is a dependency. */
#include "fault.cuh"

static void run(bool)
{
    cudaStream_t stream = new_stream();
    for (int step = 0; step < 10; step++) {
        compute<<<FULL_GRID, BLOCK, 0, stream>>>(2000);
        CHECK(cudaLaunchHostFunc(
            stream, [](void *) { host_work(3000); }, nullptr));
    }
    CHECK(cudaStreamSynchronize(stream));
}
