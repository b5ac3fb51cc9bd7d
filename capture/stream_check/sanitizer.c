#include "capture/stream_check/sanitizer.h"

#include "base/arith.h"
#include "capture/core/hooks.h"
#include "capture/core/threads.h"
#include "capture/output/identity.h"
#include "capture/stream_check/checker.h"
#include "capture/stream_check/graph_launches.h"
#include "capture/stream_check/submissions.h"
#include "cuda/python_packages.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define LIBRARY "libsanitizer-public.so"
#define SANITIZER_FUNCTIONS(X)        \
    X(sanitizerAddPatches)            \
    X(sanitizerEnableAllDomains)      \
    X(sanitizerPatchInstructions)     \
    X(sanitizerPatchModule)           \
    X(sanitizerSetLaunchCallbackData) \
    X(sanitizerSubscribe)

static struct {
    SANITIZER_FUNCTIONS(FUNCTION_MEMBER)
} api;

extern const unsigned char patches_fatbin[];

_Thread_local struct step *step_being_submitted;
static _Thread_local uint32_t depth, correlation;
static Sanitizer_SubscriberHandle subscriber;
static atomic_bool is_heard;

/* Its calls have CUPTI's numbers and parameters, but no correlation ids. */
static void on_call(Sanitizer_CallbackDomain its_domain, Sanitizer_CallbackId cbid,
                    const Sanitizer_CallbackData *call)
{
    static _Atomic uint32_t last_correlation;
    bool enters = call->callbackSite == SANITIZER_API_ENTER;
    if (enters && depth++ == 0)
        correlation = ++last_correlation;
    else if (!enters && depth > 0)
        depth--;
    CUpti_CallbackDomain domain = its_domain == SANITIZER_CB_DOMAIN_RUNTIME_API
                                      ? CUPTI_CB_DOMAIN_RUNTIME_API
                                      : CUPTI_CB_DOMAIN_DRIVER_API;
    const struct checked_context *context = lanes_context(call->context);
    call_table_learn(domain, cbid, call->functionName);
    api_calls_callback(domain, cbid,
                       &(CUpti_CallbackData){
                           .callbackSite = enters ? CUPTI_API_ENTER : CUPTI_API_EXIT,
                           .functionParams = call->functionParams,
                           .functionReturnValue = (void *)call->functionReturnValue,
                           .context = call->context,
                           .contextUid = context ? context->identity.id : 0,
                           .correlationId = correlation,
                       });
}

uint32_t sanitizer_correlation(void)
{
    return correlation;
}

static void patch(const Sanitizer_ResourceModuleData *loaded)
{
    enum { BULK_COPY_SHARED_TO_GLOBAL = 35 }; /* which older libraries lack */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool has_warned;
    struct checked_context *context = lanes_context(loaded->context);
    if (!context || loads_own_code)
        return;
    pthread_mutex_lock(&lock);
    loads_own_code = true;
    SanitizerResult result = context->has_patches
                                 ? SANITIZER_SUCCESS
                                 : api.sanitizerAddPatches(patches_fatbin, loaded->context);
    context->has_patches = result == SANITIZER_SUCCESS;
    if (result == SANITIZER_SUCCESS) {
        api.sanitizerPatchInstructions(SANITIZER_INSTRUCTION_MEMCPY_ASYNC, loaded->module,
                                       "gapscope_async_copy");
        api.sanitizerPatchInstructions((int)BULK_COPY_SHARED_TO_GLOBAL, loaded->module,
                                       "gapscope_bulk_store");
        result = api.sanitizerPatchInstructions(SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS,
                                                loaded->module, "gapscope_access");
    }
    if (result == SANITIZER_SUCCESS)
        result = api.sanitizerPatchModule(loaded->module);
    if (result != SANITIZER_SUCCESS && !has_warned)
        capture_warn("some kernels are not checked for races: the Sanitizer API could not patch "
                     "them (error %d). Use the " LIBRARY " of the toolkit that built gapscope",
                     result);
    has_warned |= result != SANITIZER_SUCCESS;
    loads_own_code = false;
    pthread_mutex_unlock(&lock);
}

static void on_resource(Sanitizer_CallbackId cbid, const void *data)
{
    const Sanitizer_ResourceContextData *context = data;
    struct checked_context *ending;
    if (cbid == SANITIZER_CBID_RESOURCE_MODULE_LOADED) {
        patch(data);
    } else if (cbid == SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_STARTING) {
        lanes_add_context(context->context, context->device);
    } else if (cbid == SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_FINISHED &&
               (ending = lanes_context(context->context))) {
        ending->is_gone = true;
        FEATURES_CALL(context_destroying, &ending->identity);
    }
}

/* A patched kernel that is given no table notes nothing. */
static void give_table(const Sanitizer_LaunchData *launch, struct step *step, bool tags_grids)
{
    CUdeviceptr table = step && !step->is_collective ? step->ticket.scratch : 0;
    table |= table && tags_grids ? TAGS_GRIDS : 0;
    if (api.sanitizerSetLaunchCallbackData(launch->hLaunch, launch->function, launch->hStream,
                                           (void *)table) != SANITIZER_SUCCESS &&
        step)
        step->footprint.is_partial = true;
}

