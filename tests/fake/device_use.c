/* Hands CUPTI's client the allocation and migration records that a driver would. */
#include "fake_cuda.h"

#include <cuda_profiler_api.h>
#include <signal.h>
#include <string.h>

#define MIB (UINT64_C(1) << 20)
#define MEMORY(kind) CUPTI_ACTIVITY_MEMORY_KIND_##kind
#define COUNTER(kind) CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_##kind

#define DRIVER_CALL(name, ...)                    \
    do {                                          \
        struct fake_call call;                    \
        name##_params params = {__VA_ARGS__};     \
        FAKE_ENTER(&call, DRIVER, name, &params); \
        fake_exit(&call, CUDA_SUCCESS);           \
    } while (0)

static void change(CUpti_ActivityMemoryKind kind, int64_t mib, int64_t time)
{
    CUpti_ActivityMemory3 record = {
        .kind = CUPTI_ACTIVITY_KIND_MEMORY2,
        .memoryOperationType = mib > 0 ? CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION
                                       : CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE,
        .memoryKind = kind,
        .bytes = (uint64_t)(mib > 0 ? mib : -mib) * MIB,
        .timestamp = (uint64_t)time,
    };
    fake_activity(&record, sizeof record);
}

static void migrate(CUpti_ActivityUnifiedMemoryCounterKind kind, uint64_t value)
{
    uint64_t now = (uint64_t)fake_now();
    CUpti_ActivityUnifiedMemoryCounter2 record = {
        .kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
        .counterKind = kind,
        .value = value,
        .start = now,
        .end = kind == COUNTER(CPU_PAGE_FAULT_COUNT) ? 0 : now + 1000,
    };
    fake_activity(&record, sizeof record);
}

static void run_kernel(int64_t ns)
{
    fake_launch("work", NULL, ns);
    cudaDeviceSynchronize();
}

/* Two blocks side by side. One's handle is released at once, and one call unmaps both. */
static void map_two_blocks(void)
{
    const CUdeviceptr base = 1024 * MIB;
    CUmemAllocationProp properties = {.location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle handles[] = {1, 2};
    for (size_t i = 0; i < 2; i++) {
        DRIVER_CALL(cuMemCreate, &handles[i], 4 * MIB, &properties, 0);
        DRIVER_CALL(cuMemMap, base + i * 4 * MIB, 4 * MIB, 0, handles[i], 0);
    }
    DRIVER_CALL(cuMemRelease, handles[0]);
    change(MEMORY(ARRAY), 1, fake_now());
    DRIVER_CALL(cuMemUnmap, base, 8 * MIB);
    DRIVER_CALL(cuMemRelease, handles[1]);
}

static void allocate_in_every_way(void)
{
    int64_t earlier = fake_now();
    run_kernel(1000);
    change(MEMORY(DEVICE), -16, fake_now()); /* records come in any order */
    change(MEMORY(DEVICE), 16, earlier);
    change(MEMORY(PINNED), 100, fake_now());
    change(MEMORY(MANAGED), 100, fake_now());
    map_two_blocks();
    cudaDeviceReset();
    run_kernel(1000);
    change(MEMORY(DEVICE), 2, fake_now());
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    run_kernel(1000);
    change(MEMORY(DEVICE), 64, fake_now());
    if (strcmp(mode, "allocate") == 0)
        allocate_in_every_way();
    if (strcmp(mode, "window") == 0) {
        cudaProfilerStart();
        run_kernel(5000000);
        cudaProfilerStop();
    }
    for (int i = 0; i < 3 && strcmp(mode, "long") == 0; i++)
        fake_await_flush();
    if (strcmp(mode, "killed") == 0) {
        fake_await_flush();
        raise(SIGKILL);
    }

    migrate(COUNTER(GPU_PAGE_FAULT), 28);
    migrate(COUNTER(BYTES_TRANSFER_HTOD), 3 * MIB);
    migrate(COUNTER(CPU_PAGE_FAULT_COUNT), 0x7f0012345678);
    migrate(COUNTER(BYTES_TRANSFER_DTOH), MIB);
    migrate(COUNTER(THRASHING), MIB);
    fake_launch("short", NULL, 50000);
    run_kernel(150000000);
    return 0;
}
