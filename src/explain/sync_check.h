/* What `record --check-sync` covered, so that a run without errors is not taken for a proof. */
#ifndef GAPSCOPE_EXPLAIN_SYNC_CHECK_H
#define GAPSCOPE_EXPLAIN_SYNC_CHECK_H

#include "analysis/diagnosis.h"
#include "base/units.h"

struct coverage {
    const char *key; /* for JSON; NULL ends the table */
    enum { CHECKED_BY_NEITHER, CHECKED_BY_HOST, CHECKED_BY_DEVICE } checker;
};

extern const struct coverage sync_check_coverage[];
bool sync_check_covers(const struct trace *trace, const struct coverage *coverage);

/* "stream 3", "the default stream" */
struct shown show_racing_lane(const struct trace *trace, const struct hazard *race,
                              struct racing_side side);

/* On the heap. */
char *where_racing_call(const struct trace *trace, const struct diagnosis *diagnosis,
                        const struct hazard *race, const struct hazard_call *call);

/* Sentences on the heap, or NULL for a run without the check. */
char *phrase_sync_check(const struct trace *trace);

#endif
