#include "capture/operators/pytorch.h"

#include "base/affix.h"
#include "base/arith.h"
#include "capture/core/feature.h"
#include "capture/operators/modules.h"
#include "capture/operators/record_function.h"
#include "capture/output/writer.h"
#include "capture/stacks/stacks.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    MAX_OPERATORS = 48, /* nested in one another */
    MAX_RANGES = 32,
    OPERATOR_NAME_BYTES = 128,
    RANGE_BYTES = 512,
    NODE_SLOTS = 1 << 17,
    MAX_NODES_OF_OPERATOR = 4096,
    MAX_IDLE_OPERATORS = 100000,
    MAX_UNSTUDIED_NODES = 5000, /* more than a backward pass that a look began in */
};

struct open_operator {
    const struct record_function *record;
    uint64_t first_node;        /* the thread's next backward node when it started */
    struct program_place place; /* of the Python code that called it */
    bool is_aten;               /* so it calls no Python, and those within it share its place */
    bool is_evaluation;         /* the autograd engine's work on one backward node */
    char name[OPERATOR_NAME_BYTES];
};

struct open_range {
    const struct record_function *record;
    int64_t start;
    enum stored_phase phase;
};

struct torch_thread {
    size_t operator_count;
    size_t range_count;
    bool has_run_backward;
    bool knows_cause;
    struct program_place cause; /* where its latest backward node was made */
    struct open_operator operators[MAX_OPERATORS];
    struct open_range ranges[MAX_RANGES];
};

static struct made_node {
    struct node_id id;
    struct program_place place;
} nodes[NODE_SLOTS];
static pthread_mutex_t nodes_lock = PTHREAD_MUTEX_INITIALIZER;

static _Atomic(enum torch_presence) presence;
static atomic_bool is_silent, missed_forward;
static atomic_uint idle_operators;
static pthread_key_t thread_key;
static void (*when_idle)(void);

static struct torch_thread *torch_thread(void)
{
    if (is_silent)
        return NULL;
    struct torch_thread *thread = pthread_getspecific(thread_key);
    if (!thread && (thread = calloc(1, sizeof *thread)))
        pthread_setspecific(thread_key, thread);
    return thread;
}

static void *start_range(void **context, const struct record_function *record)
{
    int saved_errno = errno;
    struct torch_thread *thread = torch_thread();
    if (thread && !record_function_is_async(record)) {
        /* Only ranges that ended on another thread fill the list. */
        thread->range_count %= MAX_RANGES;
        const char *name = record_function_name(record);
        thread->ranges[thread->range_count++] =
            (struct open_range){record, capture_now(),
                                starts_with(name, "Optimizer.")              ? STORED_OPTIMIZER
                                : starts_with(name, "enumerate(DataLoader)") ? STORED_DATA
                                                                             : STORED_NO_PHASE};
    }
    errno = saved_errno;
    *context = NULL;
    return context;
}

static void end_range(const struct record_function *record, void *context)
{
    (void)context;
    int saved_errno = errno;
    struct torch_thread *thread = torch_thread();
    for (size_t i = thread ? thread->range_count : 0; i-- > 0;) {
        struct open_range *range = &thread->ranges[i];
        if (range->record != record)
            continue;
        int64_t end = capture_now();
        if (capture_is_recording() || capture_was_recording(range->start, end)) {
            RECORD(description, RECORD_RANGE, RANGE_BYTES);
            put_uint(&description, capture_tid());
            put_text(&description, record_function_name(record));
            writer_emit_span(&description, range->start, end, 0);
        }
        if (range->phase == STORED_OPTIMIZER &&
            starts_with(record_function_name(record), "Optimizer.step"))
            capture_mark_step(MARK_OPTIMIZER);
        memmove(range, range + 1, (--thread->range_count - i) * sizeof *range);
        break;
    }
    errno = saved_errno;
}

static const struct open_operator *innermost_operator(const struct torch_thread *thread)
{
    return thread->operator_count ? &thread->operators[thread->operator_count - 1] : NULL;
}

