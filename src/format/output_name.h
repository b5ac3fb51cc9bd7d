/* The names of trace files. Needs only libc. */
#ifndef GAPSCOPE_FORMAT_OUTPUT_NAME_H
#define GAPSCOPE_FORMAT_OUTPUT_NAME_H

#include "format/trace_file.h"

#include <limits.h>

/* Replaces %p, %h, %q{VAR} and %%. Returns NULL, or what is wrong with the pattern. */
const char *output_name_expand(const char *pattern, char path[PATH_MAX]);

/* run.gaps gives run.1.gaps, run.2.gaps and so on. False where that is too long. */
bool output_name_number(const char *wanted, int number, char path[PATH_MAX]);

/* Claims `path`, else the first free of its numbered names, which it leaves in `path`. */
int output_name_claim_free(char path[PATH_MAX], struct trace_claim claim);

/* What to do about a trace file's errno value. */
const char *output_remedy(int cause);

#endif
