/* A heap string that is written piece by piece. Zero-initialise one. */
#ifndef GAPSCOPE_ANALYSIS_PROSE_H
#define GAPSCOPE_ANALYSIS_PROSE_H

#include "base/error.h"
#include "base/units.h"

struct prose {
    char *text;
};

void say(struct prose *prose, const char *format, ...) PRINTF_LIKE(2);
/* Appends a heap string, and frees it. */
void say_and_free(struct prose *prose, char *text);
/* "1 call", "1,204 calls"; the plural of "copy" is "copies". */
void say_count(struct prose *prose, int64_t count, const char *noun);
/* The text, which the caller frees. */
char *prose_finish(struct prose *prose);

/* For say(): valid until the end of the statement. */
#define DURATION(ns) (show_duration(ns).text)
#define SHARE(part, whole) (show_share((double)(part), (double)(whole)).text)

#endif
