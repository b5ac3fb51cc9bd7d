#include "import/json/kineto.h"

#include "base/affix.h"
#include "base/arith.h"
#include "import/json/kineto_collectives.h"
#include "import/overhead.h"

#include <stdlib.h>

enum role {
    ROLE_OP,
    ROLE_CALL,
    ROLE_HOST,
    ROLE_OVERHEAD,
    ROLE_CALL_DETAIL,
    ROLE_LOSS,
    ROLE_IGNORED,
};

#define CATEGORY(name, role, kind)         \
    {                                      \
        name, sizeof(name) - 1, role, kind \
    }

static const struct category {
    const char *name;
    size_t length;
    enum role role;
    enum event_kind kind;
} categories[] = {
    CATEGORY("cpu_op", ROLE_HOST, EVENT_OPERATOR),
    CATEGORY("python_function", ROLE_HOST, EVENT_PYTHON),
    CATEGORY("cuda_runtime", ROLE_CALL, EVENT_CALL),
    CATEGORY("kernel", ROLE_OP, EVENT_KERNEL),
    CATEGORY("cuda_driver", ROLE_CALL, EVENT_CALL),
    CATEGORY("gpu_memcpy", ROLE_OP, EVENT_COPY),
    CATEGORY("gpu_memset", ROLE_OP, EVENT_MEMSET),
    CATEGORY("user_annotation", ROLE_HOST, EVENT_RANGE),
    CATEGORY("overhead", ROLE_OVERHEAD, EVENT_OVERHEAD),
    CATEGORY("cuda_sync", ROLE_CALL_DETAIL, 0),
    CATEGORY("cuda_event", ROLE_CALL_DETAIL, 0),
    CATEGORY("xpu_runtime", ROLE_CALL, EVENT_CALL),
    CATEGORY("xpu_driver", ROLE_CALL, EVENT_CALL),
    CATEGORY("gpu_user_annotation", ROLE_IGNORED, 0),
    CATEGORY("cuda_profiler_range", ROLE_IGNORED, 0),
    CATEGORY("Trace", ROLE_IGNORED, 0),
    /* Until 2022 */
    CATEGORY("Operator", ROLE_HOST, EVENT_OPERATOR),
    CATEGORY("Runtime", ROLE_CALL, EVENT_CALL),
    CATEGORY("Kernel", ROLE_OP, EVENT_KERNEL),
    CATEGORY("Memcpy", ROLE_OP, EVENT_COPY),
    CATEGORY("Memset", ROLE_OP, EVENT_MEMSET),
    /* gapscope's export */
    CATEGORY("gpu_graph", ROLE_OP, EVENT_GRAPH),
    CATEGORY("os_runtime", ROLE_HOST, EVENT_SYSTEM),
    CATEGORY("gpu_migration", ROLE_IGNORED, 0),
    CATEGORY("unrecorded", ROLE_LOSS, 0),
    CATEGORY("idle", ROLE_IGNORED, 0),
};

static const struct category *category_of(const struct json_record *event)
{
    const char *name = json_text(event, FIELD_CATEGORY);
    size_t length = json_length(event, FIELD_CATEGORY);
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (categories[i].length == length && memcmp(categories[i].name, name, length) == 0)
            return &categories[i];
    return NULL;
}

/* "No stream" is -1, signed or not. */
static int64_t stream_number(const struct json_record *event, enum json_field field)
{
    int64_t stream = json_integer(event, field);
    return stream < 0 || stream == UINT32_MAX ? UNKNOWN : stream;
}

static struct chrome_place place_of(const struct json_record *event)
{
    return (struct chrome_place){
        json_integer(event, FIELD_PROCESS), json_integer(event, FIELD_DEVICE),
        json_integer(event, FIELD_CONTEXT), stream_number(event, FIELD_STREAM)};
}

/* The number in "7", "stream 7" or "GPU 0", else 0. */
static int64_t number_within(const char *text)
{
    return strtoll(text + strcspn(text, "0123456789"), NULL, 10);
}

static uint8_t memory_kind_at(const char *text)
{
    static const char *const names[] = {[MEMORY_PAGEABLE] = "Pageable",
                                        [MEMORY_PINNED] = "Pinned",
                                        [MEMORY_DEVICE] = "Device",
                                        [MEMORY_MANAGED] = "Managed"};
    if (!text)
        return MEMORY_UNKNOWN;
    text += strspn(text, "(-> ");
    for (size_t kind = MEMORY_PAGEABLE; kind < COUNT_OF(names); kind++)
        if (strncasecmp(text, names[kind], strlen(names[kind])) == 0)
            return (uint8_t)kind;
    return starts_with(text, "Array") ? MEMORY_DEVICE : MEMORY_UNKNOWN;
}

