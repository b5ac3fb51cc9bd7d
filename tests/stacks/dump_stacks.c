/* Prints a trace's calls with their stacks, and what each thread did before them, for the tests. */
#include "import/load.h"

#include <inttypes.h>
#include <stdio.h>

static void print_hot_functions(const struct trace *trace, uint32_t thread, int64_t from,
                                int64_t to)
{
    struct hot_profile profile = {0};
    hot_profile_add(&profile, trace, thread, from, to);
    hot_profile_rank(&profile, trace, HOT_BY_USER_FUNCTION);
    for (size_t i = 0; i < profile.functions.count; i++) {
        const struct hot_function *hot = &profile.functions.at[i];
        uint32_t depth = stack_depth(trace, hot->stack);
        printf("hot\t%s\t%" PRId64 "\t%" PRId64 "\t%s\n", trace_string(trace, hot->name), hot->time,
               hot->blocked,
               trace_string(trace, stack_frame(trace, hot->stack, depth - 1)->function));
    }
    hot_profile_free(&profile);
}

static void print_call(const struct trace *trace, const struct lane *lane, uint32_t call)
{
    uint32_t stack = trace_shape(trace, call)->stack;
    int64_t to = trace->start.at[call];
    int64_t from = call > lane->first ? trace->end.at[call - 1] : to;
    struct thread_time pause = thread_time_between(trace, lane->owner, from, to);
    printf("call\t%s\t%s\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\n",
           trace_name(trace, call), trace_string(trace, stack_where(trace, stack)), pause.computing,
           pause.blocked, pause.preempted, pause.unknown);
    for (uint32_t depth = 0; depth < stack_depth(trace, stack); depth++) {
        const struct frame *frame = stack_frame(trace, stack, depth);
        printf("frame\t%s\t%s\t%" PRIu32 "\t%s\t%s\n", trace_string(trace, frame->function),
               trace_string(trace, frame->file), frame->line, trace_string(trace, frame->module),
               frame->flags & FRAME_PYTHON    ? "python"
               : frame->flags & FRAME_INLINED ? "inlined"
                                              : "native");
    }
    print_hot_functions(trace, lane->owner, from, to);
}

int main(int argc, char **argv)
{
    struct error error;
    struct trace *trace = load_trace((const char *const *)argv + 1, argc - 1, NULL, &error);
    if (!trace)
        fatal("%s", error.message);
    for (size_t i = 0; i < trace->warnings.count; i++)
        printf("warning\t%s\n", trace_string(trace, trace->warnings.at[i]));
    for (size_t i = 0; i < trace->lanes.count; i++) {
        const struct lane *lane = &trace->lanes.at[i];
        for (uint32_t n = 0; lane->kind == LANE_CALLS && lane->depth == 0 && n < lane->count; n++)
            print_call(trace, lane, lane->first + n);
    }
    trace_free(trace);
    return 0;
}
