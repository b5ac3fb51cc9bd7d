// Launches kernels of many sizes. Each grid has as many blocks as the runtime says that one SM can
// hold, so a recording of this program carries the right answers with it.
#include <cstdio>
#include <initializer_list>

// Wants more registers than any limit allows, so it uses all of REGISTERS.
template <int REGISTERS, int SHARED_FLOATS>
__global__ void __maxnreg__(REGISTERS) swept(float *out, int rounds)
{
    if (rounds == 0)
        return;
    float values[REGISTERS];
#pragma unroll
    for (int i = 0; i < REGISTERS; i++)
        values[i] = out[i];
    if constexpr (SHARED_FLOATS > 0) {
        __shared__ float shared[SHARED_FLOATS];
        shared[threadIdx.x % SHARED_FLOATS] = values[0];
        __syncthreads();
        values[0] = shared[rounds % SHARED_FLOATS];
    }
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < REGISTERS; i++)
            values[i] += values[(i + 1) % REGISTERS] * values[(i + 7) % REGISTERS];
#pragma unroll
    for (int i = 0; i < REGISTERS; i++)
        out[i] = values[i];
}

static int sweep_sizes(void (*kernel)(float *, int), int most_dynamic)
{
    int launches = 0;
    for (int threads : {1, 32, 33, 96, 160, 256, 416, 640, 1000, 1024})
        for (int dynamic : {0, 1, 6300, 20000, 49152, 76000, most_dynamic}) {
            int blocks = 0;
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, dynamic);
            if (blocks == 0 || dynamic > most_dynamic)
                continue;
            kernel<<<blocks, threads, dynamic>>>(nullptr, 0);
            launches++;
        }
    return launches;
}

static int sweep(void (*kernel)(float *, int))
{
    int most_shared = 0;
    cudaFuncAttributes attributes;
    cudaDeviceGetAttribute(&most_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
    cudaFuncGetAttributes(&attributes, kernel);
    int most_dynamic = most_shared - static_cast<int>(attributes.sharedSizeBytes);
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_dynamic);

    int launches = sweep_sizes(kernel, most_dynamic);
    for (cudaFuncCache preference : {cudaFuncCachePreferL1, cudaFuncCachePreferEqual}) {
        cudaFuncSetCacheConfig(kernel, preference);
        launches += sweep_sizes(kernel, most_dynamic);
    }
    cudaFuncSetCacheConfig(kernel, cudaFuncCachePreferNone);
    for (int percent : {0, 25, 60}) {
        cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent);
        launches += sweep_sizes(kernel, most_dynamic);
    }
    return launches;
}

int main()
{
    int launches = 0;
    for (auto kernel : {swept<24, 0>, swept<32, 10>, swept<33, 0>, swept<40, 3000>, swept<56, 0>,
                        swept<64, 12288>, swept<72, 0>, swept<100, 257>, swept<128, 0>,
                        swept<168, 0>, swept<255, 1024>})
        launches += sweep(kernel);
    printf("%d launches\n", launches);
    return cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess;
}
