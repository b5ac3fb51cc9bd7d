/* PTX is compiled in the middle of the run. The twin compiles it before the run. */
#include "fault.cuh"

static const char ptx[] = ".version 7.0\n"
                          ".target sm_75\n"
                          ".address_size 64\n"
                          ".visible .entry late() { ret; }\n";

static const void *load()
{
    cudaLibrary_t library;
    cudaKernel_t kernel;
    cudaFuncAttributes attributes;
    CHECK(cudaLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0)); /* fault */
    CHECK(cudaLibraryGetKernel(&kernel, library, "late"));                   /* fault */
    CHECK(cudaFuncGetAttributes(&attributes, (const void *)kernel));         /* fault */
    return kernel;
}

static void run(bool fixed)
{
    const void *late = fixed ? load() : nullptr;
    compute<<<FULL_GRID, BLOCK>>>(200);
    if (!fixed)
        late = load();
    CHECK(cudaLaunchKernel(late, 1, 1, nullptr, 0, 0));
    compute<<<FULL_GRID, BLOCK>>>(2000);
    CHECK(cudaDeviceSynchronize());
}
