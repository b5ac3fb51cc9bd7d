/* The options that `report`, `diff` and `export` share. Each is a child parser for argp. */
#ifndef GAPSCOPE_CLI_REPORT_OPTIONS_H
#define GAPSCOPE_CLI_REPORT_OPTIONS_H

#include "cli/input.h"
#include "report/page.h"

/* FILE..., --from and --to. Give the parser a zeroed one of these as its input. */
struct trace_options {
    struct input_request request;
    struct window_options window;
};
extern const struct argp trace_argp;

/* --json, --top and --width, in the same way. */
struct layout_options {
    bool json;
    size_t top;
    int width;
};
extern const struct argp layout_argp;

struct page layout_page(const struct layout_options *layout);

/* --fail-on, for one trace or for two. The input is a struct gate. */
extern const struct argp report_gate_argp, diff_gate_argp;

#endif
