// A launch-bound phase and a memory-bound one. Prints what each took, for counters_overhead.py.
#include <chrono>
#include <cstdio>
#include <ctime>

constexpr int LAUNCHES = 100000;
constexpr int COPIES = 400;
constexpr size_t COPY_ITEMS = (size_t{1} << 30) / sizeof(float4);

__global__ void empty()
{
}

__global__ void copy(const float4 *from, float4 *to)
{
    size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
    to[i] = from[i];
}

static double seconds()
{
    using namespace std::chrono;
    return duration<double>(steady_clock::now().time_since_epoch()).count();
}

int main()
{
    double began = seconds();
    float4 *buffer = nullptr;
    cudaMalloc(&buffer, 2 * COPY_ITEMS * sizeof(float4));
    empty<<<1, 1>>>();
    copy<<<1, 1>>>(buffer, buffer + COPY_ITEMS);
    cudaDeviceSynchronize();

    clock_t cpu_when_ready = clock();
    double ready = seconds();
    for (int i = 0; i < LAUNCHES; i++)
        empty<<<1, 1>>>();
    cudaDeviceSynchronize();
    double launched = seconds();
    for (int i = 0; i < COPIES; i++)
        copy<<<COPY_ITEMS / 256, 256>>>(buffer, buffer + COPY_ITEMS);
    cudaDeviceSynchronize();
    double copied = seconds();
    double cpu_seconds = static_cast<double>(clock() - cpu_when_ready) / CLOCKS_PER_SEC;

    printf("{\"start-up ms\": %f, \"us per empty launch\": %f, \"us per 1 GiB copy kernel\": %f, "
           "\"CPU cores\": %f}\n",
           1e3 * (ready - began), 1e6 * (launched - ready) / LAUNCHES,
           1e6 * (copied - launched) / COPIES, cpu_seconds / (copied - ready));
    return cudaGetLastError() != cudaSuccess;
}
