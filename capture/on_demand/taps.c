#include "capture/on_demand/taps.h"

#include "base/affix.h"
#include "base/arith.h"
#include "capture/on_demand/gate.h"
#include "capture/on_demand/pointers.h"

#include <dlfcn.h>
#include <stdatomic.h>

enum {
    MAX_TAPS = 512,
    KNOWN_FUNCTIONS = 1 << 12,
    LAUNCH_STREAM_PLACE = 8,
};

/* No function that we tap takes more than twelve words, a float or a large struct. */
#define PARAMETERS                                                                             \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, \
        uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l
typedef int driver_function(PARAMETERS);

static struct tap taps[MAX_TAPS];
static size_t tap_count;
static atomic_bool are_on, heard_work, was_bypassed;
static _Atomic(const struct tap_listener *) listener;
static _Thread_local bool is_in_tap;

static atomic_int open_captures, held_launches;
static atomic_bool has_older_capture; /* one that began before the taps were on */
static atomic_bool looks_for_captures;
static __typeof__(&cuStreamIsCapturing) is_capturing;
static _Atomic uint32_t context_epoch;

static int call_driver(const struct tap *tap, const uintptr_t *a)
{
    return ((driver_function *)tap->function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8],
                                              a[9], a[10], a[11]);
}

static void look_for_a_capture(const struct tap *tap, const uintptr_t *arguments)
{
    CUstream stream = (CUstream)arguments[tap->stream_place - 1];
    if (tap->stream_is_in_config)
        stream = ((const CUlaunchConfig *)stream)->hStream;
    if (!stream && tap->type.traits & CALL_IS_PER_THREAD_STREAM)
        stream = CU_STREAM_PER_THREAD;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (stream && !open_captures && is_capturing(stream, &status) == CUDA_SUCCESS && status)
        has_older_capture = true;
}

static void end_capture(void)
{
    int count = open_captures;
    while (count > 0 && !atomic_compare_exchange_weak(&open_captures, &count, count - 1))
        continue;
    if (count == 0)
        has_older_capture = false;
}

static void follow(const struct tap *tap, const uintptr_t *arguments, int result)
{
    if (class_submits(tap->type.class) && !atomic_load_explicit(&heard_work, memory_order_relaxed))
        heard_work = true;
    if (tap->stream_place && result == CUDA_SUCCESS && looks_for_captures)
        look_for_a_capture(tap, arguments);
    if (tap->type.traits & CALL_BEGINS_CAPTURE && result == CUDA_SUCCESS)
        open_captures++;
    if (tap->type.traits & CALL_ENDS_CAPTURE)
        end_capture();
    if (tap->ends_a_context)
        context_epoch++;
}

/* A held launch counts as work, or a long hold would pass for a standstill of the program's. */
static void wait_at_the_gate(bool only_waits, bool submits)
{
    held_launches += submits;
    gate_enter(only_waits);
    if (submits)
        heard_work = true;
    held_launches -= submits;
}

static ON_EACH_LAUNCH __attribute__((noinline)) int pass_on(const struct tap *tap,
                                                            const uintptr_t *arguments)
{
    if (!atomic_load_explicit(&are_on, memory_order_acquire) || is_in_tap)
        return call_driver(tap, arguments);
    enum call_class class = tap->type.class;
    bool only_waits =
        call_is_sync(class) || class == CALL_STREAM_QUERY || class == CALL_EVENT_QUERY;
    const struct tap_listener *hearer = atomic_load_explicit(&listener, memory_order_relaxed);
    struct tapped_call call = {tap, arguments, 0};
    if (!gate_try_to_enter(only_waits))
        wait_at_the_gate(only_waits, class_submits(class));
    is_in_tap = true;
    if (hearer)
        hearer->enter(&call);
    int result = call_driver(tap, arguments);
    follow(tap, arguments, result);
    if (hearer)
        hearer->exit(&call);
    is_in_tap = false;
    gate_leave(only_waits);
    return result;
}

