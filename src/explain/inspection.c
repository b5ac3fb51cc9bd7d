#include "explain/inspection.h"

#include "explain/prose.h"

#include <stdlib.h>
#include <string.h>

#define PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

char *where_inspected(const struct trace *trace, const struct inspected_line *line)
{
    return line->line ? xasprintf("%s:%u", basename(trace_string(trace, line->file)), line->line)
                      : NULL;
}

static bool has_conflicts(struct traffic shared)
{
    return shared.real > 1.05 * shared.ideal && shared.ideal > 0;
}

char *where_most_wasted(const struct trace *trace, const struct inspection *kernel)
{
    if (kernel->line_count == 0)
        return NULL;
    const struct inspected_line *line = &trace->inspections.lines.at[kernel->first_line];
    return wasted_sectors(line->of) > 0 || has_conflicts(line->of[TRAFFIC_SHARED])
               ? where_inspected(trace, line)
               : NULL;
}

char *phrase_traffic(const struct traffic of[TRAFFIC_KIND_COUNT])
{
    struct prose prose = {0};
    struct traffic loads = of[TRAFFIC_LOADS], stores = of[TRAFFIC_STORES],
                   shared = of[TRAFFIC_SHARED];
    if (loads.real > 0)
        say(&prose, "loads use %s of the memory that they move", SHARE(loads.ideal, loads.real));
    if (stores.real > 0)
        say(&prose, prose.text ? ", and stores %s" : "stores use %s of the memory that they move",
            SHARE(stores.ideal, stores.real));
    if (has_conflicts(shared))
        say(&prose, "%sbank conflicts make shared memory %.3g times slower", prose.text ? "; " : "",
            shared.real / shared.ideal);
    return prose.text ? prose.text : xstrdup("no loads or stores, but tensor maps are not counted");
}

char *ncu_command(const struct trace *trace, uint32_t launch)
{
    const struct inspection *kernel =
        inspection_of(&trace->inspections, trace_shape(trace, launch)->name);
    const char *name =
        kernel ? trace_string(trace, kernel->symbol) : trace_short_name(trace, launch);
    /* Only these letters go into a command, since a name from a trace must not become one. */
    int length = (int)strspn(name, PLAIN_LETTERS);
    bool is_exact = kernel && !name[length];
    uint32_t command = trace->processes.at[trace_op_stream(trace, launch)->process].command;
    return xasprintf("ncu --set full -c 3 %s-k %s%.*s %s",
                     kernel ? "--kernel-name-base mangled " : "", is_exact ? "" : "regex:", length,
                     name, command == NO_STRING ? "PROGRAM" : trace_string(trace, command));
}

char *phrase_inspection(const struct trace *trace)
{
    uint64_t launches = 0;
    for (size_t i = 0; i < trace->inspections.kernels.count; i++)
        launches += trace->inspections.kernels.at[i].launches;
    if (launches == 0)
        return NULL;
    return xasprintf(
        "--inspect measured %s of %s, whose time counts as not recorded. See --show=kernels.",
        show_counted(launches, "launch").text,
        show_counted(trace->inspections.kernels.count, "kernel").text);
}
