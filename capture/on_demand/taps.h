/*
 * Hears the program's calls into the driver without CUPTI, whose mere presence slows a graph by a
 * fifth. A tap is a function of ours that the program calls in place of the driver's.
 */
#ifndef GAPSCOPE_CAPTURE_ON_DEMAND_TAPS_H
#define GAPSCOPE_CAPTURE_ON_DEMAND_TAPS_H

#include "capture/core/feature.h"

struct tap {
    uintptr_t function;
    struct call_type type; /* without a cbid */
    size_t name_length;    /* as the programmer wrote it */
    uint8_t kernel_place;  /* among the arguments of a launch; also that of a graph */
    uint8_t stream_place;  /* plus 1, or 0 */
    bool stream_is_in_config;
    bool ends_a_context;
};

struct tapped_call {
    const struct tap *tap;
    const uintptr_t *arguments;
    int64_t start; /* the listener's */
};

/* These run on the calling thread, and must keep errno. */
struct tap_listener {
    void (*enter)(struct tapped_call *call);
    void (*exit)(const struct tapped_call *call);
};

/* The flush thread calls these. A library may fill its table at any time, so place taps again. */
void taps_place(void);
/* Gives the program the driver's addresses back. A copy of a tap's stays valid. */
void taps_remove(void);
/* `listener` may be NULL. While they are off, taps only pass calls on. */
void taps_turn_on(const struct tap_listener *listener);
void taps_turn_off(void);

/* Whether work was submitted since the last call. */
bool taps_heard_work(void);
bool taps_know_of_a_capture(void);
/* It changes whenever a context may have been destroyed. */
uint32_t taps_context_epoch(void);

/* A feature's call_enter hook. The second says whether work has gone past the taps since. */
void taps_compare_with_cupti(struct call *call);
bool taps_were_bypassed(void);

/* A feature's forked hook. */
void taps_forget_parent(void);

#endif
