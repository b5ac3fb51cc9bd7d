/*
 * Racy programs and their fixed twins: sync_races racy|fixed [NAME].
 * The tests find the lines that a report must name by the comments "copy" and "race".
 */
#include "sync_scenario.h"

static bool fixed;

/* A twin must also see the right data. */
static void expect(char value)
{
    REQUIRE(!fixed || seen == value);
}

static void early_read(void)
{
    keep_busy(stream);
    DOWNLOAD(host, BYTES, stream); /* copy */
    if (fixed)
        CHECK(cudaStreamSynchronize(stream));
    seen = host[1000]; /* race */
    expect(FILL);
}

static void early_write(void)
{
    keep_busy(stream);
    DOWNLOAD(host, BYTES, stream); /* copy */
    keep_busy(stream);
    if (fixed)
        CHECK(cudaDeviceSynchronize());
    host[BYTES - 1] = 1; /* race */
}

static void early_refill(void)
{
    for (char batch = 0; batch < 4; batch++) {
        if (fixed)
            CHECK(cudaEventSynchronize(event));
        memset(host, batch, BYTES); /* race */
        keep_busy(stream);
        UPLOAD(host, BYTES, stream); /* copy */
        CHECK(cudaEventRecord(event, stream));
        seen = host[0]; /* reading a source is no race */
    }
}

static void wrong_stream(void)
{
    keep_busy(stream);
    DOWNLOAD(host, BYTES, stream); /* copy */
    if (fixed) {
        CHECK(cudaEventRecord(event, stream));
        CHECK(cudaStreamWaitEvent(other_stream, event, 0));
    }
    CHECK(cudaStreamSynchronize(other_stream));
    seen = host[0]; /* race */
    expect(FILL);
}

static void event_before_copy(void)
{
    keep_busy(stream);
    CHECK(cudaEventRecord(event, stream));
    DOWNLOAD(host, BYTES, stream); /* copy */
    if (fixed)
        CHECK(cudaEventRecord(event, stream));
    CHECK(cudaEventSynchronize(event));
    seen = host[0]; /* race */
    expect(FILL);
}

static void *two_threads_reader(void *unused)
{
    sigset_t all; /* as thread pools do */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    seen = host[0]; /* race */
    return unused;
}

static void two_threads(void)
{
    keep_busy(stream);
    DOWNLOAD(host, BYTES, stream); /* copy */
    if (fixed)
        CHECK(cudaStreamSynchronize(stream));
    run_thread(two_threads_reader);
    expect(FILL);
}

static void *per_thread_stream_copier(void *unused)
{
    DOWNLOAD(host, BYTES, cudaStreamPerThread); /* copy */
    if (fixed)
        CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    return unused;
}

static void per_thread_stream(void)
{
    run_thread(per_thread_stream_copier);
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    seen = host[0]; /* race */
    expect(FILL);
}

static void finished_in_time(void)
{
    DOWNLOAD(host, BYTES, stream); /* copy */
    usleep(20000);
    while (fixed && cudaStreamQuery(stream) == cudaErrorNotReady)
        continue;
    seen = host[0]; /* race */
    expect(FILL);
}

static void unrecorded_event(void)
{
    keep_busy(stream);
    DOWNLOAD(host, BYTES, stream); /* copy */
    if (fixed)
        CHECK(cudaEventRecord(event, stream));
    while (cudaEventQuery(event) == cudaErrorNotReady)
        continue;
    seen = host[0]; /* race */
    expect(FILL);
}

static void default_stream(void)
{
    cudaStream_t own;
    char byte;
    CHECK(cudaStreamCreateWithFlags(&own, fixed ? cudaStreamDefault : cudaStreamNonBlocking));
    keep_busy(own);
    DOWNLOAD(host, BYTES, own); /* copy */
    CHECK(cudaStreamDestroy(own));
    CHECK(cudaMemcpy(&byte, device, 1, cudaMemcpyDeviceToHost));
    seen = host[0]; /* race */
    expect(FILL);
}

