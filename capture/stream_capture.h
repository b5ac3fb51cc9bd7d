/* Which streams are being captured into graphs, told from the calls alone. */
#ifndef GAPSCOPE_CAPTURE_STREAM_CAPTURE_H
#define GAPSCOPE_CAPTURE_STREAM_CAPTURE_H

#include "capture/api_calls.h"

bool stream_is_captured(const struct call *call);
/* After a call that has a stream. A capture spreads to the streams that wait for its events. */
void stream_capture_follow(struct call *call, enum call_duty duty);

#endif