/* "Memcpy HtoD (Pageable -> Device)", or ROCm's "CopyHostToDevice". A is a CUDA array. */
static void describe_copy(const char *name, struct shape *shape)
{
    static const struct {
        const char *word;
        enum copy_direction direction;
    } directions[] = {
        {"HtoD", COPY_HOST_TO_DEVICE},
        {"DtoH", COPY_DEVICE_TO_HOST},
        {"DtoD", COPY_DEVICE_TO_DEVICE},
        {"PtoP", COPY_PEER},
        {"HtoH", COPY_HOST_TO_HOST},
        {"HtoA", COPY_HOST_TO_DEVICE},
        {"AtoH", COPY_DEVICE_TO_HOST},
        {"AtoA", COPY_DEVICE_TO_DEVICE},
        {"AtoD", COPY_DEVICE_TO_DEVICE},
        {"DtoA", COPY_DEVICE_TO_DEVICE},
        {"HostToDevice", COPY_HOST_TO_DEVICE},
        {"DeviceToHost", COPY_DEVICE_TO_HOST},
        {"DeviceToDevice", COPY_DEVICE_TO_DEVICE},
    };
    for (size_t i = 0; i < COUNT_OF(directions) && shape->direction == COPY_UNKNOWN; i++)
        if (strstr(name, directions[i].word))
            shape->direction = directions[i].direction;
    shape->source_memory = memory_kind_at(strchr(name, '('));
    shape->destination_memory = memory_kind_at(strstr(name, "->"));
}

static void describe_kernel(const struct json_record *event, struct shape *shape)
{
    int64_t registers = json_integer(event, FIELD_REGISTERS);
    int64_t shared = json_integer(event, FIELD_SHARED_MEMORY); /* static and dynamic together */
    parse_dimensions(json_text(event, FIELD_GRID), shape->grid);
    parse_dimensions(json_text(event, FIELD_BLOCK), shape->block);
    if (registers > 0 && shared >= 0) {
        shape->registers = (uint32_t)registers;
        shape->shared_static = (uint32_t)shared;
        shape->flags |= SHAPE_HAS_RESOURCES;
    }
}

static void describe_bytes(const struct json_record *event, struct shape *shape)
{
    int64_t bytes = json_integer(event, FIELD_BYTES);
    if (bytes >= 0) {
        shape->bytes = bytes;
        shape->flags |= SHAPE_HAS_BYTES;
    }
}

static void read_op(struct chrome_rows *rows, const struct json_record *event, enum event_kind kind)
{
    const char *name = json_text(event, FIELD_NAME);
    struct shape shape = SHAPE(.kind = kind);
    if (kind == EVENT_KERNEL)
        describe_kernel(event, &shape);
    else if (kind == EVENT_COPY)
        describe_copy(name, &shape);
    else if (kind == EVENT_MEMSET)
        shape.destination_memory = memory_kind_at(strchr(name, '('));
    if (kind == EVENT_KERNEL || (kind == EVENT_COPY && shape.direction == COPY_UNKNOWN))
        shape.name = chrome_string(rows, event, FIELD_NAME);
    if (json_integer(event, FIELD_GRAPH_NODE) > 0)
        shape.flags |= SHAPE_GRAPH_NODE;
    if (json_integer(event, FIELD_UNFINISHED) > 0)
        shape.flags |= SHAPE_UNFINISHED;
    describe_bytes(event, &shape);

    struct chrome_place place = place_of(event);
    if (place.device < 0)
        place.device = number_within(json_text(event, FIELD_PID));
    if (place.stream == UNKNOWN)
        place.stream = number_within(json_text(event, FIELD_TID));
    int64_t other_end = json_integer(event, FIELD_TO_DEVICE);
    if (other_end == place.device)
        other_end = json_integer(event, FIELD_FROM_DEVICE);
    if (shape.direction == COPY_PEER && other_end >= 0)
        shape.device = chrome_device(rows, other_end);
    chrome_hold(
        rows, place,
        (struct chrome_held){.kind = HELD_OP,
                             .value = (uint32_t)(kineto_collective_kind(rows->builder, event) + 1),
                             .shape = builder_shape(rows->builder, &shape),
                             .timing = chrome_timing(rows, event)});
}

static void read_call_detail(struct chrome_rows *rows, const struct json_record *event,
                             struct chrome_place place)
{
    int64_t record = (int64_t)chrome_correlation(rows, event, FIELD_AWAITED_RECORD);
    struct chrome_held held = {
        .kind = HELD_DETAIL, .timing = chrome_timing(rows, event), .value = record};
    if (place.device < 0)
        place.device = UNKNOWN;
    chrome_hold(rows, place, held);

    /* Only the wait says which stream the event was recorded on. */
    place.stream = stream_number(event, FIELD_AWAITED_STREAM);
    if (record != 0 && place.stream != UNKNOWN)
        chrome_hold(rows, place,
                    (struct chrome_held){.kind = HELD_DETAIL, .timing.correlation = record});
}

