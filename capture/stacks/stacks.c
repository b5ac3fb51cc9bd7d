/* Joins stacks, CPU clocks and the sampler to the recorder. */
#include "capture/stacks/stacks.h"

#include "capture/core/feature.h"
#include "capture/output/writer.h"
#include "capture/python/thread_names.h"
#include "capture/stacks/cpu_clock.h"
#include "capture/stacks/definitions.h"
#include "capture/stacks/policy.h"
#include "capture/stacks/sampler.h"
#include "capture/stacks/snapshot.h"
#include "format/core_records.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/prctl.h>

enum {
    SLOW_STACK_NS = 10000,
    REHEARSALS = 256,
};

struct thread_state {
    bool known;
    bool is_main;
    bool runs_backward; /* PyTorch's autograd thread */
    unsigned rehearsals;
    struct address_range stack;
    struct stack_policy policy;
    struct cpu_clock clock;
    struct sampled_thread *sampled;
};

static __thread struct thread_state this_thread;

static _Atomic uintptr_t main_python_state;
static _Atomic pthread_t main_handle;

static struct address_range find_own_stack(void)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    return (struct address_range){(uintptr_t)low, (uintptr_t)low + size};
}

static struct thread_state *get_thread(void)
{
    struct thread_state *thread = &this_thread;
    if (thread->known)
        return thread;
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    thread->known = true;
    thread->is_main = capture_tid() == (uint32_t)getpid();
    thread->runs_backward = strncmp(name, "pt_autograd", strlen("pt_autograd")) == 0;
    thread->stack = find_own_stack();
    thread->sampled = sampler_add_this_thread();
    python_name_thread(
        &(struct python_thread){.state = python_thread_state(), .owner = pthread_self()},
        capture_tid());
    return thread;
}

static struct stack_memory own_stack_from(const struct thread_state *thread, uintptr_t sp)
{
    return range_holds(thread->stack, sp)
               ? (struct stack_memory){(const void *)sp, sp, thread->stack.high, false}
               : snapshot_copy_stack(sp); /* a coroutine's */
}

uint32_t stacks_take(void)
{
    int saved_errno = errno;
    struct thread_state *thread = get_thread();
    /* The main thread frees the other threads' frames when Python shuts down, but not its own. */
    struct snapshot snapshot = {
        .registers = registers_here(),
        .python = {python_thread_state(), pthread_self(), .trusted = thread->is_main},
    };
    if (thread->is_main) {
        main_handle = snapshot.python.owner;
        main_python_state = snapshot.python.state;
    } else if (thread->runs_backward) {
        snapshot.helped = (struct python_thread){main_python_state, main_handle, false, true};
    }

    uint32_t stack = 0;
    if (definitions_lock()) {
        snapshot.memory = own_stack_from(thread, snapshot.registers.sp);
        stack = snapshot_define(&snapshot);
        stack = definitions_publish() ? stack : 0;
        definitions_unlock();
    }
    errno = saved_errno;
    return stack;
}

uint32_t stacks_take_interrupted(const ucontext_t *context)
{
    int saved_errno = errno;
    uint32_t stack = 0;
    if (definitions_lock()) {
        struct registers registers = registers_of_context(context);
        stack = snapshot_define(&(struct snapshot){
            .registers = registers,
            .memory = snapshot_copy_stack(registers.sp),
            .python = {python_thread_state(), pthread_self()},
        });
        definitions_unlock();
    }
    errno = saved_errno;
    return stack;
}

void stacks_publish(void)
{
    if (definitions_lock()) {
        definitions_publish();
        definitions_unlock();
    }
}

static bool has_sampler(void)
{
    return capture_options.stacks != AMOUNT_NONE || capture_options.sample;
}

static bool start(void)
{
    definitions_start();
    cpu_clock_start();
    const char *note = python_find();
    if (note && has_sampler())
        capture_note("%s", note);
    if (has_sampler())
        sampler_prepare();
    return true;
}

