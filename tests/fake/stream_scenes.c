/*
 * Usage: stream_scenes SCENE [fixed]. Each scene has one race between streams, which "fixed" orders
 * in a way of its own. "Threads" has none.
 */
#include "tests/fake/fake_cuda.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 4096, KERNEL_NS = 200000, WORKERS = 4, ROUNDS = 50 };

static bool is_fixed;
static cudaStream_t first, second;
static char *buffer, *pinned;

static void launch(const char *name, cudaStream_t stream, struct fake_touch touch)
{
    struct CUfunc_st kernel = {name, KERNEL_NS, .touch = touch};
    cuLaunchKernel(&kernel, 1, 1, 1, 32, 1, 1, 0, stream, NULL, NULL);
}

#define FILL(stream, start) launch("fill", stream, (struct fake_touch){NULL, start, BYTES})
#define SUM(stream, start) launch("sum", stream, (struct fake_touch){start, NULL, BYTES})

static void wait_if_fixed(void)
{
    cudaEvent_t done;
    cudaEventCreate(&done);
    cudaEventRecord(done, first);
    if (is_fixed)
        cudaStreamWaitEvent(second, done, 0);
}

static void kernels(void)
{
    FILL(first, buffer);
    wait_if_fixed();
    SUM(second, buffer);
}

static void upload(void)
{
    cudaMemcpyAsync(buffer, pinned, BYTES, cudaMemcpyHostToDevice, first);
    if (is_fixed)
        cudaStreamSynchronize(first);
    SUM(second, buffer);
}

static void clearing(void)
{
    SUM(first, buffer);
    if (is_fixed)
        cudaDeviceSynchronize();
    cudaMemsetAsync(buffer, 0, BYTES, second);
}

static void neighbours(void)
{
    FILL(first, buffer);
    FILL(second, buffer + BYTES - (is_fixed ? 0 : 16));
}

static void default_stream(void)
{
    if (is_fixed)
        cudaStreamCreate(&first); /* a blocking one */
    FILL(first, buffer);
    cudaMemcpy(pinned, buffer, BYTES, cudaMemcpyDeviceToHost);
}

static void post(void *semaphore)
{
    sem_post(semaphore);
}

static void host_function(void)
{
    static sem_t reached;
    sem_init(&reached, 0, 0);
    if (is_fixed)
        FILL(first, buffer);
    cudaLaunchHostFunc(first, post, &reached);
    sem_wait(&reached);
    if (!is_fixed)
        FILL(first, buffer);
    SUM(second, buffer);
}

static void graph(void)
{
    cudaGraph_t captured;
    cudaGraphExec_t runnable;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    cudaMemsetAsync(buffer + BYTES, 0, BYTES, first);
    FILL(first, buffer);
    cudaStreamEndCapture(first, &captured);
    cudaGraphInstantiate(&runnable, captured, 0);
    cudaGraphLaunch(runnable, first);
    wait_if_fixed();
    SUM(second, buffer);
}

static void order(cudaStream_t earlier, cudaStream_t later)
{
    cudaEvent_t reached;
    cudaEventCreate(&reached);
    cudaEventRecord(reached, earlier);
    cudaStreamWaitEvent(later, reached, 0);
}

static void launch_branches(bool keeps_the_graph)
{
    cudaGraph_t captured;
    cudaGraphExec_t runnable;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    order(first, second);
    cudaMemsetAsync(buffer, 0, BYTES, first); /* line: branches first */
    FILL(second, buffer + BYTES);
    wait_if_fixed();
    FILL(first, buffer + (size_t)2 * BYTES);
    SUM(second, buffer);
    order(second, first);
    cudaStreamEndCapture(first, &captured);
    cudaGraphInstantiate(&runnable, captured, 0);
    if (!keeps_the_graph)
        cuGraphDestroy(captured);
    cudaGraphLaunch(runnable, first);
    cudaGraphLaunch(runnable, second);
}

static void branches(void)
{
    launch_branches(true);
}

static void copied_branches(void)
{
    launch_branches(false);
}

/* The product writes the buffer through a tensor map, which is in a struct or in a packed list. */
static void multiply(const char *name, bool is_packed)
{
    uint64_t words[32] = {0};
    size_t map = is_packed ? 14 : 8, size = sizeof words;
    words[map] = (uintptr_t)buffer;
    words[map + 1] = 0x310;
    struct CUfunc_st kernel = {name, KERNEL_NS, .parameter_bytes = size, .changed_unseen = buffer};
    void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, words, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                      CU_LAUNCH_PARAM_END};
    cuLaunchKernelEx(&(CUlaunchConfig){1, 1, 1, 32, 1, 1, .hStream = first}, &kernel,
                     is_packed ? NULL : (void *[]){words}, is_packed ? packed : NULL);
    wait_if_fixed();
    SUM(second, buffer);
}

static void packed_map(void)
{
    multiply("nvjet_product", true);
}

static void map_in_a_struct(void)
{
    multiply("cudnn_generated_product", false);
}

static void *work(void *part)
{
    cudaStream_t own;
    cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
    for (int round = 0; round < ROUNDS; round++) {
        FILL(own, part);
        SUM(first, buffer + (size_t)WORKERS * BYTES);
    }
    cudaStreamDestroy(own);
    return NULL;
}

static void threads(void)
{
    pthread_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work, buffer + i * BYTES);
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}

/* The child ends while the check still waits for the GPU. */
static void forking(void)
{
    kernels();
    if (fork() == 0)
        exit(0);
    wait(NULL);
}

int main(int argc, char **argv)
{
#define SCENE(name) \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(kernels),         SCENE(upload),        SCENE(clearing), SCENE(neighbours),
                  SCENE(default_stream),  SCENE(host_function), SCENE(graph),    SCENE(packed_map),
                  SCENE(map_in_a_struct), SCENE(threads),       SCENE(forking),  SCENE(branches),
                  SCENE(copied_branches)};
    is_fixed = argc > 2;
    cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaMalloc((void **)&buffer, (size_t)(WORKERS + 1) * BYTES);
    cudaMallocHost((void **)&pinned, BYTES);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(scenes[i].name, argv[1]) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