static void device_copy_is_no_wait(void)
{
    char byte;
    keep_busy(0);
    DOWNLOAD(host, BYTES, 0); /* copy */
    CHECK(cudaMemcpy(scratch, device, 1, cudaMemcpyDeviceToDevice));
    if (fixed)
        DOWNLOAD(&byte, 1, 0); /* to pageable memory, so it blocks */
    seen = host[0];            /* race */
    expect(FILL);
}

static void registered_memory(void)
{
    char *block = (char *)malloc(BYTES);
    CHECK(cudaHostRegister(block, BYTES, 0));
    keep_busy(stream);
    DOWNLOAD(block, BYTES, stream); /* copy */
    if (fixed)
        CHECK(cudaHostUnregister(block));
    memcpy(host, block + PAGE, seen + 100); /* race */
    seen = host[0];
    expect(FILL);
    if (!fixed)
        CHECK(cudaHostUnregister(block));
    free(block);
}

static void among_neighbours(void)
{
    void *unused;
    CHECK(cudaMalloc(&unused, BYTES));
    keep_busy(stream);
    DOWNLOAD(host + 100, 8, stream); /* copy */
    for (int i = 0; i < 100; i++)
        ((volatile char *)host)[i] = ((volatile char *)host)[108 + i];
    if (fixed)
        CHECK(cudaFree(unused));
    seen = host[107]; /* race */
    expect(FILL);
}

static void pitched_rows(void)
{
    enum cudaMemcpyKind down = cudaMemcpyDeviceToHost;
    float elapsed;
    keep_busy(stream);
    CHECK(cudaMemcpy2DAsync(host, 512, device, 256, 256, 100, down, stream)); /* copy */
    CHECK(cudaEventRecord(event, stream));
    host[512 * 50 + 256] = 1;
    while (fixed && cudaEventElapsedTime(&elapsed, event, event) == cudaErrorNotReady)
        continue;
    seen = host[512 * 50 + 255]; /* race */
    expect(FILL);
}

static void written_to_file(void)
{
    FILE *file = tmpfile();
    keep_busy(stream);
    DOWNLOAD(host, BYTES, stream); /* copy */
    if (fixed)
        CHECK(cudaStreamSynchronize(stream));
    REQUIRE(fwrite(host, 1, BYTES, file) == BYTES); /* race */
    fclose(file);
}

static void refilled_from_file(void)
{
    FILE *zeros = fopen("/dev/zero", "rb");
    keep_busy(stream);
    UPLOAD(host, BYTES, stream); /* copy */
    if (fixed)
        CHECK(cudaStreamSynchronize(stream));
    REQUIRE(read(fileno(zeros), host, BYTES) == BYTES); /* race */
    fclose(zeros);
}

static void announce(void *flag)
{
    seen = host[BYTES / 2];
    __atomic_store_n((bool *)flag, true, __ATOMIC_RELEASE);
}

static void callback_before_copy(void)
{
    static bool announced;
    if (fixed)
        DOWNLOAD(host, BYTES, stream);
    CHECK(cudaLaunchHostFunc(stream, announce, &announced));
    while (!__atomic_load_n(&announced, __ATOMIC_ACQUIRE))
        continue;
    if (!fixed)
        DOWNLOAD(host, BYTES, stream); /* copy */
    seen = host[0];                    /* race */
    expect(FILL);
}

static const struct scenario scenarios[] = {
    SCENARIO(early_read),         SCENARIO(early_write),          SCENARIO(early_refill),
    SCENARIO(wrong_stream),       SCENARIO(event_before_copy),    SCENARIO(two_threads),
    SCENARIO(per_thread_stream),  SCENARIO(finished_in_time),     SCENARIO(unrecorded_event),
    SCENARIO(default_stream),     SCENARIO(registered_memory),    SCENARIO(device_copy_is_no_wait),
    SCENARIO(among_neighbours),   SCENARIO(pitched_rows),         SCENARIO(written_to_file),
    SCENARIO(refilled_from_file), SCENARIO(callback_before_copy), {NULL, NULL},
};

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    fixed = strcmp(argv[1], "fixed") == 0;
    run_scenarios(scenarios, argv[2]);
    return 0;
}
