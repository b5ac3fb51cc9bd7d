/* For tests of importers: loading a file, and finding things in the trace. */
#ifndef GAPSCOPE_TESTS_IMPORT_CHECKS_H
#define GAPSCOPE_TESTS_IMPORT_CHECKS_H

#include "unit.h"

#include "import/load.h"

#include <string.h>

static inline struct trace *load(const char *path)
{
    struct error error;
    struct trace *trace = load_trace(&path, 1, NULL, &error);
    if (!trace)
        fatal("%s", error.message);
    return trace;
}

static inline uint32_t named(const struct trace *trace, const char *name)
{
    for (uint32_t event = 0; event < trace->start.count; event++)
        if (strcmp(trace_name(trace, event), name) == 0)
            return event;
    fatal("no event is named %s", name);
}

static inline const struct shape *shape_named(const struct trace *trace, const char *name)
{
    return trace_shape(trace, named(trace, name));
}

static inline const struct thread *thread_of(const struct trace *trace, const char *name)
{
    return &trace->threads.at[trace_lane(trace, named(trace, name))->owner];
}

static inline const struct device *device_of(const struct trace *trace, const char *name)
{
    return &trace->devices.at[trace_op_stream(trace, named(trace, name))->device];
}

#endif