static void on_launch(const Sanitizer_LaunchData *launch, struct step *step, bool tags_grids)
{
    if (step && step->runs_kernels)
        submission_add_kernel(step, launch);
    else if (!step && capture_is_recording())
        checker_note_unseen_launch();
    give_table(launch, step, tags_grids);
}

static void on_node(const Sanitizer_GraphNodeLaunchData *node, struct step *step)
{
    const Sanitizer_LaunchData *kernel =
        node->nodeType == CU_GRAPH_NODE_TYPE_KERNEL ? &node->launchData : NULL;
    struct checked_operation *apart = graphs_launch_node(node->node, kernel);
    if (kernel)
        on_launch(kernel, step, apart);
    if (step)
        submission_add_node(step, node, apart);
}

static void on_graph(Sanitizer_CallbackId cbid, const void *data, struct step *step)
{
    const Sanitizer_GraphExecData *instance = data;
    if (cbid == SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN)
        on_node(data, step);
    else if (cbid == SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED && !instance->isDeviceLaunch)
        graphs_note_instance(instance->graph, instance->graphExec);
    else if (cbid == SANITIZER_CBID_GRAPHS_GRAPHEXEC_DESTROYING)
        graphs_forget_instance(instance->graphExec);
}

static void on_work(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId cbid, const void *data)
{
    struct step *step = step_being_submitted;
    if (domain == SANITIZER_CB_DOMAIN_RESOURCE)
        on_resource(cbid, data);
    else if (domain == SANITIZER_CB_DOMAIN_LAUNCH && cbid == SANITIZER_CBID_LAUNCH_BEGIN)
        on_launch(data, step, false);
    else if (domain == SANITIZER_CB_DOMAIN_GRAPHS)
        on_graph(cbid, data, step);
    else if (domain == SANITIZER_CB_DOMAIN_MEMCPY && step && !step->runs_kernels)
        submission_add_copy(step, data);
    else if (domain == SANITIZER_CB_DOMAIN_MEMSET && step && !step->runs_kernels)
        submission_add_memset(step, data);
}

static void on_callback(void *unused, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId cbid,
                        const void *data)
{
    (void)unused;
    struct host_thread *thread = is_heard ? this_thread() : NULL;
    /* Our questions about a kernel may be what loads its module. */
    if (!thread || (thread->in_shim && domain != SANITIZER_CB_DOMAIN_RESOURCE))
        return;
    int saved_errno = errno;
    if (domain == SANITIZER_CB_DOMAIN_RUNTIME_API || domain == SANITIZER_CB_DOMAIN_DRIVER_API) {
        on_call(domain, cbid, data);
    } else {
        bool was_in_shim = thread->in_shim;
        thread->in_shim = true;
        on_work(domain, cbid, data);
        thread->in_shim = was_in_shim;
    }
    errno = saved_errno;
}

void sanitizer_listen(bool listens)
{
    is_heard = listens;
    if (listens)
        api.sanitizerEnableAllDomains(true, subscriber);
}

static void try_library(const char *root, const char *rest, struct cupti_attachment *found)
{
    char path[PATH_MAX];
    if (*found->path || snprintf(path, sizeof path, "%s%s", root, rest) >= PATH_MAX)
        return;
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    bool has_all = library;
#define LOOK_UP(name) has_all = has_all && (api.name = dlsym(library, #name));
    SANITIZER_FUNCTIONS(LOOK_UP)
    if (has_all && api.sanitizerSubscribe(&subscriber, on_callback, NULL) == SANITIZER_SUCCESS)
        memcpy(found->path, path, sizeof path);
    else if (library)
        snprintf(found->problem, sizeof found->problem,
                 "%s does not work with this driver, or another tool is attached. Set "
                 "GAPSCOPE_SANITIZER to the " LIBRARY " of the driver's CUDA version",
                 path);
}

static void try_packages(const char *folder, void *found)
{
    try_library(folder, "/nvidia/cu13/compute-sanitizer/" LIBRARY, found); /* from 13.4 on */
    try_library(folder, "/nvidia/cu13/lib/" LIBRARY, found);
    try_library(folder, "/nvidia/cuda_sanitizer_api/lib/" LIBRARY, found); /* CUDA 12 */
}

static void try_toolkit(const char *root, void *found)
{
    try_library(root, "/compute-sanitizer/" LIBRARY, found);
}

const char *sanitizer_attach(void)
{
    static struct cupti_attachment found = {.name = "Sanitizer API"};
    const char *chosen = getenv("GAPSCOPE_SANITIZER");
    snprintf(found.problem, sizeof found.problem,
             LIBRARY " was not found. Install it (with the CUDA toolkit's compute-sanitizer, or "
                     "pip's nvidia-cuda-sanitizer-api), or set GAPSCOPE_SANITIZER to its path");
    if (chosen && *chosen) {
        try_library(chosen, "", &found);
    } else {
        python_visit_package_folders(try_packages, &found);
        try_library("", LIBRARY, &found);
        cuda_visit_toolkits(try_toolkit, &found);
    }
    dlerror(); /* the misses are not the program's */
    if (!*found.path)
        return found.problem;
    identity_emit_tracer(&found);
    return NULL;
}
