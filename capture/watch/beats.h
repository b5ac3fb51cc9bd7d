/* What a watched program's own threads do at the taps: they cut its calls into steps. */
#ifndef GAPSCOPE_CAPTURE_WATCH_BEATS_H
#define GAPSCOPE_CAPTURE_WATCH_BEATS_H

#include "capture/on_demand/taps.h"
#include "capture/watch/pace.h"

extern const struct tap_listener beats_listener;
/* A feature's step_marked hook. */
void beats_mark(enum step_mark mark);

/* The rest are for the flush thread. */

/* What steps are counted by. It changes when the program goes on to another loop. */
struct step_source {
    uint32_t number; /* 0 before there is one */
    uint32_t stack;  /* at which a step ends, or 0 */
};

/* Takes the oldest finished step. False if there is none. */
bool beats_take(struct watched_step *step, struct step_source *source);
/* When the step in progress began, or 0 where steps are not being counted. */
int64_t beats_current_start(void);
/* Whether that step has launched far more than usual, as in an evaluation. */
bool beats_has_extra_work(void);
/* At each tick: looks for the call to count steps at, or for a new one if the old has stopped. */
void beats_learn(const struct pace *pace);
/* Since the last step, if there was any. */
bool beats_heard_a_launch(void);

#endif
