// Usage: stream_races racy|fixed|ordered|unfollowed. Each case has a "line: NAME first" and a
// "line: NAME second" that race unless it is fixed. The ordered and unfollowed cases never race.
#include "check.cuh"

#include <atomic>
#include <cstring>
#include <cuda.h>
#include <vector>

constexpr int COUNT = 1 << 16, BYTES = COUNT * sizeof(int), BLOCKS = COUNT / 256, PITCH = 1024;
static bool is_fixed;

__global__ void fill(int *to, int value, int stride = 1)
{
    to[(blockIdx.x * 256 + threadIdx.x) * stride] = value;
}

__global__ void add(int *to, const int *from)
{
    to[blockIdx.x * 256 + threadIdx.x] += from[blockIdx.x * 256 + threadIdx.x];
}

__global__ void tally(int *bins)
{
    atomicAdd(&bins[threadIdx.x], 1);
}

struct table {
    int *rows[2];
};

__global__ void add_rows(const table *on_gpu)
{
    on_gpu->rows[0][threadIdx.x] += on_gpu->rows[1][threadIdx.x];
}

__global__ void set_flag(volatile int *flag)
{
    __threadfence_system();
    *flag = 1;
}

__global__ void await_flag(const volatile int *flag)
{
    while (!*flag)
        continue;
}

struct scene {
    cudaStream_t a, b;
    cudaEvent_t event;
    cudaGraph_t graph; // the last that was captured
    int *x, *y, *z, *host;

