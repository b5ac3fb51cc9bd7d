/* How far long work has come, and a way to stop it, shared between two threads. */
#ifndef GAPSCOPE_BASE_PROGRESS_H
#define GAPSCOPE_BASE_PROGRESS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct progress {
    _Atomic uint64_t done;
    _Atomic uint64_t total;      /* 0 where unknown */
    _Atomic(const char *) stage; /* a literal, such as "reading" */
    atomic_bool cancelled;
};

/* Returns false once the work is to stop. `progress` may be NULL. */
static inline bool progress_update(struct progress *progress, const char *stage, uint64_t done,
                                   uint64_t total)
{
    if (!progress)
        return true;
    progress->stage = stage;
    progress->done = done;
    progress->total = total;
    return !progress->cancelled;
}

#endif
