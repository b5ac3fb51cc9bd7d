// 25 launches and 2 copies through the driver API alone.
#include <cstdio>
#include <cstdlib>
#include <cuda.h>

static const char ptx[] = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry increment(.param .u64 counter)
{
    .reg .b64 %address;
    ld.param.u64 %address, [counter];
    red.add.u32 [%address], 1;
    ret;
})";

static void check(CUresult status)
{
    if (status != CUDA_SUCCESS) {
        fprintf(stderr, "a driver call failed with status %d\n", (int)status);
        exit(99);
    }
}

int main()
{
    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUfunction increment;
    CUdeviceptr counter;
    unsigned count = 0;
    void *arguments[] = {&counter};
    check(cuInit(0));
    check(cuDeviceGet(&device, 0));
    check(cuDevicePrimaryCtxRetain(&context, device));
    check(cuCtxSetCurrent(context));
    check(cuModuleLoadData(&module, ptx));
    check(cuModuleGetFunction(&increment, module, "increment"));
    check(cuMemAlloc(&counter, sizeof count));
    check(cuMemcpyHtoD(counter, &count, sizeof count));
    for (int i = 0; i < 25; i++)
        check(cuLaunchKernel(increment, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    check(cuCtxSynchronize());
    check(cuMemcpyDtoH(&count, counter, sizeof count));
    printf("%u\n", count);
}
