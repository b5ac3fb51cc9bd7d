/* What each GPU is, and what its counters, memory and migrations came to. */
#ifndef GAPSCOPE_REPORT_DEVICES_H
#define GAPSCOPE_REPORT_DEVICES_H

#include "analysis/diagnosis.h"
#include "report/json.h"
#include "report/page.h"

/* Those that are known, in as many columns as fit. */
void device_print_parameters(struct page *page, const struct device_params *params);

/* For each device that has any: its counters, memory in use and unified-memory traffic. */
void devices_print_usage(struct page *page, const struct trace *trace,
                         const struct diagnosis *diagnosis);

/* Each device's parameters; devices that are alike share one list. */
void devices_print(struct page *page, const struct trace *trace);

/* Writes "parameters", "counters", "peak_memory_bytes" and "unified_memory" into an open object. */
void device_json(yajl_gen json, const struct trace *trace, const struct diagnosis *diagnosis,
                 uint32_t device);

#endif
