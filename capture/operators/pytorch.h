/* What PyTorch is doing on each thread: its ranges always, and its operators during a look. */
#ifndef GAPSCOPE_CAPTURE_OPERATORS_PYTORCH_H
#define GAPSCOPE_CAPTURE_OPERATORS_PYTORCH_H

#include "capture/operators/origins.h"

/*
 * One thread at a time calls these three. The first returns whether PyTorch can be listened to.
 * `idle` is called when very many operators have been heard that launched nothing.
 */
bool pytorch_attach(void (*idle)(void));
void pytorch_hear_ranges(bool on);
void pytorch_hear_operators(bool on);

/*
 * The origin of what this thread is launching. False where too little was heard to tell, as in a
 * backward pass whose forward pass came before the look.
 */
bool pytorch_origin(struct stored_origin *origin);
/* Whether the latest backward pass was such a one. */
bool pytorch_missed_forward(void);

/* In a forked child, and once recording is over. */
void pytorch_fall_silent(void);

#endif
