/* A double-buffered pipeline: copies on two streams, joined to the kernels by events. */
#include "fault.cuh"

static void run(bool)
{
    const size_t size = 16 << 20;
    cudaStream_t upload = new_stream();
    cudaStream_t work = new_stream();
    cudaStream_t download = new_stream();
    struct {
        char *host;
        char *device;
        cudaEvent_t uploaded, computed, downloaded;
    } slots[2];
    for (auto &slot : slots) {
        slot.host = host_buffer(size, true);
        slot.device = device_buffer(size);
        for (cudaEvent_t *event : {&slot.uploaded, &slot.computed, &slot.downloaded})
            CHECK(cudaEventCreateWithFlags(event, cudaEventDisableTiming));
    }
    for (int step = 0; step < 40; step++) {
        auto &slot = slots[step % 2];
        CHECK(cudaEventSynchronize(slot.downloaded));
        host_work(300);
        CHECK(cudaMemcpyAsync(slot.device, slot.host, size, cudaMemcpyHostToDevice, upload));
        CHECK(cudaEventRecord(slot.uploaded, upload));
        CHECK(cudaStreamWaitEvent(work, slot.uploaded));
        compute<<<FULL_GRID, BLOCK, 0, work>>>(2500);
        CHECK(cudaEventRecord(slot.computed, work));
        CHECK(cudaStreamWaitEvent(download, slot.computed));
        CHECK(cudaMemcpyAsync(slot.host, slot.device, size, cudaMemcpyDeviceToHost, download));
        CHECK(cudaEventRecord(slot.downloaded, download));
    }
    CHECK(cudaDeviceSynchronize());
}
