/* The short times in which a watched run is recorded in full. All is for the flush thread. */
#ifndef GAPSCOPE_CAPTURE_WATCH_DETAIL_H
#define GAPSCOPE_CAPTURE_WATCH_DETAIL_H

#include "capture/watch/pace.h"

/* At the start, with 0, and before the first step of each loop that the program comes to. */
void detail_enter_loop(uint32_t number);
/* Asks for one soon. There may be no credit for it. */
void detail_ask(void);
/* Marks a step that CUPTI slowed, and takes out of it the time that we held the program. */
void detail_judge(struct watched_step *step);
/* At each tick. `has_worked` says that the program has launched its usual work since the last. */
void detail_steer(const struct pace *pace, bool has_worked, int64_t run_time);
/* At the end of the run. */
void detail_end(void);

#endif
