/* Kernels by name: their times, their occupancy and the counters sampled while they ran. */
#include "analysis/summary/usage.h"
#include "base/text.h"
#include "explain/inspection.h"
#include "report/phrases.h"
#include "report/sections/sections.h"

#include <inttypes.h>
#include <stdlib.h>

static struct kernel_usage *measure(const struct report *report, const struct summary *kernels)
{
    return kernel_usage_measure(report->trace, summary_of(SUMMARY_KERNELS), kernels);
}

static void table_kernel(struct table *table, const struct report *report, uint32_t kernel)
{
    table->uncut = report->full_names;
    table_text(table, report->full_names ? trace_name(report->trace, kernel)
                                         : trace_short_name(report->trace, kernel));
}

static void print_counters(struct page *page, const struct report *report,
                           const struct summary *kernels)
{
    struct kernel_usage *usage = measure(report, kernels);
    char *headings = xstrdup("");
    for (int kind = 0; kind < COUNTER_SAMPLED_COUNT; kind++)
        append_text(&headings, "%s|", counter_names(kind)->label);
    append_text(&headings, "<kernel");
    page_heading(page, "Counters of the whole device while each kernel ran");
    struct table table = table_begin(page, headings);
    for (size_t i = 0; i < kernels->rows.count; i++) {
        for (int kind = 0; kind < COUNTER_SAMPLED_COUNT; kind++)
            table_text(&table, show_counter(kind, usage[i].counters[kind]).text);
        table_kernel(&table, report, usage[i].typical);
    }
    table_end(&table);
    page_line(page, "  A kernel that is shorter than a sample has no value.");
    free(headings);
    free(usage);
}

static void print_memory(struct page *page, const struct report *report,
                         const struct summary *kernels)
{
    const struct trace *trace = report->trace;
    page_heading(page, "The share of its memory traffic that each measured kernel needs");
    struct table table = table_begin(page, "loads|stores|shared|<worst line|<kernel");
    const struct summary_row *worst = NULL;
    double most_waste = -1;
    size_t shown = 0;
    for (size_t i = 0; i < kernels->rows.count; i++) {
        const struct summary_row *row = &kernels->rows.at[i];
        const struct inspection *kernel = inspection_of(&trace->inspections, row->name);
        if (!kernel)
            continue;
        shown++;
        for (int kind = 0; kind < TRAFFIC_KIND_COUNT; kind++)
            table_text(&table, kernel->of[kind].real > 0
                                   ? SHARE(kernel->of[kind].ideal, kernel->of[kind].real)
                                   : "-");
        char *line = where_most_wasted(trace, kernel);
        table_take_text(&table, line ? line : xstrdup("-"));
        table_kernel(&table, report, row->longest);
        double waste = wasted_share(kernel->of) * (double)row->total_ns;
        worst = waste > most_waste ? row : worst;
        most_waste = fmax(waste, most_waste);
    }
    table_end(&table);
    print_rest(page, shown, trace->inspections.kernels.count);
    page_line(page, "  -: none was counted. Atomics, textures and tensor maps never are.");
    page_line(page, "  shared: under 100%% means bank conflicts. Lines need nvcc's -lineinfo.");
    if (!worst)
        return;
    char *command = ncu_command(trace, worst->longest);
    int width = page->width;
    page->width = TEXT_ANY_WIDTH;
    page_line(page, "  For the one that wastes most: %s", command);
    page->width = width;
    free(command);
}

bool print_kernels(struct page *page, const struct report *report)
{
    struct summary kernels = summarise(report, SUMMARY_KERNELS);
    bool any = kernels.count > 0;
    if (any)
        page_heading(page, "Kernels: %s in %s", show_duration(kernels.total_ns).text,
                     show_counted(kernels.count, "launch").text);
    if (any && streams_were_checked(&report->trace->hazards))
        page_line(page, "  --check-sync=device made them many times slower.");
    print_duration_table(page, report, &kernels, kernels.rows.count, "kernel");
    print_rest(page, kernels.rows.count, kernels.name_count);
    if (any && report->trace->counters.samples.count)
        print_counters(page, report, &kernels);
    if (any && report->trace->inspections.kernels.count)
        print_memory(page, report, &kernels);
    summary_free(&kernels);
    return any;
}

static uint64_t block_threads(const struct shape *kernel)
{
    return (uint64_t)kernel->block[0] * kernel->block[1] * kernel->block[2];
}

static void add_occupancy_row(struct table *table, const struct report *report,
                              const struct kernel_usage *usage)
{
    const struct occupancy *occupancy = &usage->occupancy;
    uint64_t threads = block_threads(trace_shape(report->trace, usage->typical));
    bool known = occupancy->limiter != LIMITER_UNKNOWN;
    table_take_text(table,
                    known ? xasprintf("%u/%u", occupancy->warps_per_sm, occupancy->max_warps_per_sm)
                          : NULL);
    table_text(table, occupancy_limiter_name(occupancy->limiter));
    if (occupancy->waves >= 0.01)
        table_cell(table, "%.*f", occupancy->waves < 100 ? 2 : 0, occupancy->waves);
    else
        table_text(table, occupancy->waves > 0 ? "<0.01" : "");
    table_share(table, usage->sms, usage->sms ? usage->sm_count : 0);
    table_take_text(table, threads ? xasprintf("%" PRIu64, threads) : NULL);
    uint32_t better = usage->better_block.threads;
    table_take_text(table, better ? xasprintf("%u", better) : xstrdup(known ? "-" : ""));
    table_kernel(table, report, usage->typical);
}

