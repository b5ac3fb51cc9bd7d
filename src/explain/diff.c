#include "explain/diff.h"

#include "analysis/summary/summary.h"
#include "analysis/summary/totals.h"
#include "base/arith.h"
#include "base/error.h"
#include "base/sort.h"
#include "explain/explain.h"
#include "explain/where.h"

#include <stdlib.h>

static const struct diff_value absent = {.event = NONE};

static int64_t price_of(int64_t ns)
{
    return ns == UNKNOWN ? 0 : ns;
}

int64_t diff_change(const struct diff_row *row)
{
    return price_of(row->side[AFTER].ns) - price_of(row->side[BEFORE].ns);
}

int64_t diff_step_change(const struct diff_row *row)
{
    return price_of(row->side[AFTER].step_ns) - price_of(row->side[BEFORE].step_ns);
}

static int64_t in_a_step(const struct diff *diff, enum diff_side side, int64_t total)
{
    double step = (double)total / diff->steps.side[side].count;
    return step < (double)(INT64_MAX / 2) ? (int64_t)step : INT64_MAX / 2;
}

static bool has_error(const struct diff_row *row)
{
    return row->side[BEFORE].severity == SEVERITY_ERROR ||
           row->side[AFTER].severity == SEVERITY_ERROR;
}

static bool changed_more(const struct diff_row *a, const struct diff_row *b)
{
    if (has_error(a) != has_error(b))
        return has_error(a);
    if ((a->stage == STAGE_LOOP) != (b->stage == STAGE_LOOP))
        return a->stage == STAGE_LOOP;
    if (llabs(diff_step_change(a)) != llabs(diff_step_change(b)))
        return llabs(diff_step_change(a)) > llabs(diff_step_change(b));
    return llabs(diff_change(a)) > llabs(diff_change(b));
}

DEFINE_SORT(sort_rows, struct diff_row, changed_more)

/* Finds a row by its key, or adds it. `keys` numbers the rows of the group. */
static struct diff_row *row_for(struct diff_rows *group, struct intern_table *keys, const char *key,
                                const char *label)
{
    bool added = false;
    uint32_t row = intern(keys, key, strlen(key), &added);
    if (added)
        vec_push(&group->rows, (struct diff_row){.label = label, .side = {absent, absent}});
    return &group->rows.at[row];
}

static void set_time(struct diff_rows *group, struct intern_table *keys, const char *label,
                     enum diff_side side, int64_t ns)
{
    row_for(group, keys, label, label)->side[side] =
        (struct diff_value){.present = true, .ns = ns, .event = NONE};
}

static void add_times(struct diff *diff, struct intern_table *keys, struct diff_input input,
                      enum diff_side side)
{
    struct run_totals totals = run_totals(input.diagnosis);
    struct diff_rows *group = &diff->groups[DIFF_TOTALS];
    set_time(group, &keys[DIFF_TOTALS], "span", side, input.diagnosis->totals.span);
    set_time(group, &keys[DIFF_TOTALS], "busy", side, totals.span - totals.idle.total);
    set_time(group, &keys[DIFF_TOTALS], "idle", side, totals.idle.total);
    set_time(group, &keys[DIFF_TOTALS], "kernel time", side, kernel_time(input.trace));
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        set_time(&diff->groups[DIFF_CAUSES], &keys[DIFF_CAUSES], cause_name(cause), side,
                 totals.idle.causes[cause]);
}

/* The kernel time follows with the kernels. Busy and idle time are one GPU's, on average. */
static void add_step_times(struct diff *diff, struct diff_input input, enum diff_side side)
{
    struct run_totals totals =
        loop_totals(input.trace, input.diagnosis, diff->steps.side[side].loop);
    int64_t devices = max64(1, totals.device_count);
    struct diff_row *rows = diff->groups[DIFF_TOTALS].rows.at;
    rows[DIFF_SPAN].side[side].step_ns = diff->steps.side[side].time;
    rows[DIFF_BUSY].side[side].step_ns =
        in_a_step(diff, side, (totals.span - totals.idle.total) / devices);
    rows[DIFF_IDLE].side[side].step_ns = in_a_step(diff, side, totals.idle.total / devices);
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        diff->groups[DIFF_CAUSES].rows.at[cause].side[side].step_ns =
            in_a_step(diff, side, totals.idle.causes[cause] / devices);
}

static void add_finding(struct diff_value *value, struct diff_input input,
                        const struct finding *finding)
{
    if (!value->present)
        *value = (struct diff_value){
            .present = true,
            .ns = UNKNOWN,
            .step_ns = UNKNOWN,
            .event = input.diagnosis->findings.instances.at[finding->worst].event};
    if (finding->saving != UNKNOWN)
        value->ns = add_saturating(price_of(value->ns), finding->saving);
    value->count += (uint64_t)finding->tally.count;
    value->severity = (uint32_t)max64(value->severity, finding->severity);
}

/* Two runs may know the same place more or less surely, and these reasons strike anywhere. */
static const char *identity_of(const struct finding *finding, const char *where)
{
    enum reason reason = finding_reason(finding);
    if (reason == REASON_DATALOADER || reason == REASON_GC)
        return reason_name(reason);
    return where_without_doubt(where);
}