/* Each tap needs an address of its own. They are numbered in octal. */
// clang-format off
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define SIXTY_FOUR(each, n) EIGHT(each, n##0) EIGHT(each, n##1) EIGHT(each, n##2) EIGHT(each, n##3) \
                            EIGHT(each, n##4) EIGHT(each, n##5) EIGHT(each, n##6) EIGHT(each, n##7)
#define ALL_TAPS(each) SIXTY_FOUR(each, 00) SIXTY_FOUR(each, 01) SIXTY_FOUR(each, 02) SIXTY_FOUR(each, 03) \
                       SIXTY_FOUR(each, 04) SIXTY_FOUR(each, 05) SIXTY_FOUR(each, 06) SIXTY_FOUR(each, 07)
#define DEFINE_TAP(n) \
    static int tap_##n(PARAMETERS) { return pass_on(&taps[n], (uintptr_t[]){a, b, c, d, e, f, g, h, i, j, k, l}); }
#define LIST_TAP(n) tap_##n,
ALL_TAPS(DEFINE_TAP)
static driver_function *const entries[MAX_TAPS] = {ALL_TAPS(LIST_TAP)};
// clang-format on

static bool ends_a_context(const char *name)
{
    return starts_with(name, "cuCtxDestroy") || starts_with(name, "cuDevicePrimaryCtxRelease") ||
           starts_with(name, "cuDevicePrimaryCtxReset");
}

/* Those that CUPTI has work to do in. The rest, which only answer questions, are far more frequent.
 */
static bool deserves_a_tap(const char *name, enum call_class class)
{
    bool changes_an_object = starts_with(name, "cuGraph") || starts_with(name, "cuStream") ||
                             starts_with(name, "cuEvent") || strstr(name, "Unload");
    return class != CALL_OTHER || ends_a_context(name) ||
           (changes_an_object && !strstr(name, "Get") && !strstr(name, "IsCapturing"));
}

static uintptr_t make_tap(uintptr_t function)
{
    Dl_info symbol;
    if (!dladdr((void *)function, &symbol) || (uintptr_t)symbol.dli_saddr != function ||
        tap_count == MAX_TAPS)
        return 0;
    const char *name = symbol.dli_sname;
    struct call_info info = call_classify(name);
    if (!deserves_a_tap(name, info.class))
        return 0;
    bool is_configured = starts_with(name, "cuLaunchKernelEx");
    taps[tap_count] = (struct tap){
        .function = function,
        .type = {CUPTI_CB_DOMAIN_DRIVER_API, 0, name, info.class, info.traits},
        .name_length = info.name_length,
        .kernel_place = is_configured,
        .stream_place = is_configured                         ? 1
                        : starts_with(name, "cuLaunchKernel") ? LAUNCH_STREAM_PLACE + 1
                                                              : 0,
        .stream_is_in_config = is_configured,
        .ends_a_context = ends_a_context(name),
    };
    return (uintptr_t)entries[tap_count++];
}

static uintptr_t tap_for(uintptr_t function)
{
    static struct {
        uintptr_t function;
        uintptr_t entry;
    } known[KNOWN_FUNCTIONS];
    static size_t count;
    size_t slot = (function * UINT64_C(0x9E3779B97F4A7C15) >> 32) % KNOWN_FUNCTIONS;
    while (known[slot].function && known[slot].function != function)
        slot = (slot + 1) % KNOWN_FUNCTIONS;
    if (!known[slot].function && count < KNOWN_FUNCTIONS - 1) {
        known[slot].function = function;
        known[slot].entry = make_tap(function);
        count++;
    }
    return known[slot].entry;
}

void taps_place(void)
{
    if (!is_capturing)
        is_capturing = DRIVER_FUNCTION(cuStreamIsCapturing);
    /* A watched run is tapped before it can capture anything. */
    looks_for_captures = is_capturing && !listener;
    pointers_redirect((uintptr_t)DRIVER_FUNCTION(cuInit), tap_for);
}

static uintptr_t function_behind(uintptr_t entry)
{
    for (size_t i = 0; i < tap_count; i++)
        if ((uintptr_t)entries[i] == entry)
            return taps[i].function;
    return 0;
}

void taps_remove(void)
{
    pointers_redirect((uintptr_t)entries[0], function_behind);
}

void taps_turn_on(const struct tap_listener *new_listener)
{
    listener = new_listener;
    open_captures = 0;
    has_older_capture = heard_work = was_bypassed = false;
    context_epoch++;
    are_on = true;
}

void taps_turn_off(void)
{
    are_on = false;
}

bool taps_heard_work(void)
{
    bool holds_a_launch = held_launches > 0;
    return atomic_exchange(&heard_work, false) || holds_a_launch;
}

bool taps_know_of_a_capture(void)
{
    return open_captures > 0 || has_older_capture;
}

uint32_t taps_context_epoch(void)
{
    return context_epoch;
}

/* A program that keeps the driver's addresses on its heap, as ctypes does, is not tapped. */
void taps_compare_with_cupti(struct call *call)
{
    if (is_in_tap || call->type->domain != CUPTI_CB_DOMAIN_DRIVER_API ||
        !class_submits(call->type->class))
        return;
    heard_work = was_bypassed = true;
}

bool taps_were_bypassed(void)
{
    return atomic_exchange(&was_bypassed, false);
}

void taps_forget_parent(void)
{
    taps_turn_off();
}
