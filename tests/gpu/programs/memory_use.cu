// Allocates device memory in each way, in sizes that tell the ways apart, and migrates a little.
#include <cstring>
#include <cuda.h>

constexpr size_t MIB = 1 << 20;

__global__ void touch(char *bytes)
{
    bytes[blockIdx.x * blockDim.x + threadIdx.x]++;
}

// As PyTorch's expandable segments do.
static void map_and_release(size_t bytes)
{
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr address = 0;
    cuMemCreate(&handle, bytes, &properties, 0);
    cuMemAddressReserve(&address, bytes, 0, 0, 0);
    cuMemMap(address, bytes, 0, handle, 0);
    cuMemUnmap(address, bytes);
    cuMemRelease(handle);
    cuMemAddressFree(address, bytes);
}

static bool migrate(size_t bytes)
{
    char *managed = nullptr;
    if (cudaMallocManaged(&managed, bytes) != cudaSuccess)
        return false;
    memset(managed, 1, bytes);
    touch<<<bytes / 256, 256>>>(managed);
    cudaDeviceSynchronize();
    bool right = memchr(managed, 1, bytes) == nullptr;
    cudaFree(managed);
    return right;
}

int main()
{
    char *plain = nullptr;
    char *pooled = nullptr;
    char *pinned = nullptr;
    cudaMalloc(&plain, 64 * MIB);
    cudaMallocHost(&pinned, 8 * MIB);
    cudaMallocAsync(&pooled, 16 * MIB, nullptr);
    touch<<<1, 256>>>(pooled);
    cudaFreeAsync(pooled, nullptr);
    cudaDeviceSynchronize();
    map_and_release(32 * MIB);
    bool right = migrate(4 * MIB);

    cudaDeviceReset(); // frees `plain`
    cudaMalloc(&plain, 2 * MIB);
    touch<<<1, 256>>>(plain);
    cudaFree(plain);
    return !right || cudaGetLastError() != cudaSuccess;
}