bool print_occupancy(struct page *page, const struct report *report)
{
    struct summary kernels = summarise(report, SUMMARY_KERNELS);
    struct kernel_usage *usage = measure(report, &kernels);
    bool any = false;
    for (size_t i = 0; i < kernels.rows.count; i++)
        any |= block_threads(trace_shape(report->trace, usage[i].typical)) > 0;
    if (any) {
        page_heading(page, "Theoretical occupancy, of each kernel's main grid and block");
        struct table table = table_begin(page, "warps/SM|<limiter|waves|SMs|block|better|<kernel");
        for (size_t i = 0; i < kernels.rows.count; i++)
            add_occupancy_row(&table, report, &usage[i]);
        table_end(&table);
        print_rest(page, kernels.rows.count, kernels.name_count);
        page_line(page, "  SMs: the share that the grid can fill. better: a block size with more "
                        "warps.");
    }
    free(usage);
    summary_free(&kernels);
    return any;
}

static void write_occupancy(yajl_gen json, const struct kernel_usage *usage)
{
    const struct occupancy *occupancy = &usage->occupancy;
    bool known = occupancy->limiter != LIMITER_UNKNOWN;
    uint32_t better = usage->better_block.threads;
    json_begin_object(json, "occupancy");
    json_text(json, "limiter", known ? occupancy_limiter_name(occupancy->limiter) : NULL);
    json_real(json, "share", known ? occupancy->share : NAN);
    json_integer(json, "blocks_per_sm", known ? occupancy->blocks_per_sm : UNKNOWN);
    json_integer(json, "warps_per_sm", known ? occupancy->warps_per_sm : UNKNOWN);
    json_integer(json, "max_warps_per_sm", known ? occupancy->max_warps_per_sm : UNKNOWN);
    json_real(json, "waves", occupancy->waves > 0 ? occupancy->waves : NAN);
    json_integer(json, "sms", usage->sms ? usage->sms : UNKNOWN);
    json_real(json, "sm_share", usage->sms ? (double)usage->sms / usage->sm_count : NAN);
    json_integer(json, "better_block_size", better ? better : UNKNOWN);
    json_real(json, "better_share", better ? usage->better_block.share : NAN);
    json_end_object(json);
}

static void write_efficiencies(yajl_gen json, const struct traffic of[TRAFFIC_KIND_COUNT])
{
    json_real(json, "load_efficiency", traffic_efficiency(of[TRAFFIC_LOADS]));
    json_real(json, "store_efficiency", traffic_efficiency(of[TRAFFIC_STORES]));
    json_real(json, "shared_efficiency", traffic_efficiency(of[TRAFFIC_SHARED]));
}

static void write_memory(yajl_gen json, const struct trace *trace, uint32_t launch)
{
    const struct inspection *kernel =
        inspection_of(&trace->inspections, trace_shape(trace, launch)->name);
    if (!kernel) {
        json_null(json, "memory");
        return;
    }
    json_begin_object(json, "memory");
    json_integer(json, "launches", kernel->launches);
    write_efficiencies(json, kernel->of);
    json_take_text(json, "worst_where", where_most_wasted(trace, kernel));
    json_take_text(json, "ncu_command", ncu_command(trace, launch));
    json_begin_array(json, "lines");
    for (uint32_t i = 0; i < kernel->line_count; i++) {
        const struct inspected_line *line = &trace->inspections.lines.at[kernel->first_line + i];
        json_begin_object(json, NULL);
        json_take_text(json, "where", where_inspected(trace, line));
        write_efficiencies(json, line->of);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_usage(yajl_gen json, const struct trace *trace, const struct kernel_usage *usage)
{
    const struct shape *shape = trace_shape(trace, usage->typical);
    bool has_resources = shape->flags & SHAPE_HAS_RESOURCES;
    json_triple(json, "grid", shape->grid);
    json_triple(json, "block", shape->block);
    json_integer(json, "registers", has_resources ? shape->registers : UNKNOWN);
    json_integer(json, "shared_bytes",
                 has_resources ? (int64_t)shape->shared_static + shape->shared_dynamic : UNKNOWN);
    write_occupancy(json, usage);
    write_memory(json, trace, usage->typical);
    json_begin_object(json, "counters");
    for (int kind = 0; kind < COUNTER_SAMPLED_COUNT; kind++)
        json_real(json, counter_names(kind)->key, usage->counters[kind]);
    json_end_object(json);
}

void write_kernels(yajl_gen json, const struct report *report)
{
    struct summary kernels = summarise(report, SUMMARY_KERNELS);
    struct kernel_usage *usage = measure(report, &kernels);
    json_begin_array(json, "kernels");
    for (size_t i = 0; i < kernels.rows.count; i++) {
        const struct summary_row *row = &kernels.rows.at[i];
        json_begin_object(json, NULL);
        json_text(json, "name", trace_string(report->trace, row->name));
        json_text(json, "short_name", trace_short_name(report->trace, row->longest));
        json_text(json, "kind", event_kind_name(trace_shape(report->trace, row->longest)->kind));
        write_durations(json, row);
        write_usage(json, report->trace, &usage[i]);
        json_end_object(json);
    }
    json_end_array(json);
    free(usage);
    summary_free(&kernels);
}
