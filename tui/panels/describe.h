/* Things of the trace, put into words for the details and for the tables' rows. */
#ifndef GAPSCOPE_TUI_PANELS_DESCRIBE_H
#define GAPSCOPE_TUI_PANELS_DESCRIBE_H

#include "tui/viewer.h"

/* Whether the screen is so large that the findings stay in sight, beside or below the details. */
bool details_share_panel(const struct viewer *viewer);

void describe_verdict(struct viewer *viewer, struct sheet *sheet);
void describe_findings(struct viewer *viewer, struct sheet *sheet);
void describe_no_findings(struct viewer *viewer, struct sheet *sheet);
void describe_device_use(const struct viewer *viewer, uint32_t device, struct sheet *sheet);
void describe_finding(const struct document *document, const struct finding *finding,
                      struct sheet *sheet);
void describe_fix(const struct document *document, const struct finding *finding,
                  struct sheet *sheet);
/* An item of the selected row. */
void describe_item(struct viewer *viewer, uint32_t item, struct sheet *sheet);
void describe_gap(struct viewer *viewer, uint32_t gap, struct sheet *sheet);
void describe_event(const struct document *document, uint32_t event, struct sheet *sheet);
void describe_hazard(const struct document *document, uint32_t hazard, struct sheet *sheet);
void describe_occupancy(const struct trace *trace, uint32_t kernel, struct sheet *sheet);
void describe_log_tail(const struct viewer *viewer, struct sheet *sheet);

/* " in this range" while there is one, else nothing. */
const char *in_the_range(const struct viewer *viewer);
/* Adds "host 98%, launch 2%". */
void describe_causes(const struct idle_time *idle, struct sheet *sheet);
/* Adds the kind, as in "sync-stall (problem)". */
void describe_finding_kind(const struct finding *finding, struct sheet *sheet);

/* The finding's weightiest instance within the range, or NULL where it has none there. */
const struct instance *instance_in_scope(const struct viewer *viewer,
                                         const struct finding *finding);
/* Or NULL. */
const struct finding *finding_of_hazard(const struct document *document, uint32_t hazard);

#endif