    scene()
    {
        for (cudaStream_t *stream : {&a, &b})
            CHECK(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
        for (int **array : {&x, &y, &z}) {
            CHECK(cudaMalloc(array, 2 * BYTES));
            CHECK(cudaMemset(*array, 0, 2 * BYTES));
        }
        CHECK(cudaMallocHost(&host, BYTES));
        memset(host, 0, BYTES);
        CHECK(cudaEventCreate(&event));
        CHECK(cudaDeviceSynchronize());
    }

    ~scene()
    {
        CHECK(cudaDeviceSynchronize());
        std::vector<int> values(COUNT);
        long sum = 0;
        for (int *array : {x, y, z}) {
            CHECK(cudaMemcpy(values.data(), array, BYTES, cudaMemcpyDeviceToHost));
            for (int value : values)
                sum += value;
            CHECK(cudaFree(array));
        }
        printf("%ld\n", sum);
        CHECK(cudaStreamDestroy(a));
        CHECK(cudaStreamDestroy(b));
    }

    void order(cudaStream_t first, cudaStream_t second)
    {
        CHECK(cudaEventRecord(event, first));
        CHECK(cudaStreamWaitEvent(second, event));
    }

    void fix()
    {
        if (is_fixed)
            order(a, b);
    }

    template <typename Work> cudaGraphExec_t capture(Work work)
    {
        cudaGraphExec_t runnable;
        CHECK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
        work();
        CHECK(cudaStreamEndCapture(a, &graph));
        CHECK(cudaGraphInstantiate(&runnable, graph, 0));
        return runnable;
    }

    template <typename Work> cudaGraphExec_t capture_branches(Work work)
    {
        return capture([&] {
            order(a, b);
            work();
            order(b, a);
        });
    }
};

static void racy_kernels()
{
    if (scene s; true) {
        fill<<<BLOCKS, 256, 0, s.a>>>(s.x, 1); // line: read_after_write first
        s.fix();
        add<<<BLOCKS, 256, 0, s.b>>>(s.y, s.x); // line: read_after_write second
    }
    if (scene s; true) {
        add<<<BLOCKS, 256, 0, s.a>>>(s.y, s.x); // line: write_after_read first
        s.fix();
        fill<<<BLOCKS, 256, 0, s.b>>>(s.x, 1); // line: write_after_read second
    }
    if (scene s; true) {
        fill<<<BLOCKS, 256, 0, s.a>>>(s.x, 1); // line: one_element first
        s.fix();
        fill<<<BLOCKS, 256, 0, s.b>>>(s.x + COUNT - 1, 2); // line: one_element second
    }
    if (scene s; true) {
        table rows = {{s.y, s.x}};
        CHECK(cudaMemcpyAsync(s.z + COUNT, &rows, sizeof rows, cudaMemcpyHostToDevice, s.b));
        fill<<<BLOCKS, 256, 0, s.a>>>(s.x, 1); // line: pointer_in_struct first
        s.fix();
        add_rows<<<1, 256, 0, s.b>>>((table *)(s.z + COUNT)); // line: pointer_in_struct second
    }
    if (scene s; true) {
        tally<<<BLOCKS, 256, 0, s.a>>>(s.x); // line: atomic_and_plain first
        s.fix();
        add<<<1, 256, 0, s.b>>>(s.y, s.x); // line: atomic_and_plain second
    }
    if (scene s; true) {
        CHECK(cudaEventRecord(s.event, s.a));
        fill<<<BLOCKS, 256, 0, s.a>>>(s.x, 1); // line: early_event first
        CHECK(cudaStreamWaitEvent(s.b, s.event));
        s.fix();
        add<<<BLOCKS, 256, 0, s.b>>>(s.y, s.x); // line: early_event second
    }
    if (scene s; true) {
        fill<<<BLOCKS, 256>>>(s.x, 1);      // line: default_stream first
        CHECK(cudaEventRecord(s.event, 0)); // line: default_stream event
        if (is_fixed)
            CHECK(cudaStreamWaitEvent(s.b, s.event));
        add<<<BLOCKS, 256, 0, s.b>>>(s.y, s.x); // line: default_stream second
    }
}

static void racy_copies_and_graphs()
{
    constexpr cudaMemcpyKind ANY = cudaMemcpyDefault;
    if (scene s; true) {
        CHECK(cudaMemcpyAsync(s.x, s.host, BYTES, ANY, s.a)); // line: upload first
        s.fix();
        add<<<BLOCKS, 256, 0, s.b>>>(s.y, s.x); // line: upload second
    }
    if (scene s; true) {
        fill<<<BLOCKS, 256, 0, s.a>>>(s.x, 1); // line: download first
        s.fix();
        CHECK(cudaMemcpyAsync(s.host, s.x, BYTES, ANY, s.b)); // line: download second
    }
    if (scene s; true) {
        CHECK(cudaMemsetAsync(s.x, 1, BYTES, s.a)); // line: pitched first
        s.fix();
        CHECK(cudaMemcpy2DAsync(s.y, PITCH, s.x, PITCH, 64, 8, ANY, s.b)); // line: pitched second
    }
    if (scene s; true) {
        CHECK(cuMemsetD32Async((CUdeviceptr)s.x, 1, COUNT, s.a)); // line: wide_memset first
        s.fix();
        fill<<<1, 256, 0, s.b>>>(s.x + COUNT - 256, 2); // line: wide_memset second
    }
    if (scene s; true) {
        cudaGraphExec_t graph = s.capture([&] { fill<<<BLOCKS, 256, 0, s.a>>>(s.x, 1); });
        CHECK(cudaGraphLaunch(graph, s.a)); // line: graph_kernel first
        s.fix();
        add<<<BLOCKS, 256, 0, s.b>>>(s.y, s.x); // line: graph_kernel second
    }
    if (scene s; true) {
        cudaGraphExec_t graph = s.capture([&] { cudaMemcpyAsync(s.y, s.x, BYTES, ANY, s.a); });
        fill<<<BLOCKS, 256, 0, s.a>>>(s.x, 1); // line: graph_copy first
        s.fix();
        CHECK(cudaGraphLaunch(graph, s.b)); // line: graph_copy second
    }
}

static void racy_branches()
{
    if (scene s; true) {
        cudaGraphExec_t graph = s.capture_branches([&] {
            fill<<<BLOCKS, 256, 0, s.a>>>(s.z, 1);
            fill<<<BLOCKS, 256, 0, s.a>>>(s.x, 1); // line: branches first
            s.fix();
            add<<<BLOCKS, 256, 0, s.b>>>(s.y, s.x); // line: branches second
        });
        for (int round = 0; round < 5; round++)
            CHECK(cudaGraphLaunch(graph, s.a));
    }
    if (scene s; true) {
        cudaGraphExec_t graph = s.capture_branches([&] {
            CHECK(cudaMemsetAsync(s.x, 1, BYTES, s.a)); // line: destroyed_graph first
            fill<<<BLOCKS, 256, 0, s.b>>>(s.z, 1);
            s.fix();
            add<<<BLOCKS, 256, 0, s.b>>>(s.y, s.x); // line: destroyed_graph second
        });
        CHECK(cudaGraphDestroy(s.graph));
        CHECK(cudaGraphLaunch(graph, s.a));
    }
    if (scene s; true) { // nothing but their order tells these branches apart
        cudaStream_t c;
        CHECK(cudaStreamCreateWithFlags(&c, cudaStreamNonBlocking));
        cudaGraphExec_t graph = s.capture_branches([&] {
            s.order(s.a, c);
            fill<<<BLOCKS, 256, 0, c>>>(s.z, 1);
            fill<<<BLOCKS, 256, 0, s.a>>>(s.y, 1); // line: twins first
            fill<<<BLOCKS, 256, 0, s.b>>>(s.x, 1);
            s.fix();
            fill<<<BLOCKS, 256, 0, s.b>>>(s.y, 2); // line: twins second
            fill<<<BLOCKS, 256, 0, c>>>(s.z, 2);
            fill<<<BLOCKS, 256, 0, s.a>>>(s.x + COUNT, 2);
            s.order(c, s.a);
        });
        CHECK(cudaGraphDestroy(s.graph));
        CHECK(cudaGraphLaunch(graph, s.a));
    }
    if (scene s; true) {
        cudaGraph_t g;
        cudaGraphNode_t one, two;
        cudaGraphExec_t graph;
        void *arguments[] = {&s.y, &s.x};
        cudaMemsetParams clear = {s.x, 0, 1, 4, COUNT, 1};
        cudaKernelNodeParams sum = {(void *)add, BLOCKS, 256, 0, arguments};
        CHECK(cudaGraphCreate(&g, 0));
        CHECK(cudaGraphAddMemsetNode(&one, g, nullptr, 0, &clear));   // line: built_graph first
        CHECK(cudaGraphAddKernelNode(&two, g, &one, is_fixed, &sum)); // line: built_graph second
        CHECK(cudaGraphInstantiate(&graph, g, 0));
        CHECK(cudaGraphLaunch(graph, s.a));
    }
}

// Each graph has a branch that nothing orders, and an order that a launch does not show plainly.
static void ordered_branches()
{
    for (bool is_destroyed : {false, true}) {
        scene s;
        s.capture([&] { fill<<<BLOCKS, 256, 0, s.a>>>(s.x, 1); });
        cudaGraph_t inner = s.graph;
        for (char kind : {'p', 'i', 'd'}) { // plain, with an inner graph, with a disabled node
            cudaGraph_t g;
            cudaGraphNode_t first, empty, middle, last, apart;
            cudaGraphExec_t graph;
            void *arguments[] = {&s.y, &s.x};
            cudaMemsetParams clear = {s.x, 0, 1, 4, COUNT, 1}, other = {s.z, 0, 1, 4, COUNT, 1};
            cudaKernelNodeParams sum = {(void *)add, BLOCKS, 256, 0, arguments};
            CHECK(cudaGraphCreate(&g, 0));
            CHECK(kind == 'i' ? cudaGraphAddChildGraphNode(&first, g, nullptr, 0, inner)
                              : cudaGraphAddMemsetNode(&first, g, nullptr, 0, &clear));
            CHECK(cudaGraphAddEmptyNode(&empty, g, &first, 1));
            CHECK(cudaGraphAddMemsetNode(&middle, g, &empty, 1, kind == 'd' ? &other : &clear));
            CHECK(cudaGraphAddKernelNode(&last, g, &middle, 1, &sum));
            CHECK(cudaGraphAddMemsetNode(&apart, g, nullptr, 0, &other));
            CHECK(cudaGraphInstantiate(&graph, g, 0));
            if (kind == 'd')
                CHECK(cudaGraphNodeSetEnabled(graph, middle, false));
            CHECK(is_destroyed ? cudaGraphDestroy(g) : cudaGraphDestroyNode(empty));
            for (int round = 0; round < 3; round++)
                CHECK(cudaGraphLaunch(graph, s.a));
        }
    }
}

static void no_conflict()
{
    if (scene s; true) {
        add<<<BLOCKS, 256, 0, s.a>>>(s.y, s.x);
        add<<<BLOCKS, 256, 0, s.b>>>(s.z, s.x);
    }
    if (scene s; true) {
        fill<<<1, 255, 0, s.a>>>(s.x, 1);
        fill<<<1, 255, 0, s.b>>>(s.x + 255, 2);
        fill<<<BLOCKS, 256, 0, s.a>>>(s.y, 1, 2);
        fill<<<BLOCKS, 256, 0, s.b>>>(s.y + 1, 2, 2);
    }
    if (scene s; true) {
        CHECK(cudaMemset2DAsync(s.x, PITCH, 1, 64, 8, s.a));
        CHECK(cudaMemcpy2DAsync(s.x + 16, PITCH, s.y, 64, 64, 8, cudaMemcpyDefault, s.b));
        CHECK(cuMemsetD32Async((CUdeviceptr)s.z, 1, 100, s.a));
        CHECK(cuMemsetD32Async((CUdeviceptr)(s.z + 100), 1, 100, s.b));
        CHECK(cuMemsetD2D32Async((CUdeviceptr)(s.x + COUNT), PITCH, 1, 16, 8, s.a));
        CHECK(cuMemsetD2D16Async((CUdeviceptr)(s.x + COUNT + 16), PITCH, 1, 480, 8, s.b));
        CHECK(cudaMemsetAsync(s.y + COUNT, 1, 4096, s.a));
        CHECK(cudaMemsetAsync(s.y + COUNT + 1024, 1, 4096, s.b));
    }
    if (scene s; true) {
        for (size_t half = 0; half < 2; half++) {
            cudaMemcpy3DParms copy = {.srcPtr = {s.y, PITCH, PITCH, 8},
                                      .dstPos = {64 * half, 0, 0},
                                      .dstPtr = {s.x, PITCH, PITCH, 8},
                                      .extent = {64, 4, 4},
                                      .kind = cudaMemcpyDefault};
            CHECK(cudaMemcpy3DAsync(&copy, half ? s.a : s.b));
        }
    }
    if (scene s; true) {
        tally<<<BLOCKS, 256, 0, s.a>>>(s.x);
        tally<<<BLOCKS, 256, 0, s.b>>>(s.x);
        fill<<<1, 2048, 0, s.a>>>(s.y, 1); // too many threads, so it does not run
        cudaGetLastError();
        fill<<<1, 256, 0, s.b>>>(s.y, 2);
    }
}

template <typename Route> static void ordered_by(Route route)
{
    scene s;
    fill<<<BLOCKS, 256, 0, s.a>>>(s.x, 1);
    route(s);
    add<<<BLOCKS, 256, 0, s.b>>>(s.y, s.x);
}

static void other_routes()
{
    ordered_by([](scene &s) {
        static std::atomic<bool> is_done;
        CHECK(cudaLaunchHostFunc(
            s.a, [](void *) { is_done = true; }, nullptr));
        while (!is_done)
            continue;
    });
    ordered_by([](scene &s) { CHECK(cudaStreamSynchronize(s.a)); });
    ordered_by([](scene &s) {
        int pageable;
        CHECK(cudaMemcpyAsync(&pageable, s.z, 4, cudaMemcpyDefault, s.a));
    });
    ordered_by([](scene &s) {
        CHECK(cudaEventRecord(s.event, s.a));
        while (cudaEventQuery(s.event) == cudaErrorNotReady)
            continue;
    });
    ordered_by([](scene &s) {
        s.order(s.a, cudaStreamLegacy);
        s.order(cudaStreamPerThread, s.b);
    });
    ordered_by([](scene &s) {
        CHECK(cuStreamWriteValue32(s.a, (CUdeviceptr)s.z, 1, 0));
        CHECK(cuStreamWaitValue32(s.b, (CUdeviceptr)s.z, 1, 0));
    });
    if (scene s; true) {
        cudaGraphExec_t graph = s.capture([&] {
            fill<<<BLOCKS, 256, 0, s.a>>>(s.x, 1);
            s.order(s.a, s.b);
            add<<<BLOCKS, 256, 0, s.b>>>(s.y, s.x);
            s.order(s.b, s.a);
        });
        CHECK(cudaGraphLaunch(graph, s.a));
        CHECK(cudaGraphLaunch(graph, s.b));
    }
    if (scene s; true) {
        for (int round = 0; round < 50; round++) {
            cudaStream_t stream = round % 2 ? s.a : s.b;
            int *block;
            CHECK(cudaMallocAsync(&block, BYTES, stream));
            fill<<<BLOCKS, 256, 0, stream>>>(block, round);
            CHECK(cudaFreeAsync(block, stream));
        }
    }
}

static void double_buffering()
{
    scene s;
    cudaEvent_t filled[2], used[2];
    for (cudaEvent_t *event : {filled, filled + 1, used, used + 1})
        CHECK(cudaEventCreate(event));
    for (int round = 0; round < 5000; round++) {
        int *buffer = round % 2 ? s.x : s.y;
        CHECK(cudaStreamWaitEvent(s.a, used[round % 2]));
        CHECK(cudaMemcpyAsync(buffer, s.host, BYTES, cudaMemcpyDefault, s.a));
        CHECK(cudaEventRecord(filled[round % 2], s.a));
        CHECK(cudaStreamWaitEvent(s.b, filled[round % 2]));
        add<<<BLOCKS, 256, 0, s.b>>>(s.z, buffer);
        CHECK(cudaEventRecord(used[round % 2], s.b));
    }
}

static void unfollowed_routes()
{
    ordered_by([](scene &s) {
        set_flag<<<1, 1, 0, s.a>>>(s.z);
        await_flag<<<1, 1, 0, s.b>>>(s.z);
    });
    ordered_by([](scene &s) { // the waiting kernel runs first
        await_flag<<<1, 1, 0, s.b>>>(s.z);
        set_flag<<<1, 1, 0, s.a>>>(s.z);
    });
    ordered_by([](scene &s) {
        set_flag<<<1, 1, 0, s.a>>>(s.host);
        while (!*(volatile int *)s.host)
            continue;
    });
}

int main(int, char **arguments)
{
    is_fixed = strcmp(arguments[1], "fixed") == 0;
    if (is_fixed || strcmp(arguments[1], "racy") == 0) {
        racy_kernels();
        racy_copies_and_graphs();
        racy_branches();
    } else if (strcmp(arguments[1], "ordered") == 0) {
        no_conflict();
        other_routes();
        ordered_branches();
        double_buffering();
    } else {
        unfollowed_routes();
    }
}
