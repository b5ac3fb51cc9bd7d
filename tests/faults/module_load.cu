/* Each kernel is loaded lazily, at its first launch. */
#include "fault.cuh"

#include <utility>

template <int Stage> __global__ void stage()
{
    spin(100 + Stage);
}

template <int... Stages> static void run_stages(bool fixed, std::integer_sequence<int, Stages...>)
{
    void (*stages[])() = {stage<Stages>...};
    if (fixed)
        for (auto kernel : stages)
            preload(kernel);
    for (auto kernel : stages) {
        kernel<<<FULL_GRID, BLOCK>>>(); /* fault */
        CHECK(cudaPeekAtLastError());
    }
    CHECK(cudaDeviceSynchronize());
}

static void run(bool fixed)
{
    run_stages(fixed, std::make_integer_sequence<int, 48>());
}
