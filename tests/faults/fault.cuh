/*
 * What the programs in this folder share. Each has one planted fault; with the argument "fixed" it
 * runs its twin, which differs only in the fix.
 */
#ifndef GAPSCOPE_TESTS_FAULT_CUH
#define GAPSCOPE_TESTS_FAULT_CUH

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>

#define CHECK(call)                                                                         \
    do {                                                                                    \
        cudaError_t status = (call);                                                        \
        if (status != cudaSuccess) {                                                        \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status)); \
            exit(1);                                                                        \
        }                                                                                   \
    } while (0)

/* A block for each SM of the largest GPUs, and few enough threads that all run at once. */
constexpr int FULL_GRID = 160;
constexpr int BLOCK = 128;

__device__ inline void spin(int microseconds)
{
    unsigned long long start;
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < 1000ULL * microseconds);
}

__global__ void compute(int microseconds)
{
    spin(microseconds);
}

inline void host_work(int microseconds)
{
    auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
    while (std::chrono::steady_clock::now() < end) {
    }
}

/* Loads a kernel now, so that its first launch does not. */
template <typename Kernel> void preload(Kernel kernel)
{
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, kernel));
}

inline char *device_buffer(size_t bytes)
{
    char *buffer;
    CHECK(cudaMalloc(&buffer, bytes));
    return buffer;
}

inline char *host_buffer(size_t bytes, bool pinned)
{
    char *buffer = pinned ? nullptr : static_cast<char *>(malloc(bytes));
    if (pinned)
        CHECK(cudaMallocHost(&buffer, bytes));
    memset(buffer, 1, bytes);
    return buffer;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking)
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

/* Records `launches` into a graph that is ready to run. */
template <typename Launches> cudaGraphExec_t capture(cudaStream_t stream, Launches launches)
{
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launches();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&ready, graph));
    CHECK(cudaGraphUpload(ready, stream));
    CHECK(cudaStreamSynchronize(stream));
    return ready;
}

static void run(bool fixed);

int main(int argc, char **argv)
{
    preload(compute);
    run(argc > 1 && strcmp(argv[1], "fixed") == 0);
    CHECK(cudaGetLastError());
}

#endif
