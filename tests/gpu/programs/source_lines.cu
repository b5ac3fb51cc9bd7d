// Launches, waits and pauses at lines that the test finds by their `at:` marks.
#include <chrono>
#include <cstdlib>
#include <thread>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>

namespace cg
{
__global__ void fill(float *values)
{
    values[threadIdx.x] = 1;
}

template <typename T> __global__ void scale(T *values)
{
    values[threadIdx.x] *= 2;
}

volatile double parsed;

__attribute__((noinline)) void parse_input()
{
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
    while (std::chrono::steady_clock::now() < end)
        parsed = std::strtod("3.14159265358979e-7", nullptr);
}

__attribute__((noinline)) void wait_for_data()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    parsed = 0;
}

float solve(float *values)
{
    float first = 0;
    parse_input();
    fill<<<1, 32>>>(values); // at: plain
    wait_for_data();
    scale<<<1, 32>>>(values);                                         // at: template
    cudaDeviceSynchronize();                                          // at: sync
    cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost); // at: copy
    thrust::device_ptr<float> begin(values);
    return first + thrust::reduce(begin, begin + 32); // at: thrust
}
} // namespace cg

int main()
{
    float *values = nullptr;
    cudaMalloc(&values, 32 * sizeof *values); // at: alloc
    return cg::solve(values) == 66 ? 0 : 1;
}
