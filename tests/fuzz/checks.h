/*
 * What must hold for whatever a file gives. Signed sums wrap in this program, so UBSan says nothing
 * of an overflow: it shows here, as a result that cannot be. A failed check aborts.
 */
#ifndef GAPSCOPE_TESTS_FUZZ_CHECKS_H
#define GAPSCOPE_TESTS_FUZZ_CHECKS_H

#include "model/trace.h"

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition), abort()))

enum opening { OPEN_ALONE, OPEN_WINDOW, OPEN_BESIDE_ANOTHER, OPEN_FOLLOWED, OPENING_COUNT };

enum output {
    OUTPUT_NONE,
    OUTPUT_OVERVIEW,
    OUTPUT_ALL_TEXT,
    OUTPUT_JSON,
    OUTPUT_CHROME,
    OUTPUT_COUNT
};

/* Checked, or NULL where the file is refused. */
struct trace *open_checked(const char *path, enum opening opening);
/* Diagnoses the trace, and writes one output. */
void check_results(const struct trace *trace, enum output output);

#endif
