/* What the programs for --check-sync share. They are C for the fake, and CUDA C for a GPU. */
#ifndef GAPSCOPE_TESTS_SYNC_SCENARIO_H
#define GAPSCOPE_TESTS_SYNC_SCENARIO_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __CUDACC__
__global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;)
        continue;
}
#define keep_busy(stream) spin<<<1, 1, 0, stream>>>(4000000)
#else
#include "tests/fake/fake_cuda.h"
#define keep_busy(stream) fake_launch("spin", stream, 2000000)
#endif

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define CHECK(call) REQUIRE((call) == cudaSuccess)
#define DOWNLOAD(host, bytes, stream) \
    CHECK(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream))
#define UPLOAD(host, bytes, stream) \
    CHECK(cudaMemcpyAsync(scratch, host, bytes, cudaMemcpyHostToDevice, stream))

enum {
    PAGE = 4096,
    BYTES = 64 * PAGE,
    FILL = 7, /* each byte of `device` */
};

static char *device;
static char *scratch;
static char *host; /* pinned, and zero as a scenario begins */
static cudaStream_t stream;
static cudaStream_t other_stream; /* neither is ordered against the default stream */
static cudaEvent_t event;
static volatile char seen;

static inline void require(bool holds, const char *text, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s is false\n", line, text);
        exit(1);
    }
}

static inline void set_up(void)
{
    CHECK(cudaMalloc((void **)&device, BYTES));
    CHECK(cudaMalloc((void **)&scratch, BYTES));
    CHECK(cudaMallocHost((void **)&host, BYTES));
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&other_stream, cudaStreamNonBlocking));
    CHECK(cudaEventCreate(&event));
    memset(host, FILL, BYTES);
    CHECK(cudaMemcpy(device, host, BYTES, cudaMemcpyHostToDevice));
    keep_busy(stream); /* loading a kernel waits for the device */
    CHECK(cudaDeviceSynchronize());
    memset(host, 0, BYTES);
}

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(name) \
    {                  \
#name, name    \
    }

/* Runs the one that is named, or with NULL all. The table ends in a zero. */
static inline void run_scenarios(const struct scenario *scenario, const char *name)
{
    set_up();
    for (; scenario->name; scenario++) {
        if (name && strcmp(name, scenario->name) != 0)
            continue;
        scenario->run();
        CHECK(cudaDeviceSynchronize());
        if (!name)
            memset(host, 0, BYTES);
        puts(scenario->name);
    }
}

static inline void run_thread(void *(*body)(void *))
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, body, NULL) == 0);
    pthread_join(thread, NULL);
}

#endif
