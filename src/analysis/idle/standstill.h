/* Whether a job that has stopped launching is stuck. */
#ifndef GAPSCOPE_ANALYSIS_IDLE_STANDSTILL_H
#define GAPSCOPE_ANALYSIS_IDLE_STANDSTILL_H

#include "model/trace.h"

/* The first operation that the process left unfinished, or NONE. */
uint32_t running_op(const struct trace *trace, uint32_t process);
bool all_stand_still(const struct trace *trace);

#endif