static void add_findings(struct diff *diff, struct intern_table *keys, struct diff_input input,
                         enum diff_side side)
{
    for (size_t i = 0; i < input.diagnosis->findings.ranked.count; i++) {
        const struct finding *finding = &input.diagnosis->findings.ranked.at[i];
        char *where = finding_where(input.trace, input.diagnosis, finding);
        bool staged = diff->by_steps && finding->severity != SEVERITY_ERROR;
        uint32_t stage = staged ? finding->stage : STAGE_NONE;
        char *key =
            xasprintf("%u %s %s", stage, finding_kind(finding), identity_of(finding, where));
        struct diff_row *row =
            row_for(&diff->groups[DIFF_FINDINGS], keys, key, finding_kind(finding));
        row->detail = where;
        row->stage = stage;
        add_finding(&row->side[side], input, finding);
        int64_t saving = finding_per_step(input.diagnosis, finding, finding->saving);
        if (stage == STAGE_LOOP && saving != UNKNOWN)
            row->side[side].step_ns = add_saturating(price_of(row->side[side].step_ns),
                                                     saving * diff->steps.side[side].grouped);
        vec_push(&diff->places, where);
        free(key);
    }
}

static bool differ_only_in_numbers(const struct diff_row *first, const struct diff_row *second)
{
    static const char digits[] = "0123456789";
    const char *a = first->detail;
    const char *b = second->detail;
    for (;; a++, b++) {
        a += strspn(a, digits);
        b += strspn(b, digits);
        if (*a != *b || !*a)
            return *a == *b && first->stage == second->stage &&
                   strcmp(first->label, second->label) == 0;
    }
}

/* Edits move lines, and steps are numbered: a finding that only changed those is the same one. */
static void join_moved_findings(struct diff_rows *group)
{
    struct diff_row *rows = group->rows.at;
    size_t count = 0;
    for (size_t i = 0; i < group->rows.count; i++) {
        size_t old = rows[i].side[BEFORE].present ? count : 0;
        while (old < count &&
               (rows[old].side[AFTER].present || !differ_only_in_numbers(&rows[old], &rows[i])))
            old++;
        if (old == count) {
            rows[count++] = rows[i];
        } else {
            rows[old].side[AFTER] = rows[i].side[AFTER];
            rows[old].detail = rows[i].detail;
        }
    }
    group->rows.count = count;
}

static bool add_kernels(struct diff_rows *group, struct intern_table *keys,
                        const struct trace *trace, enum diff_side side, struct progress *progress)
{
    struct summary_request request = summary_of(SUMMARY_KERNELS);
    request.progress = progress;
    struct summary kernels;
    if (!summary_build(trace, request, &kernels))
        return false;
    for (size_t i = 0; i < kernels.rows.count; i++) {
        const struct summary_row *kernel = &kernels.rows.at[i];
        const char *name = trace_string(trace, kernel->name);
        struct diff_row *row = row_for(group, keys, name, trace_short_name(trace, kernel->longest));
        row->detail = name;
        row->side[side] = (struct diff_value){.present = true,
                                              .ns = kernel->total_ns,
                                              .count = kernel->count,
                                              .median_ns = kernel->median_ns,
                                              .event = kernel->longest};
    }
    summary_free(&kernels);
    return true;
}

static bool add_step_kernels(struct diff *diff, struct intern_table *keys, struct diff_input input,
                             enum diff_side side, struct progress *progress)
{
    const struct compared_steps *steps = &diff->steps.side[side];
    struct summary_request request = summary_of(SUMMARY_KERNELS);
    request.from = steady_from(&input.diagnosis->steps, steps->loop);
    request.to = steps->loop->end;
    request.progress = progress;
    struct summary kernels;
    if (!summary_build(input.trace, request, &kernels))
        return false;
    for (size_t i = 0; i < kernels.rows.count; i++) {
        const struct summary_row *kernel = &kernels.rows.at[i];
        const char *name = trace_string(input.trace, kernel->name);
        struct diff_value *value =
            &row_for(&diff->groups[DIFF_KERNELS], keys, name, name)->side[side];
        value->step_ns = in_a_step(diff, side, kernel->total_ns);
        value->step_count = (double)kernel->count / steps->count;
    }
    diff->groups[DIFF_TOTALS].rows.at[DIFF_KERNEL_TIME].side[side].step_ns =
        in_a_step(diff, side, kernels.total_ns);
    summary_free(&kernels);
    return true;
}

bool diff_build(struct diff_input before, struct diff_input after, struct progress *progress,
                struct diff *diff)
{
    *diff = (struct diff){
        .steps = compare_steps((const struct trace *[]){before.trace, after.trace},
                               (const struct diagnosis *[]){before.diagnosis, after.diagnosis}),
        .is_distorted = streams_were_checked(&before.trace->hazards) ||
                        streams_were_checked(&after.trace->hazards),
        .by_steps = loop_in_scope(before.diagnosis) && loop_in_scope(after.diagnosis),
    };
    struct intern_table keys[DIFF_GROUP_COUNT] = {0};
    bool done = true;
    for (int side = 0; done && side < SIDE_COUNT; side++) {
        struct diff_input input = side == BEFORE ? before : after;
        add_times(diff, keys, input, side);
        add_findings(diff, &keys[DIFF_FINDINGS], input, side);
        done = add_kernels(&diff->groups[DIFF_KERNELS], &keys[DIFF_KERNELS], input.trace, side,
                           progress);
        if (done && diff->by_steps) {
            add_step_times(diff, input, side);
            done = add_step_kernels(diff, &keys[DIFF_KERNELS], input, side, progress);
        }
    }
    join_moved_findings(&diff->groups[DIFF_FINDINGS]);
    for (int group = 0; group < DIFF_GROUP_COUNT; group++) {
        if (group != DIFF_TOTALS)
            sort_rows(diff->groups[group].rows.at, diff->groups[group].rows.count);
        intern_free(&keys[group]);
    }
    if (!done)
        diff_free(diff);
    return done;
}

void diff_free(struct diff *diff)
{
    for (int group = 0; group < DIFF_GROUP_COUNT; group++)
        vec_free(&diff->groups[group].rows);
    for (size_t i = 0; i < diff->places.count; i++)
        free(diff->places.at[i]);
    vec_free(&diff->places);
}
