/*
 * Usage: long_job SCENE [STEPS]. A job to attach to, or to watch. It prints "ready", and runs until
 * its input ends or it has done its steps. It answers each line of input with its state.
 */
#include "tests/fake/fake_cuda.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MILLISECOND INT64_C(1000000)
#define AN_HOUR (3600000 * MILLISECOND)

static const char *scene;
static atomic_long steps;
static atomic_bool is_ending, is_to_hang;
static cudaStream_t stream;
static cudaGraphExec_t graph;

static bool is(const char *name)
{
    return strcmp(scene, name) == 0;
}

static bool only_replays(void)
{
    return is("graph") || is("decode");
}

static void load_batch(int64_t ns)
{
    usleep((useconds_t)(ns / 1000)); /* line: load */
}

static void write_checkpoint(void)
{
    usleep(300000); /* line: checkpoint */
}

static void evaluate(void)
{
    for (int batch = 0; batch < 1000; batch++)
        fake_launch("score", stream, 300000); /* line: evaluate */
}

static void capture(void)
{
    cudaGraph_t captured;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < 10; i++) {
        fake_launch("node", stream, 100000);
        if (is("capturing"))
            usleep(30000);
    }
    cudaStreamEndCapture(stream, &captured);
    cudaGraphInstantiate(&graph, captured, 0);
}

static void launch_untapped(void)
{
    static CUresult (**on_heap)(const char *, CUstream, int64_t);
    if (!on_heap && (on_heap = malloc(sizeof *on_heap)))
        *on_heap = fake_driver_launch;
    if (on_heap)
        (*on_heap)("untapped", stream, 100000);
}

static void step(long number)
{
    bool is_slowed = is("slowdown") && number >= 1000;
    if ((is("slow_steps") && (number == 500 || number == 1300)) || (is("tuned") && number == 3500))
        write_checkpoint();
    if (is("evaluates") && number == 500)
        evaluate();
    if (!only_replays() && !is("ahead"))
        load_batch(MILLISECOND);
    if (only_replays() || is("capturing"))
        cudaGraphLaunch(graph, stream);
    else if (is("untapped"))
        launch_untapped();
    for (int layer = 0; layer < 4 && !only_replays() && !is("untapped"); layer++) {
        fake_launch("multiply", stream, is_slowed || is("ahead") ? 600000 : 50000);
        fake_launch("activate", stream, 20000);
    }
    if (is("decode"))
        fake_launch("sample", stream, 5000);
    if (is("slow_steps") && number == 900)
        fake_launch("rare", stream, 400 * MILLISECOND);
    if (is_to_hang)
        fake_launch("endless", stream, AN_HOUR);
    if (is("ahead") ? number % 150 == 149 : !is("untapped"))
        cudaStreamSynchronize(stream); /* line: sync */
    if (is("capturing"))
        capture();
}

/* A loop of its own, with slow rounds, as a compiler's trials are. */
static void tune(void)
{
    for (int round = 0; round < 800; round++) {
        usleep(round == 700 ? 300000 : round % 100 == 50 ? 20000 : 1000);
        fake_launch("candidate", stream, 10000);
        cudaDeviceSynchronize();
    }
}

static void *launch_beside(void *unused)
{
    cudaStream_t own;
    cudaEvent_t event;
    cudaStreamCreate(&own);
    cudaEventCreate(&event);
    while (!is_ending) {
        fake_launch("beside", own, 30000);
        cudaEventRecord(event, own);
        while (cudaEventQuery(event) == cudaErrorNotReady)
            usleep(200);
    }
    return unused;
}

/* Out of line, so that the address is read from the program's table each time. */
static __attribute__((noinline)) bool is_tapped(void)
{
    Dl_info place;
    return dladdr((void *)cuLaunchKernel, &place) && !strstr(place.dli_fname, "libcuda");
}

static void *answer(void *unused)
{
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        void *cupti = dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD);
        bool (*is_in)(void) = cupti ? dlsym(cupti, "fake_cupti_is_in") : NULL;
        is_to_hang |= strcmp(line, "hang\n") == 0;
        bool is_traced = strcmp(line, "taps\n") == 0 ? is_tapped() : is_in && is_in();
        printf("%ld %s\n", (long)steps, is_traced ? "traced" : "free");
        fflush(stdout);
    }
    is_ending = true;
    return unused;
}

/* Its children are the ranks, and it never starts CUDA itself. */
static void be_the_launcher(void)
{
    for (int rank = 0; rank < 2; rank++) {
        if (fork() == 0) {
            setenv("RANK", rank ? "1" : "0", 1);
            prctl(PR_SET_PDEATHSIG, 9);
            return;
        }
    }
    while (wait(NULL) > 0)
        continue;
    exit(0);
}

int main(int argc, char **argv)
{
    scene = argv[1];
    long wanted = argc > 2 ? strtol(argv[2], NULL, 10) : -1;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (is("ranks"))
        be_the_launcher();
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    if (only_replays() || is("capturing"))
        capture();
    pthread_t beside = 0, answerer;
    if (is("threads"))
        pthread_create(&beside, NULL, launch_beside, NULL);
    if (wanted < 0)
        pthread_create(&answerer, NULL, answer, NULL);
    if (is("forks") && fork() == 0)
        _exit(prctl(PR_SET_PDEATHSIG, 9) + pause());
    puts("ready");
    fflush(stdout);
    if (is("tuned"))
        tune();
    if (is("persistent"))
        fake_launch("persistent", NULL, AN_HOUR);
    if (is("restless"))
        for (;;)
            fake_launch("spin", stream, 100);
    while (is("idle") && !is_ending)
        poll(NULL, 0, 20); /* line: idle */
    for (; !is_ending && steps != wanted; steps++)
        step(steps);
    is_ending = true;
    if (is("threads"))
        pthread_join(beside, NULL);
    return 0;
}
