/*
 * PyTorch's callback tells of the optimizer, but slows each node of a backward pass, even one that
 * it does not hear. So the kernel that ends the optimizer is learnt, and stands in for it. Pure.
 */
#ifndef GAPSCOPE_CAPTURE_WATCH_OPTIMIZER_END_H
#define GAPSCOPE_CAPTURE_WATCH_OPTIMIZER_END_H

#include "base/arith.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    AGREEING_STEPS = 16,
    OVERDUE_STEPS = 3,
    TAIL_PART = 4, /* of a step, in which the kernel may come again for more parameters */
};

/* One starts as zero. `launches` is always the count since the last step ended. */
struct optimizer_end {
    _Atomic uint32_t token;
    _Atomic uint32_t agreeing; /* steps in a row */
    _Atomic int64_t step_launches;
    _Atomic int64_t first_at; /* the token's first place in this step, or 0 */
};

static inline bool optimizer_end_is_learnt(const struct optimizer_end *end)
{
    return end->agreeing >= AGREEING_STEPS;
}

/* It may be overdue because the program is evaluating, or because its optimizer has changed. */
static inline bool optimizer_end_needs_marks(const struct optimizer_end *end, int64_t launches)
{
    return !optimizer_end_is_learnt(end) || launches > OVERDUE_STEPS * end->step_launches;
}

/* Returns whether this launch ends a step. */
static inline bool optimizer_end_hear(struct optimizer_end *end, uint32_t token, int64_t launches)
{
    if (token != end->token)
        return false;
    if (!end->first_at)
        end->first_at = launches;
    return optimizer_end_is_learnt(end) && launches > end->step_launches / TAIL_PART;
}

/* At the callback's mark. Returns how many steps have ended that no launch was taken to end. */
static inline int64_t optimizer_end_mark(struct optimizer_end *end, uint32_t last_token,
                                         int64_t launches)
{
    bool was_learnt = optimizer_end_is_learnt(end);
    if (was_learnt && last_token == end->token)
        return 0;
    int64_t usual = max64(end->step_launches, 1);
    /* A token that comes early in a step does not do. */
    bool agrees = last_token == end->token && end->first_at &&
                  launches - end->first_at <= launches / (2 * TAIL_PART);
    end->step_launches = launches;
    end->token = last_token;
    end->first_at = 0;
    end->agreeing = agrees ? end->agreeing + 1 : 0;
    return was_learnt ? max64((launches + usual / 2) / usual, 1) : 1;
}

#endif
