/*
 * Stand-ins for the driver (libcuda.so.1), a little of the runtime (libcudart.so.13) and CUPTI
 * (libcupti.so.13), for testing the real shim without a GPU. Test programs are plain C. One for the
 * Sanitizer API (libsanitizer-fake.so) takes CUPTI's place where GAPSCOPE_SANITIZER names it.
 *
 * The first call loads CUDA_INJECTION64_PATH, as the driver does. Each runtime call makes its
 * driver call, and both reach CUPTI's subscriber with their real ids; the driver's has its real
 * parameters. The "GPU" runs each stream's work in order on the real clock. A copy moves its bytes
 * at once, inside the call.
 */
#ifndef GAPSCOPE_TESTS_FAKE_CUDA_H
#define GAPSCOPE_TESTS_FAKE_CUDA_H

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cupti.h>
#include <stdbool.h>
#include <stdint.h>

/* cudaLaunchKernel, and cuLaunchKernel alone, of a kernel that takes `ns`. `name` must last. */
cudaError_t fake_launch(const char *name, cudaStream_t stream, int64_t ns);
CUresult fake_driver_launch(const char *name, CUstream stream, int64_t ns);

/* What the Sanitizer API sees of an operation. Either pointer may be NULL. */
struct fake_touch {
    const void *read;
    void *written;
    size_t bytes;
};

struct CUfunc_st {
    const char *name;
    int64_t ns;
    struct fake_touch touch;
    size_t parameter_bytes; /* of its one parameter, or 0 */
    char *changed_unseen;   /* as through a tensor map; or NULL */
};

/* For calls that the fake lacks: FAKE_ENTER(&call, DRIVER, cuFoo, &params); fake_exit(&call, 0); */
struct fake_call {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId cbid;
    const char *name;
    const void *params;
    uint32_t correlation;
    uint64_t correlation_data;
};

#define FAKE_ENTER(call, api, name, params) \
    fake_enter(call, CUPTI_CB_DOMAIN_##api##_API, CUPTI_##api##_TRACE_CBID_##name, #name, params)
void fake_enter(struct fake_call *call, CUpti_CallbackDomain domain, CUpti_CallbackId cbid,
                const char *name, const void *params);
/* Returns `result`. */
int fake_exit(struct fake_call *call, int result);

/* Driver calls that the headers may be too old for. One has an id from the future. */
enum {
    FAKE_cuLaunchHostFunc_v2 = 831,
    FAKE_cuMemcpyWithAttributesAsync = 837,
    FAKE_cuGraphAddNode_v3 = 863,
    FAKE_cuFutureOrdering = 2000,
    FAKE_cuFutureGetValue,
};

/* Hands CUPTI's client a finished record of any kind, if that kind is enabled. */
void fake_activity(const void *record, size_t size);
/*
 * Whether the comma-separated list in FAKE_CUDA_FAULTS has this word. The driver knows no-gpu,
 * two-gpus, driver-12, out-of-memory, correlation-wraps, driver-thread (it starts one, as the real
 * driver does) and restless (that thread never sleeps). CUPTI knows other-subscriber,
 * cupti-too-new, cupti-too-old (no records of work), cupti-12.6, work-refused, flush-hangs, mps,
 * and dropped and untimed (each tenth kernel). The Sanitizer API knows patch-refused.
 */
bool fake_fault(const char *name);
/* Returns once the shim has flushed twice more, so that what came before is in the file. */
void fake_await_flush(void);
int64_t fake_now(void);
/* In libcupti: whether it has been started and not finalized. */
bool fake_cupti_is_in(void);

#endif
