/* Calls from known lines. The tests build it in several ways, and look for the `at:` marks. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

/* Declared here so that no CUDA header is needed. */
int cudaDeviceSynchronize(void);
int cudaMalloc(void **pointer, size_t size);
int cudaFree(void *pointer);
int cudaMemcpy(void *to, const void *from, size_t size, int kind);
int fake_launch(const char *name, void *stream, int64_t ns);
int plugin_entry(void);

#define OWN_FRAME __attribute__((noinline))

static volatile int results; /* keeps calls from becoming jumps */

static inline __attribute__((always_inline)) void finish_step(void)
{
    results += cudaDeviceSynchronize(); /* at: sync */
    results++;
}

static OWN_FRAME void solve(void)
{
    char host[64];
    void *device = NULL;
    results += cudaMalloc(&device, sizeof host); /* at: alloc */
    usleep(2000);
    results += fake_launch("first", NULL, 1000);         /* at: launch */
    finish_step();                                       /* at: inlined */
    results += cudaMemcpy(host, device, sizeof host, 2); /* at: copy */
    results += cudaFree(device);                         /* at: free */
}

static OWN_FRAME void launch_many(void)
{
    for (int i = 0; i < 2000; i++)
        results += fake_launch("small", NULL, 10); /* at: many */
}

/* The compiler describes such a frame with an expression. */
static OWN_FRAME void realign(int size)
{
    char aligned[64] __attribute__((aligned(64)));
    char varying[size];
    __asm__ volatile("" : : "r"(aligned), "r"(varying) : "memory");
    finish_step();
}

static OWN_FRAME void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        finish_step();
    results++;
}

static void *worker(void *unused)
{
    for (int i = 0; i < 10; i++)
        finish_step();
    return unused;
}

static void run_threads(void)
{
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
}

static void coroutine(void)
{
    finish_step();
}

static void run_coroutine(void)
{
    static char stack[1 << 20];
    static ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine, 0);
    swapcontext(&caller, &callee);
}

int plugin_entry(void)
{
    finish_step();
    return results;
}

/* Each is unloaded first, so that the next takes its address. */
static void run_plugins(char **paths)
{
    for (; *paths; paths++) {
        void *plugin = dlopen(*paths, RTLD_NOW);
        int (*entry)(void) = plugin ? dlsym(plugin, "plugin_entry") : NULL;
        if (!entry)
            abort();
        results += entry();
        dlclose(plugin);
    }
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "solve";
    if (strcmp(scene, "solve") == 0)
        solve(); /* at: main */
    if (strcmp(scene, "many") == 0)
        launch_many();
    if (strcmp(scene, "realign") == 0)
        realign(argc * 100);
    if (strcmp(scene, "recurse") == 0)
        recurse(5000);
    if (strcmp(scene, "threads") == 0)
        run_threads();
    if (strcmp(scene, "coroutine") == 0)
        run_coroutine();
    if (strcmp(scene, "plugins") == 0)
        run_plugins(argv + 2);
    return 0;
}
