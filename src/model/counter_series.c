/* Samples and memory levels as series, with a segment tree over each STEPS_PER_LEAF steps. */
#include "model/counters.h"

#include "base/arith.h"
#include "base/bisect.h"

enum { STEPS_PER_LEAF = 32 };

struct step {
    int64_t start;
    int64_t end;
    double value;
    double weight; /* per nanosecond; 0 where there is no value */
};

static struct step step_at(const struct counter_tables *tables, const struct counter_series *series,
                           size_t index)
{
    if (series->kind == COUNTER_MEMORY_IN_USE) {
        const struct memory_level *level = &tables->levels.at[series->first + index];
        int64_t end = index + 1 < series->count ? level[1].time : INT64_MAX;
        return (struct step){level->time, end, (double)level->bytes, 1};
    }
    const struct counter_sample *sample = &tables->samples.at[series->first + index];
    double value = sample->value[series->kind];
    double active = sample->value[COUNTER_SM_ACTIVE];
    double weight = series->kind == COUNTER_OCCUPANCY && !isnan(active) ? active : 1;
    return (struct step){sample->start, sample->end, value, isnan(value) ? 0 : weight};
}

/* Adds the parts of steps [first, stop) that lie in [from, to). */
static void add_steps(struct counter_summary *sum, const struct counter_tables *tables,
                      const struct counter_series *series, size_t first, size_t stop, int64_t from,
                      int64_t to)
{
    for (size_t i = first; i < stop; i++) {
        struct step step = step_at(tables, series, i);
        int64_t start = max64(step.start, from);
        int64_t end = min64(step.end, to);
        if (start >= end || step.weight <= 0)
            continue;
        double weight = step.weight * (double)((uint64_t)end - (uint64_t)start);
        counter_summary_add(sum, (struct counter_summary){step.value * weight, weight, step.value});
    }
}

static size_t leaf_count(const struct counter_series *series)
{
    return (series->count + STEPS_PER_LEAF - 1) / STEPS_PER_LEAF;
}

static void add_leaves(struct counter_summary *sum, const struct counter_tables *tables,
                       const struct counter_series *series, size_t first, size_t stop)
{
    const struct counter_summary *nodes = tables->nodes.at + series->first_node;
    size_t leaves = leaf_count(series);
    for (first += leaves, stop += leaves; first < stop; first /= 2, stop /= 2) {
        if (first % 2)
            counter_summary_add(sum, nodes[first++]);
        if (stop % 2)
            counter_summary_add(sum, nodes[--stop]);
    }
}

/* The first step that ends after `time`. */
static size_t first_ending(const struct counter_tables *tables, const struct counter_series *series,
                           int64_t time)
{
    return BISECT(i, 0, series->count, step_at(tables, series, i).end <= time);
}

/* Of the steps [first, stop), only the first and the last may reach outside [from, to). */
static struct counter_summary summarise(const struct counter_tables *tables,
                                        const struct counter_series *series, size_t first,
                                        size_t stop, int64_t from, int64_t to)
{
    struct counter_summary sum = {0};
    size_t first_leaf = first / STEPS_PER_LEAF + 1;
    size_t stop_leaf = stop > 0 ? (stop - 1) / STEPS_PER_LEAF : 0;
    if (first_leaf < stop_leaf) {
        add_steps(&sum, tables, series, first, first_leaf * STEPS_PER_LEAF, from, to);
        add_leaves(&sum, tables, series, first_leaf, stop_leaf);
        first = stop_leaf * STEPS_PER_LEAF;
    }
    add_steps(&sum, tables, series, first, stop, from, to);
    return sum;
}

struct counter_summary counter_over(const struct counter_tables *tables,
                                    const struct counter_series *series, int64_t from, int64_t to)
{
    size_t stop = first_ending(tables, series, to);
    return summarise(tables, series, first_ending(tables, series, from),
                     stop < series->count ? stop + 1 : stop, from, to);
}

struct counter_summary counter_within(const struct counter_tables *tables,
                                      const struct counter_series *series, int64_t from, int64_t to)
{
    if (!series)
        return (struct counter_summary){0};
    size_t first = first_ending(tables, series, from);
    if (first < series->count && step_at(tables, series, first).start < from)
        first++;
    if (first >= series->count || step_at(tables, series, first).end > to)
        return (struct counter_summary){0};
    return summarise(tables, series, first, first_ending(tables, series, to), from, to);
}

const struct counter_series *counter_find(const struct counter_tables *tables, uint32_t device,
                                          enum counter_kind kind)
{
    const struct counter_series *all = tables->series.at;
    size_t at = BISECT(i, 0, tables->series.count,
                       all[i].device != device ? all[i].device < device : all[i].kind < kind);
    bool found = at < tables->series.count && all[at].device == device && all[at].kind == kind;
    return found ? &all[at] : NULL;
}

/* Builds the series' tree and adds it, unless it has no value at all. */
static void add_series(struct counter_tables *tables, struct counter_series series)
{
    size_t leaves = leaf_count(&series);
    if (leaves == 0)
        return;
    series.first_node = tables->nodes.count;
    vec_resize(&tables->nodes, series.first_node + 2 * leaves);
    struct counter_summary *nodes = tables->nodes.at + series.first_node;
    for (size_t leaf = 0; leaf < leaves; leaf++) {
        size_t first = leaf * STEPS_PER_LEAF;
        size_t stop = leaf + 1 < leaves ? first + STEPS_PER_LEAF : series.count;
        add_steps(&nodes[leaves + leaf], tables, &series, first, stop, INT64_MIN, INT64_MAX);
    }
    for (size_t node = 2 * leaves - 1; node > 1; node--)
        counter_summary_add(&nodes[node / 2], nodes[node]);

    if (nodes[1].weight <= 0) {
        tables->nodes.count = series.first_node;
        return;
    }
    bool is_share = series.kind != COUNTER_DRAM_BANDWIDTH && series.kind != COUNTER_MEMORY_IN_USE;
    series.peak = nodes[1].max;
    series.full_scale = is_share ? 1 : fmax(series.peak, 1);
    vec_push(&tables->series, series);
}

void counter_tables_index(struct counter_tables *tables)
{
    size_t sample = 0;
    size_t level = 0;
    for (uint32_t device = 0; sample < tables->samples.count || level < tables->levels.count;
         device++) {
        struct counter_series sampled = {.device = device, .first = sample};
        for (; sample < tables->samples.count && tables->samples.at[sample].device == device;
             sample++)
            sampled.count++;
        for (; sampled.kind < COUNTER_SAMPLED_COUNT; sampled.kind++)
            add_series(tables, sampled);

        struct counter_series memory = {device, COUNTER_MEMORY_IN_USE, .first = level};
        for (; level < tables->levels.count && tables->levels.at[level].device == device; level++)
            memory.count++;
        add_series(tables, memory);
    }
}