static const struct open_operator *innermost_evaluation(const struct torch_thread *thread)
{
    for (size_t i = thread->operator_count; i-- > 0;)
        if (thread->operators[i].is_evaluation)
            return &thread->operators[i];
    return NULL;
}

static struct program_place place_here(const struct torch_thread *thread, bool may_name)
{
    const struct open_operator *parent = innermost_operator(thread);
    if (parent && parent->is_aten)
        return parent->place;
    struct program_place place = python_place(may_name);
    if (!place.stack && !thread->has_run_backward)
        place.stack = stacks_take();
    place.region = parent ? parent->place.region : 0;
    return place;
}

/* Backward work belongs to its cause, unless it calls modules again, as checkpointing does. */
static struct program_place place_to_charge(const struct torch_thread *thread,
                                            struct program_place own)
{
    const struct open_operator *evaluation = innermost_evaluation(thread);
    return evaluation && own.module == evaluation->place.module ? thread->cause : own;
}

static struct open_operator *push_operator(struct torch_thread *thread,
                                           const struct record_function *record)
{
    const char *name = record_function_name(record);
    /* These only say that the operator around them is being handled in Python. */
    if (thread->operator_count == MAX_OPERATORS || strcmp(name, "PythonDispatchMode") == 0 ||
        strcmp(name, "PythonSubclass") == 0 || record_function_is_async(record))
        return NULL;
    struct open_operator *open = &thread->operators[thread->operator_count];
    open->record = record;
    open->first_node = autograd_next_node().number;
    open->is_aten = starts_with(name, "aten::");
    open->is_evaluation = starts_with(name, "autograd::engine::evaluate_function");
    thread->has_run_backward |= open->is_evaluation;
    open->place = place_here(thread, true);
    if (starts_with(name, "Torch-Compiled Region"))
        open->place.region = define_name(name);
    *(char *)mempcpy(open->name, name, strnlen(name, sizeof open->name - 1)) = '\0';
    thread->operator_count++;
    return open;
}

static void *start_operator(void **context, const struct record_function *record)
{
    int saved_errno = errno;
    struct torch_thread *thread = torch_thread();
    const struct open_operator *open = thread ? push_operator(thread, record) : NULL;
    if (open && open->is_aten)
        record_function_study(record);
    if (open && ++idle_operators % MAX_IDLE_OPERATORS == 0)
        when_idle();
    errno = saved_errno;
    *context = NULL;
    return context;
}

static struct made_node *slot_of(struct node_id id)
{
    return &nodes[(id.number + id.thread * (NODE_SLOTS / 8 + 1)) % NODE_SLOTS];
}

static bool holds(const struct made_node *slot, struct node_id id)
{
    return slot->id.thread == id.thread && slot->id.number == id.number;
}

static void find_cause(struct torch_thread *thread, const struct record_function *record)
{
    static atomic_uint unstudied;
    struct node_id id;
    if (!record_function_node(record, &id)) {
        thread->cause = (struct program_place){0};
        thread->knows_cause = ++unstudied >= MAX_UNSTUDIED_NODES;
        if (unstudied == MAX_UNSTUDIED_NODES)
            capture_note("the backward nodes of this build of PyTorch are unknown to gapscope, so "
                         "backward work has no modules or lines");
        missed_forward = !thread->knows_cause;
        return;
    }
    /* The node that stores a parameter's gradient runs right after the one that computed it. */
    if (id.number == UINT64_MAX)
        return;
    pthread_mutex_lock(&nodes_lock);
    struct made_node node = *slot_of(id);
    pthread_mutex_unlock(&nodes_lock);
    thread->knows_cause = holds(&node, id);
    thread->cause = thread->knows_cause ? node.place : (struct program_place){0};
    missed_forward = !thread->knows_cause;
}

static void *start_node(void **context, const struct record_function *record)
{
    int saved_errno = errno;
    struct torch_thread *thread = torch_thread();
    if (thread && push_operator(thread, record))
        find_cause(thread, record);
    errno = saved_errno;
    *context = NULL;
    return context;
}

