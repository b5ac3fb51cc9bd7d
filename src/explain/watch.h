/* The words for a watched run. Results are on the heap, and quote the trace. */
#ifndef GAPSCOPE_EXPLAIN_WATCH_H
#define GAPSCOPE_EXPLAIN_WATCH_H

#include "analysis/summary/watched_run.h"

/* "Watched 4,000 steps of 17.0 ms for 68.3 s: 3 were slow, which cost 1.20 s." */
char *phrase_watched_run(const struct trace *trace, const struct watched_run *run);
char *phrase_other_loop(const struct watched_run *other);

/* "14:03:22" by this machine's clock, with the date in a run of days. NULL where it is unknown. */
char *phrase_time_of_day(const struct trace *trace, int64_t time);

/* "512 ms saving a checkpoint" */
char *phrase_extra_time(const struct trace *trace, const struct diagnosis *diagnosis,
                        const struct extra_time *extra);
/* These two may give NULL. */
char *where_extra_time(const struct trace *trace, const struct diagnosis *diagnosis,
                       const struct extra_time *extra);
const char *extra_time_reason(const struct extra_time *extra);
/* As for the slow steps of a whole recording, such as "gap"; or NULL. */
const char *extra_time_difference(const struct extra_time *extra);

#endif