static void begin(void)
{
    if (has_sampler())
        sampler_start();
    if (capture_options.mode != MODE_DORMANT)
        get_thread(); /* so that it is sampled before its first recorded call */
}

static bool copies_within_device(const struct call *call)
{
    const struct call_type *type = call->type;
    if (type->domain == CUPTI_CB_DOMAIN_DRIVER_API)
        return strstr(type->name, "DtoD") != NULL;
    /* Both have the same parameters. */
    const cudaMemcpyAsync_v3020_params *copy = call->params;
    return (type->cbid == CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020 ||
            type->cbid == CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_ptsz_v7000) &&
           copy && copy->kind == cudaMemcpyDeviceToDevice;
}

/* Frameworks make many copies within a device, and those wait no more than a launch does. */
static enum call_class class_for_policy(const struct call *call)
{
    enum call_class class = call->type->class;
    return class == CALL_COPY && copies_within_device(call) ? CALL_LAUNCH : class;
}

/* So that idle time that a slow stack caused is not laid to the program. */
static void own_up_to(uint32_t tid, int64_t from, int64_t to)
{
    RECORD(description, RECORD_OVERHEAD, 8 * VARINT_MAX_BYTES);
    put_uint(&description, tid);
    put_uint(&description, STORED_OVERHEAD_PROFILER);
    put_text(&description, "taking a stack");
    writer_emit_span(&description, from, to, 0);
}

static void give_stack(struct thread_state *thread, struct call *call, int64_t from)
{
    call->stack = stacks_take();
    int64_t to = capture_now();
    policy_charge(&thread->policy, call->stack, from, to);
    if (to - from >= SLOW_STACK_NS)
        own_up_to(call->tid, from, to);
}

ON_EACH_LAUNCH void stacks_end_pause(const struct call *call)
{
    struct thread_state *thread = get_thread();
    if (thread->sampled)
        sampler_call_enter(thread->sampled, call->start);
    cpu_clock_call_enter(&thread->clock, call);
}

ON_EACH_LAUNCH void stacks_begin_pause(const struct call *call)
{
    struct thread_state *thread = get_thread();
    cpu_clock_call_exit(&thread->clock, call);
    if (thread->sampled)
        sampler_call_exit(thread->sampled, call->end);
}

static void call_enter(struct call *call)
{
    if (call->depth > 0 || !call->recorded)
        return;
    stacks_end_pause(call);
    struct thread_state *thread = &this_thread;
    if (capture_options.stacks == AMOUNT_AUTO &&
        policy_wants_stack_on_entry(&thread->policy, class_for_policy(call), call->start))
        give_stack(thread, call, call->start);
}

/* The first stacks read unwind tables from disk: better before a --range or --delay ends. */
static void rehearse(const struct call *call)
{
    if (capture_options.stacks != AMOUNT_NONE && call->type->class == CALL_LAUNCH &&
        this_thread.rehearsals < REHEARSALS) {
        this_thread.rehearsals++;
        stacks_take();
    }
}

static void call_exit(struct call *call)
{
    if (call->depth > 0)
        return;
    if (!call->recorded) {
        get_thread(); /* so that it is sampled from the moment that recording begins */
        rehearse(call);
        return;
    }
    struct thread_state *thread = get_thread();
    bool wanted = capture_options.stacks == AMOUNT_ALL ||
                  (capture_options.stacks == AMOUNT_AUTO &&
                   policy_wants_stack_on_exit(&thread->policy, class_for_policy(call), call->start,
                                              call->end));
    if (wanted && !call->stack)
        give_stack(thread, call, call->end);
    stacks_begin_pause(call);
}

static void stop(void)
{
    sampler_stop();
    stacks_publish();
}

const struct feature stacks_feature = {
    .start = start,
    .begin = begin,
    .standstill = sampler_take_census,
    .call_enter = call_enter,
    .call_exit = call_exit,
    .tick = stacks_publish,
    .stop = stop,
};
