#include "analysis/summary_launches.h"

#include "base/arith.h"
#include "model/lanes.h"

struct launch_total launch_total_of(const struct trace *trace, uint32_t op)
{
    return (struct launch_total){1, trace_duration(trace, op), trace->end.at[op]};
}

void launch_total_add(struct launch_total *sum, struct launch_total more)
{
    sum->op_count += more.op_count;
    sum->gpu_ns = add_saturating(sum->gpu_ns, more.gpu_ns);
    sum->last_end = max64(sum->last_end, more.last_end);
}

void launch_list_gather(struct launch_list *list, const struct trace *trace, uint32_t thread,
                        int64_t from, int64_t to)
{
    list->entries.count = 0;
    struct lane_span calls = trace->threads.at[thread].lanes[LANE_CALLS];
    if (calls.count == 0)
        return;
    const struct lane *lane = &trace->lanes.at[calls.first];
    uint32_t stop = lane_first_starting(trace, lane, to);
    for (uint32_t call = lane_first_starting(trace, lane, from); call < stop; call++) {
        struct launch_total total = {.last_end = INT64_MIN};
        for (uint32_t op = trace_first_op(trace, call); op != NONE;
             op = trace->next_of_launch.at[op])
            launch_total_add(&total, launch_total_of(trace, op));
        if (total.op_count)
            vec_push(&list->entries, (struct launch_entry){trace->start.at[call], total});
    }
}

struct launch_total launch_list_sum(const struct launch_list *list, size_t *cursor, int64_t from,
                                    int64_t to)
{
    const struct launch_entry *entries = list->entries.at;
    while (*cursor < list->entries.count && entries[*cursor].time < from)
        ++*cursor;
    struct launch_total sum = {.last_end = INT64_MIN};
    for (size_t i = *cursor; i < list->entries.count && entries[i].time < to; i++)
        launch_total_add(&sum, entries[i].total);
    return sum;
}
