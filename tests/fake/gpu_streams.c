/* When work runs. Its times are fixed as it is submitted, and waiting for it is sleeping. */
#include "gpu.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum {
    LAUNCH_LATENCY_NS = 6000,
    BACK_TO_BACK_NS = 1000,
    FIRST_STREAM_ID = 7,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int host_functions_queued, host_functions_returned;

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

CUstream gpu_add_stream(CUcontext context, unsigned flags, CUpti_ActivityStreamFlag reported)
{
    static uint32_t created;
    CUstream stream = malloc(sizeof *stream);
    pthread_mutex_lock(&lock);
    *stream = (struct CUstream_st){.next = context->streams,
                                   .context = context,
                                   .id = FIRST_STREAM_ID + created++,
                                   .flags = flags};
    context->streams = stream;
    pthread_mutex_unlock(&lock);
    CUpti_ActivityStream record = {.kind = CUPTI_ACTIVITY_KIND_STREAM,
                                   .contextId = context->id,
                                   .streamId = stream->id,
                                   .flag = reported};
    fake_activity(&record, sizeof record);
    return stream;
}

CUstream gpu_stream(CUstream stream)
{
    static _Thread_local CUstream own;
    if (!stream || stream == CU_STREAM_LEGACY)
        return gpu_context()->legacy;
    if (stream != CU_STREAM_PER_THREAD)
        return stream;
    if (!own || own->context != gpu_context())
        own = gpu_add_stream(gpu_context(), 0, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT);
    return own;
}

/* The legacy stream and the blocking streams wait for each other. */
static int64_t end_of(const struct CUstream_st *stream)
{
    CUstream legacy = stream->context->legacy;
    if (stream != legacy)
        return later(stream->busy_until, stream->flags ? 0 : legacy->busy_until);
    int64_t end = 0;
    for (CUstream other = stream->context->streams; other; other = other->next)
        end = later(end, other->flags ? 0 : other->busy_until);
    return end;
}

int64_t gpu_stream_end(CUstream stream)
{
    stream = gpu_stream(stream);
    pthread_mutex_lock(&lock);
    int64_t end = end_of(stream);
    pthread_mutex_unlock(&lock);
    return end;
}

int64_t gpu_context_end(void)
{
    CUcontext context = gpu_context();
    int64_t end = 0;
    pthread_mutex_lock(&lock);
    for (CUstream stream = context->streams; stream; stream = stream->next)
        end = later(end, stream->busy_until);
    pthread_mutex_unlock(&lock);
    return end;
}

void gpu_hold(CUstream stream, int64_t until)
{
    stream = gpu_stream(stream);
    pthread_mutex_lock(&lock);
    stream->busy_until = later(stream->busy_until, until);
    pthread_mutex_unlock(&lock);
}

#define REPORT(record, graph)                                                           \
    do {                                                                                \
        (record).start = (uint64_t)start;                                               \
        (record).end = (uint64_t)(start + work->ns);                                    \
        (record).deviceId = stream->context->device;                                    \
        (record).contextId = stream->context->id;                                       \
        (record).streamId = stream->id;                                                 \
        (record).correlationId = gpu_correlation();                                     \
        (record).graphId = (graph);                                                     \
        gpu_tracer->add(&(record), sizeof(record), offsetof(__typeof__(record), start), \
                        start + work->ns);                                              \
    } while (0)

static void report(CUstream stream, struct work *work, int64_t start, uint32_t graph_id)
{
    if (work->any.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        REPORT(work->kernel, graph_id);
    else if (work->any.kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        REPORT(work->copy, graph_id);
    else if (work->any.kind == CUPTI_ACTIVITY_KIND_MEMSET)
        REPORT(work->memset, graph_id);
    else
        REPORT(work->graph, graph_id);
}

int64_t gpu_submit(CUstream stream, struct work work, uint32_t graph_id)
{
    stream = gpu_stream(stream);
    CUgraph graph = stream->capture;
    if (graph) {
        if (graph->count == GRAPH_NODES)
            abort();
        graph->nodes[graph->count] = (struct CUgraphNode_st){work, stream->leaves, graph->nodes};
        stream->leaves = UINT64_C(1) << graph->count++;
        return 0;
    }
    int64_t now = fake_now();
    pthread_mutex_lock(&lock);
    int64_t start = later(now + LAUNCH_LATENCY_NS, end_of(stream) + BACK_TO_BACK_NS);
    stream->busy_until = start + work.ns;
    pthread_mutex_unlock(&lock);

    if (work.any.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        work.kernel.queued = (uint64_t)now;
        work.kernel.submitted = graph_id ? 0 : (uint64_t)now + 1000;
    }
    if (gpu_tracer && gpu_tracer->wants(work.any.kind))
        report(stream, &work, start, graph_id);
    if (gpu_tracer && gpu_tracer->submitted)
        gpu_tracer->submitted(stream, &work);
    return start + work.ns;
}

static void sleep_until(int64_t time)
{
    struct timespec until = {time / 1000000000, time % 1000000000};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

struct host_function {
    int64_t time;
    CUhostFn function;
    void *argument;
    int turn;
};

/* As in the driver, they run one at a time and in order. */
static void *run_host_function(void *argument)
{
    struct host_function *host = argument;
    sleep_until(host->time);
    while (host_functions_returned != host->turn)
        sleep_until(fake_now() + 100000);
    host->function(host->argument);
    free(host);
    host_functions_returned++;
    return NULL;
}

void gpu_call_back(CUstream stream, CUhostFn function, void *argument)
{
    struct host_function *host = malloc(sizeof *host);
    *host =
        (struct host_function){gpu_stream_end(stream), function, argument, host_functions_queued++};
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_host_function, host) != 0)
        abort();
    pthread_detach(thread);
}

/* For simplicity, nothing counts as done while any host function is outstanding. */
bool gpu_reached(int64_t time)
{
    return fake_now() >= time && host_functions_returned == host_functions_queued;
}

void gpu_wait(int64_t time)
{
    while (!gpu_reached(time))
        sleep_until(later(
            time, host_functions_returned != host_functions_queued ? fake_now() + 100000 : 0));
}