/* The innermost operator ends first, and so owns the nodes that it made. */
static void remember_nodes(const struct torch_thread *thread, const struct open_operator *open)
{
    struct node_id next = autograd_next_node(), id = {next.thread, open->first_node};
    if (next.number == id.number || next.number - id.number > MAX_NODES_OF_OPERATOR)
        return;
    struct program_place place = place_to_charge(thread, open->place);
    pthread_mutex_lock(&nodes_lock);
    for (; id.number < next.number; id.number++)
        if (!holds(slot_of(id), id))
            *slot_of(id) = (struct made_node){id, place};
    pthread_mutex_unlock(&nodes_lock);
}

static void end_operator(const struct record_function *record, void *context)
{
    (void)context;
    int saved_errno = errno;
    struct torch_thread *thread = torch_thread();
    for (size_t i = thread ? thread->operator_count : 0; i-- > 0;) {
        if (thread->operators[i].record == record) {
            remember_nodes(thread, &thread->operators[i]);
            thread->operator_count = i;
            break;
        }
    }
    errno = saved_errno;
}

/* Whether an operator that is running has made a backward node, as a loss outside the model does.
 */
static bool builds_backward_pass(const struct torch_thread *thread)
{
    return thread->operator_count && thread->operators[0].first_node != autograd_next_node().number;
}

static enum stored_phase phase_here(const struct torch_thread *thread, struct program_place own)
{
    enum stored_phase of_range = STORED_NO_PHASE;
    for (size_t i = 0; i < thread->range_count; i++)
        of_range = thread->ranges[i].phase ? thread->ranges[i].phase : of_range;
    if (innermost_evaluation(thread) || (thread->has_run_backward && !own.stack))
        return STORED_BACKWARD;
    /* An optimizer may be given the forward pass to call, so its range proves little. */
    if (of_range != STORED_DATA && (own.module || builds_backward_pass(thread)))
        return STORED_FORWARD;
    return of_range ? of_range : own.region ? STORED_FORWARD : STORED_OTHER_PHASE;
}

bool pytorch_origin(struct stored_origin *origin)
{
    struct torch_thread *thread = torch_thread();
    if (!thread)
        return false;
    idle_operators = 0;
    const struct open_operator *open = innermost_operator(thread);
    struct program_place own = place_here(thread, false);
    origin->phase = phase_here(thread, own);
    origin->place = place_to_charge(thread, own);
    origin->operator_name = open ? define_name(open->name) : 0;
    return !innermost_evaluation(thread) || thread->knows_cause;
}

bool pytorch_missed_forward(void)
{
    return missed_forward;
}

bool pytorch_attach(void (*idle)(void))
{
    if (presence != TORCH_ABSENT)
        return presence == TORCH_READY;
    enum torch_presence found = record_function_find();
    if (found == TORCH_READY && pthread_key_create(&thread_key, free) != 0)
        found = TORCH_UNFIT;
    if (found == TORCH_READY) {
        when_idle = idle;
        modules_start();
    } else if (found == TORCH_UNFIT) {
        capture_note("the operator callback of this build of PyTorch is unknown to gapscope, so "
                     "kernels have their lines, but no phases, modules or operators");
    }
    presence = found;
    return found == TORCH_READY;
}

void pytorch_hear_ranges(bool on)
{
    static const struct torch_listener ranges = {start_range, end_range, SCOPE_USER_RANGES};
    static uint64_t handle;
    static bool is_on;
    if (presence != TORCH_READY)
        return;
    if (on && !is_on)
        handle = record_function_add(&ranges);
    else if (!on && is_on)
        record_function_remove(handle);
    is_on = on;
}

void pytorch_hear_operators(bool on)
{
    static const struct torch_listener listeners[] = {
        {start_operator, end_operator, SCOPE_OPERATORS},
        {start_node, end_operator, SCOPE_BACKWARD_NODES},
    };
    static uint64_t handles[COUNT_OF(listeners)];
    if (on) {
        idle_operators = 0;
        missed_forward = false;
        modules_forget();
    }
    for (size_t i = 0; i < COUNT_OF(listeners); i++) {
        if (on)
            handles[i] = record_function_add(&listeners[i]);
        else
            record_function_remove(handles[i]);
    }
}

void pytorch_fall_silent(void)
{
    is_silent = true;
}
