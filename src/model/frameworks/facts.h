/* What the framework tables say about a trace. Analysis reads these facts, and never a name. */
#ifndef GAPSCOPE_MODEL_FRAMEWORKS_FACTS_H
#define GAPSCOPE_MODEL_FRAMEWORKS_FACTS_H

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

struct trace;

enum framework {
    FRAMEWORK_NONE,        /* a process with no framework is plain CUDA */
    FRAMEWORK_INTERPRETER, /* Python or Julia */
    FRAMEWORK_MPI,
    FRAMEWORK_NCCL,
    FRAMEWORK_CUDA_LIBRARIES,
    FRAMEWORK_CUDNN,
    FRAMEWORK_ROCM,
    FRAMEWORK_TRITON,
    FRAMEWORK_LIGHTNING,
    FRAMEWORK_TRANSFORMERS,
    /* Advice is given in the terms of one of these. */
    FRAMEWORK_NUMBA,
    FRAMEWORK_CUPY,
    FRAMEWORK_TENSORFLOW,
    FRAMEWORK_JAX,
    FRAMEWORK_PYTORCH,
    FRAMEWORK_COUNT,
    FIRST_ARRAY_FRAMEWORK = FRAMEWORK_NUMBA,
};

/* What a kernel, call, range or frame is, or does. One name can have several roles. */
enum name_role {
    ROLE_USER,        /* a traced Python function in the user's own code */
    ROLE_PLATFORM,    /* code that is never the user's */
    ROLE_OPERATOR,    /* an operator that eager PyTorch dispatches */
    ROLE_BOOKKEEPING, /* a profiler's range around everything, which locates nothing */
    ROLE_COLLECTIVE,
    ROLE_RESET, /* a call that destroys a context, and so waits for its work */
    ROLE_MESSAGE_PASSING,
    ROLE_PLUMBING,  /* a wrapper that only passes a call on */
    ROLE_TOP_LEVEL, /* the code of a Python file outside its functions */

    /* How the program runs its model. */
    ROLE_MODEL,    /* a module's forward pass, or the backward pass */
    ROLE_COMPILED, /* code that torch.compile made, or one run of an XLA program */
    ROLE_OPTIMIZER,
    ROLE_FUSED,      /* an optimizer that is fused already */
    ROLE_TRAINER,    /* the Trainer of Transformers */
    ROLE_GENERATION, /* and its generate() */
    ROLE_EVALUATION, /* by a trainer */

    /* What keeps the host from launching. */
    ROLE_GC,
    ROLE_GIL_WAIT,
    ROLE_IMPORT,
    ROLE_DATALOADER,
    ROLE_BATCH_MAKING, /* a loader without workers makes a batch */
    ROLE_BATCH_MOVE,   /* a trainer moves the batch that it has just fetched to the GPU */
    ROLE_LOADER_START, /* a loader starts or stops its workers */
    ROLE_COMPILE,
    ROLE_ATTENTION_PLAN, /* what is compiled is cuDNN's attention */
    ROLE_AUTOTUNE,
    ROLE_CHECKPOINT,
    ROLE_IO,
    ROLE_REQUEST_WAIT, /* where a server waits for work */
    ROLE_QUEUE_WAIT,   /* a thread waits for an item, which on a server is a request */
    ROLE_RESULT_WAIT,  /* a wait for the GPU that makes no CUDA call */

    /* Why a call waits for the GPU. */
    ROLE_TO_HOST,   /* .cpu(), .numpy(), .tolist(), .get() */
    ROLE_ITEM,      /* .item() */
    ROLE_TO_NUMBER, /* float(x), int(x) */
    ROLE_TRUTH,     /* if x */
    ROLE_PRINT,
    ROLE_INDEXING,
    ROLE_NONZERO,
    ROLE_SIZED_BY_DATA, /* any other operator whose result's size depends on the data */
    ROLE_FROM_DATA,     /* torch.tensor(x, device=...) */
    ROLE_SYNCHRONIZE,   /* the program's own explicit wait */
    ROLE_EMPTY_CACHE,
    ROLE_GRAD_SCALER,
    ROLE_LOGGER,
    ROLE_NAN_FILTER, /* the function in which the Trainer tests its loss */

    /* Kernels that a setting would remove. */
    ROLE_LAYOUT_CHANGE, /* a kernel that only transposes a convolution's operands */
    ROLE_FP32_PRODUCT,  /* a matrix product that leaves its GPU's tensor cores unused */
    ROLE_MANY_TENSORS,  /* a kernel that works on a list of tensors at once */
    ROLE_COUNT
};

typedef uint64_t role_set;
#define ROLE(name) ((role_set)1 << ROLE_##name)
_Static_assert(ROLE_COUNT <= 64, "roles are kept as a set");

/* Work that a library does as one piece, whatever it calls on the way. */
#define TASK_ROLES (ROLE(IMPORT) | ROLE(COMPILE) | ROLE(AUTOTUNE) | ROLE(CHECKPOINT))

struct fact {
    role_set roles;
    uint32_t framework;   /* enum framework: whose name it is */
    uint32_t name_length; /* without the numbers and shapes that a framework appends to a range */
};

/*
 * `via` is the library's frame that best says what the user's line was doing, and `focus` is the
 * frame that matters most: the user's, unless all the work is a library's. Each is a depth, or
 * NONE.
 */
struct stack_facts {
    role_set roles;     /* of all its frames */
    uint32_t framework; /* the innermost array framework, else any */
    uint32_t via;
    uint32_t focus;
    uint32_t aten; /* the depth of the outermost ATen operator, or NONE */
};

struct process_facts {
    role_set roles;     /* of its events and their stacks */
    uint32_t framework; /* the array framework that it uses most, else INTERPRETER or NONE */
    uint32_t seen;      /* a set of 1 << framework */
};

struct fact_tables {
    VEC(struct fact) of_shape;
    VEC(struct fact) of_frame;
    VEC(struct stack_facts) of_stack;
    VEC(struct process_facts) of_process;
};

/* What the system calls the processes of a DataLoader. */
extern const char pytorch_worker_name[];

void fact_tables_visit(struct fact_tables *tables, vec_visitor *visit, void *context);

/* Fills the facts of a trace that is otherwise built. */
void apply_frameworks(struct trace *trace);

#endif
