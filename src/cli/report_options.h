/* The options that `report` and `diff` share. */
#ifndef GAPSCOPE_CLI_REPORT_OPTIONS_H
#define GAPSCOPE_CLI_REPORT_OPTIONS_H

#include "report/page.h"

#include <argp.h>

/* Give the child parser a zeroed one of these as its input. */
struct layout_options {
    bool json;
    size_t top;
    int width;
};
extern const struct argp layout_argp;

struct page layout_page(const struct layout_options *layout);

#endif