/* A stack of one frame, from "step (train.py:41)". NONE for any other form. */
static uint32_t stack_at(struct chrome_rows *rows, const char *where)
{
    char *function = xstrdup(where);
    char *opening = strrchr(function, '(');
    char *colon = opening ? strrchr(opening, ':') : NULL;
    uint32_t stack = NONE;
    if (colon && opening > function) {
        opening[-1] = *colon = '\0';
        struct frame_text text = {
            .function = function, .file = opening + 1, .line = (uint32_t)number_within(colon + 1)};
        uint32_t frame = stack_writer_frame(&rows->stacks, &text);
        stack = stack_writer_stack(&rows->stacks, &frame, 1);
    }
    free(function);
    return stack;
}

static void read_call(struct chrome_rows *rows, const struct json_record *event)
{
    struct shape shape = SHAPE(.kind = EVENT_CALL, .name = chrome_string(rows, event, FIELD_NAME),
                               .flags = json_integer(event, FIELD_FAILED) > 0 ? SHAPE_FAILED : 0);
    describe_bytes(event, &shape);
    if (json_has(event, FIELD_WHERE))
        shape.stack = stack_at(rows, json_text(event, FIELD_WHERE));
    chrome_add_call(rows, chrome_row_of(rows, event), builder_shape(rows->builder, &shape),
                    chrome_timing(rows, event));
    if (json_has(event, FIELD_DEVICE) || json_has(event, FIELD_AWAITED_RECORD)) {
        struct chrome_place place = place_of(event);
        place.pid = json_integer(event, FIELD_PID);
        read_call_detail(rows, event, place);
    }
}

static void add_host(struct chrome_rows *rows, const struct json_record *event, struct shape shape,
                     struct timing timing)
{
    builder_add_host(rows->builder, chrome_thread(rows, chrome_row_of(rows, event)),
                     builder_shape(rows->builder, &shape), timing);
}

static void read_host(struct chrome_rows *rows, const struct json_record *event,
                      enum event_kind kind)
{
    /* Until 2022 a step was an operator like any other. */
    if (kind == EVENT_OPERATOR && starts_with(json_text(event, FIELD_NAME), "ProfilerStep#"))
        kind = EVENT_RANGE;
    add_host(rows, event, SHAPE(.kind = kind, .name = chrome_string(rows, event, FIELD_NAME)),
             chrome_timing(rows, event));
}

static void read_overhead(struct chrome_rows *rows, const struct json_record *event)
{
    struct shape shape = overhead_shape(rows->builder, chrome_string(rows, event, FIELD_NAME));
    struct timing timing = chrome_timing(rows, event);
    if (json_integer(event, FIELD_PID) >= 0)
        add_host(rows, event, shape, timing);
    else
        chrome_hold(rows, (struct chrome_place){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN},
                    (struct chrome_held){.kind = HELD_OVERHEAD,
                                         .shape = builder_shape(rows->builder, &shape),
                                         .timing = timing});
}

static void read_loss(struct chrome_rows *rows, const struct json_record *event)
{
    struct timing timing = chrome_timing(rows, event);
    uint32_t row = chrome_row_of(rows, event);
    builder_add_loss(rows->builder, chrome_process(rows, rows->rows.at[row].group), timing.start,
                     timing.end);
}

bool kineto_read_span(struct chrome_rows *rows, const struct json_record *event)
{
    const struct category *category = category_of(event);
    if (!category)
        return false;
    switch (category->role) {
    case ROLE_OP:
        read_op(rows, event, category->kind);
        break;
    case ROLE_CALL:
        read_call(rows, event);
        break;
    case ROLE_HOST:
        read_host(rows, event, category->kind);
        break;
    case ROLE_OVERHEAD:
        read_overhead(rows, event);
        break;
    case ROLE_CALL_DETAIL:
        read_call_detail(rows, event, place_of(event));
        break;
    case ROLE_LOSS:
        read_loss(rows, event);
        break;
    case ROLE_IGNORED:
        break;
    }
    return true;
}

/* What PyTorch's allocator has reserved is what the device sees in use. */
static void read_memory_level(struct chrome_rows *rows, const struct json_record *event)
{
    enum { TORCH_DEVICE_CUDA = 1, TORCH_DEVICE_HIP = 6 };
    int64_t type = json_integer(event, FIELD_DEVICE_TYPE);
    struct chrome_place place = place_of(event);
    struct chrome_held held = {.kind = HELD_MEMORY_LEVEL,
                               .timing = chrome_timing(rows, event),
                               .value = json_integer(event, FIELD_RESERVED_BYTES)};
    if ((type == TORCH_DEVICE_CUDA || type == TORCH_DEVICE_HIP) && place.device >= 0 &&
        held.value >= 0)
        chrome_hold(rows, place, held);
}

bool kineto_read_instant(struct chrome_rows *rows, const struct json_record *event)
{
    if (strcmp(json_text(event, FIELD_NAME), "[memory]") == 0) {
        read_memory_level(rows, event);
        return true;
    }
    const struct category *category = category_of(event);
    if (category && category->role == ROLE_CALL_DETAIL)
        read_call_detail(rows, event, place_of(event));
    if (category && category->role != ROLE_HOST)
        return true;
    /* The profiler's notes on its own window are on made-up processes, such as "Traces". */
    return json_integer(event, FIELD_PID) == UNKNOWN;
}
