/* The bounded pool of buffers that CUPTI fills with activity records. */
#ifndef GAPSCOPE_CAPTURE_BUFFERS_H
#define GAPSCOPE_CAPTURE_BUFFERS_H

#include "capture/feature.h"

CUptiResult buffers_start(void);

/*
 * For the flush thread. Emits the records that CUPTI has delivered; after the `last` flush, those
 * without times are unfinished. Returns a time before the launch of all that it saw.
 */
int64_t buffers_drain(bool last);

/*
 * CUPTI withholds a buffer while any operation in it is running, but fills in the others' times.
 * This emits those, and the running ones as unfinished, from buffers lent before `flushed`.
 */
void buffers_read_withheld(int64_t flushed);
bool buffers_have_news(void);
/* Records that had no room in the pool, since the last call. */
uint64_t buffers_take_discarded(void);

#endif
