// Long kernels whose hardware counters can be worked out beforehand, and one too short to sample.
#include <cstdio>
#include <cuda_fp16.h>
#include <mma.h>

constexpr size_t COPY_BYTES = size_t{1} << 30;
constexpr int COPY_PASSES = 8;
constexpr int MATRIX_SIZE = 4096;
constexpr int TILE = 16;

// Each block moves one piece once, and the pieces of one pass are far more than L2 holds.
__global__ void streaming_copy(const float4 *from, float4 *to)
{
    size_t i = (blockIdx.x * size_t{blockDim.x} + threadIdx.x) % (COPY_BYTES / sizeof(float4));
    to[i] = from[i];
}

template <int LIVE_VALUES> __device__ void churn(float *out, int rounds)
{
    float values[LIVE_VALUES];
#pragma unroll
    for (int i = 0; i < LIVE_VALUES; i++)
        values[i] = out[i];
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < LIVE_VALUES; i++)
            values[i] = values[i] * values[(i + 1) % LIVE_VALUES] + 0.125F;
#pragma unroll
    for (int i = 0; i < LIVE_VALUES; i++)
        if (values[i] < 0)
            out[i] = values[i];
}

__global__ void limited_by_registers(float *out, int rounds)
{
    churn<64>(out, rounds);
}

__global__ void limited_by_shared_memory(float *out, int rounds)
{
    churn<4>(out, rounds);
}

__global__ void limited_by_block_count(float *out, int rounds)
{
    churn<4>(out, rounds);
}

__global__ void one_thread(float *out, int rounds)
{
    churn<4>(out, rounds);
}

__global__ void too_short(float *out)
{
    churn<4>(out, 1);
}

// One warp for each tile of the result.
__global__ void matrix_product(const half *a, const half *b, float *c)
{
    using namespace nvcuda::wmma;
    int row = blockIdx.y * TILE;
    int column = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize * TILE;
    fragment<matrix_a, TILE, TILE, TILE, half, row_major> left;
    fragment<matrix_b, TILE, TILE, TILE, half, col_major> right;
    fragment<accumulator, TILE, TILE, TILE, float> sum;
    fill_fragment(sum, 0);
    for (int k = 0; k < MATRIX_SIZE; k += TILE) {
        load_matrix_sync(left, a + row * MATRIX_SIZE + k, MATRIX_SIZE);
        load_matrix_sync(right, b + column * MATRIX_SIZE + k, MATRIX_SIZE);
        mma_sync(sum, left, right, sum);
    }
    store_matrix_sync(c + row * MATRIX_SIZE + column, sum, MATRIX_SIZE, mem_row_major);
}

int main()
{
    float *from = nullptr;
    float *to = nullptr;
    cudaMalloc(&from, COPY_BYTES);
    cudaMalloc(&to, COPY_BYTES);
    cudaMemset(from, 0, COPY_BYTES);

    too_short<<<1, 32>>>(from);
    streaming_copy<<<COPY_PASSES * COPY_BYTES / sizeof(float4) / 256, 256>>>(
        reinterpret_cast<float4 *>(from), reinterpret_cast<float4 *>(to));
    limited_by_registers<<<16384, 256>>>(from, 500);
    limited_by_shared_memory<<<16384, 128, 46 << 10>>>(from, 10000);
    limited_by_block_count<<<65536, 32>>>(from, 10000);
    one_thread<<<1, 1>>>(from, 1000000);
    auto *matrix = reinterpret_cast<half *>(from);
    matrix_product<<<dim3(MATRIX_SIZE / TILE / 8, MATRIX_SIZE / TILE), 256>>>(matrix, matrix, to);

    cudaFree(to);
    cudaFree(from);
    printf("%zu bytes copied\n", COPY_PASSES * COPY_BYTES);
    return cudaGetLastError() != cudaSuccess;
}
