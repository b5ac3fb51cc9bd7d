#include "explain/standstill.h"

#include "analysis/idle/standstill.h"
#include "explain/prose.h"
#include "model/lanes.h"

#include <inttypes.h>
#include <stdlib.h>

static int64_t longest_standstill(const struct trace *trace)
{
    int64_t longest = 0;
    for (size_t i = 0; i < trace->watch.standstills.count; i++)
        longest = max64(longest, trace->watch.standstills.at[i].length);
    return longest;
}

bool standstill_may_be_a_long_queue(const struct trace *trace)
{
    for (size_t i = 0; i < trace->watch.standstills.count; i++)
        if (trace->watch.standstills.at[i].gpu != GPU_BUSY)
            return false;
    return trace->totals.op_count == 0;
}

char *phrase_standstill(const struct trace *trace, const struct diagnosis *diagnosis)
{
    size_t count = trace->watch.standstills.count;
    struct shown length = show_duration(longest_standstill(trace));
    if (!diagnosis->totals.stands_still)
        return count ? xasprintf("%s launched nothing in the last %s (--show=standstill)",
                                 show_counted(count, "process").text, length.text)
                     : NULL;
    if (standstill_may_be_a_long_queue(trace))
        return xasprintf("The job has launched nothing for at least %s. It is stuck, or has queued "
                         "that much work, which a longer --duration would show.",
                         length.text);
    if (all_stand_still(trace))
        return xasprintf("The job stands still: it has launched nothing for at least %s.",
                         length.text);
    if (count > 1)
        return xasprintf("%zu of %zu processes stand still, and have for up to %s.", count,
                         trace->processes.count, length.text);
    return xasprintf("Rank %" PRId64
                     " alone stands still: it has launched nothing for at least %s.",
                     trace->processes.at[trace->watch.standstills.at[0].process].rank, length.text);
}

char *phrase_standing_gpu(const struct trace *trace, const struct standing_process *standstill)
{
    struct prose prose = {0};
    uint32_t op = running_op(trace, standstill->process);
    if (op != NONE)
        say(&prose, "Its GPU has not finished %s.", trace_short_name(trace, op));
    else if (standstill->gpu == GPU_BUSY)
        say(&prose, "Its GPU has not finished work that was launched before recording began.");
    else if (standstill->gpu == GPU_IDLE)
        say(&prose, "Its GPU has nothing to do.");
    if (standstill->last_number)
        say(&prose, "%sIts last NCCL call was %s, number %s of its group.", prose.text ? " " : "",
            collective_name(standstill->last_collective), show_count(standstill->last_number).text);
    return prose.text;
}

char *standing_call(const struct trace *trace, const struct standing_thread *thread)
{
    for (uint32_t depth = stack_depth(trace, thread->stack); depth-- > 0;) {
        const struct frame *frame = stack_frame(trace, thread->stack, depth);
        const char *name = trace_string(trace, frame->function);
        struct call_info info = call_classify(name);
        if (info.class != CALL_OTHER && !(frame->flags & FRAME_PYTHON))
            return xasprintf("%.*s", (int)info.name_length, name + info.name_start);
    }
    return NULL;
}

bool standing_thread_matters(const struct trace *trace, const struct standing_thread *thread)
{
    char *call = standing_call(trace, thread);
    bool matters =
        call || stack_user_frame(trace, thread->stack) ||
        trace->threads.at[thread->thread].tid == trace->processes.at[thread->process].pid;
    free(call);
    return matters;
}

const char *blocked_on_doing(enum blocked_on blocked)
{
    static const char *const phrases[] = {
        [NOT_BLOCKED] = "computing",
        [BLOCKED_UNKNOWN] = "blocked",
        [BLOCKED_GIL] = "waiting for the GIL",
        [BLOCKED_LOCK] = "waiting for a lock, a queue or a thread",
        [BLOCKED_SLEEP] = "asleep",
        [BLOCKED_FILE] = "waiting for a file",
        [BLOCKED_SOCKET] = "waiting for a socket",
        [BLOCKED_PIPE] = "waiting for a pipe or a terminal",
        [BLOCKED_POLL] = "waiting for input",
        [BLOCKED_CHILD] = "waiting for a child process",
    };
    return phrases[blocked];
}

/* A wait for the GPU spins, so a running thread whose native frames are unknown may be in one. */
char *phrase_standing_thread(const struct trace *trace, const struct standing_thread *thread)
{
    char *call = standing_call(trace, thread);
    const struct frame *inner =
        stack_depth(trace, thread->stack) ? stack_frame(trace, thread->stack, 0) : NULL;
    bool is_unseen = thread->blocked == NOT_BLOCKED &&
                     (!inner || inner->flags & FRAME_PYTHON ||
                      strstr(trace_string(trace, inner->module), "/libcuda.so"));
    char *text = call        ? xasprintf("in %s", call)
                 : is_unseen ? xstrdup("running, or spinning in a wait")
                             : xstrdup(blocked_on_doing(thread->blocked));
    free(call);
    return text;
}
