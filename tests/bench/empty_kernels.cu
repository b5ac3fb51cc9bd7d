/* For overhead.py: launches as many empty kernels as each line asks, and answers in seconds each.
 */
#include <chrono>
#include <cstdio>
#include <cuda_runtime.h>

__global__ void empty()
{
}

int main(int, char **argv)
{
    FILE *requests = fopen(argv[1], "r");
    FILE *answers = fopen(argv[2], "w");
    for (int launches; fscanf(requests, "%*s %d", &launches) == 1;) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < launches; i++)
            empty<<<1, 1>>>();
        if (cudaDeviceSynchronize() != cudaSuccess)
            return 1;
        std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        fprintf(answers, "%.12f\n", elapsed.count() / launches);
        fflush(answers);
    }
}
