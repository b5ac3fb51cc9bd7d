/* What `record` says when the program has ended. */
#ifndef GAPSCOPE_REPORT_VERDICT_H
#define GAPSCOPE_REPORT_VERDICT_H

#include "model/trace.h"

#include <stdio.h>

struct diagnosis;

/* At most five lines: what was recorded, how busy, why idle, the top finding, what to run next. */
void verdict_print(FILE *out, const char *path, const struct trace *trace,
                   const struct diagnosis *diagnosis);

#endif
