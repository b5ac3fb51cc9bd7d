/* The words for a job that has stopped launching. A `char *` is on the heap, and quotes the trace.
 */
#ifndef GAPSCOPE_EXPLAIN_STANDSTILL_H
#define GAPSCOPE_EXPLAIN_STANDSTILL_H

#include "analysis/diagnosis.h"

/* Whether all that was seen is GPUs that are busy with earlier work. */
bool standstill_may_be_a_long_queue(const struct trace *trace);
/* "The job stands still: ...", or an aside where it is not the main news. NULL without any. */
char *phrase_standstill(const struct trace *trace, const struct diagnosis *diagnosis);

/* What its GPU is doing, and its last collective. NULL where nothing is known. */
char *phrase_standing_gpu(const struct trace *trace, const struct standing_process *standstill);

/* The CUDA call that it is in, as the program made it; or NULL. */
char *standing_call(const struct trace *trace, const struct standing_thread *thread);
/* False for a library's own thread that only sleeps. */
bool standing_thread_matters(const struct trace *trace, const struct standing_thread *thread);
/* "in cudaStreamSynchronize", "waiting for a lock" */
char *phrase_standing_thread(const struct trace *trace, const struct standing_thread *thread);

/* "asleep", "computing" */
const char *blocked_on_doing(enum blocked_on blocked);

#endif
