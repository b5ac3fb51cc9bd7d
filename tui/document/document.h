/* A loaded trace, kept for as long as the viewer or one of its jobs uses it. */
#ifndef GAPSCOPE_TUI_DOCUMENT_DOCUMENT_H
#define GAPSCOPE_TUI_DOCUMENT_DOCUMENT_H

#include "analysis/summary/watched_run.h"
#include "base/intern.h"
#include "explain/explain.h"
#include "tui/document/names.h"
#include "tui/document/options.h"

/* For a parameter that a function takes only in order to fit a table of functions. */
#define IGNORED __attribute__((unused))

/* [from, to) */
struct period {
    int64_t from;
    int64_t to;
};

static inline int64_t period_length(struct period period)
{
    return period.to - period.from;
}

static inline int64_t period_middle(struct period period)
{
    return period.from + period_length(period) / 2;
}

static inline bool period_equals(struct period a, struct period b)
{
    return a.from == b.from && a.to == b.to;
}

/* Whether an item, which may be an instant, lies partly within a period. */
static inline bool period_touches(struct period item, struct period period)
{
    return item.from < period.to && (item.to > period.from || item.from >= period.from);
}

struct document {
    const struct trace *trace;
    const struct diagnosis *diagnosis;
    struct loaded_trace loaded;
    struct telling_words words;
    struct pair_map rivals;     /* by operation: one in another stream that it races with */
    struct watched_run watched; /* empty unless the trace is of `record --watch` */
    int references;             /* only the viewer's thread counts them */
};

/* It takes a while, so it belongs on the thread that loaded the trace. */
struct document *document_new(struct loaded_trace loaded);
/* Both accept NULL. */
struct document *document_retain(struct document *document);
void document_release(struct document *document);

/* Of the run, which an excerpt from its past does not reach. */
static inline int64_t document_end(const struct document *document)
{
    return max64(document->trace->totals.end, document->loaded.excerpt.run_end);
}

static inline bool document_is_excerpt(const struct document *document)
{
    return document->loaded.excerpt.from > 0 || document->loaded.excerpt.to > 0;
}

static inline uint32_t document_rival(const struct document *document, uint32_t event)
{
    return pair_map_get(&document->rivals, event, 0);
}

struct period document_whole(const struct document *document);
/* From the first operation to the last; the whole trace where there is none. */
struct period document_activity(const struct document *document);

/* The loop that the viewer speaks of, or NULL. */
static inline const struct loop *document_loop(const struct document *document)
{
    return main_loop(&document->diagnosis->steps);
}

static inline struct period steady_period(const struct loop *loop)
{
    return (struct period){loop->steady_start, loop->end};
}

static inline struct period step_period(const struct step *step)
{
    return (struct period){step->finish - step->duration, step->finish};
}

/* The parts of a period in which a device was busy, and idle. The rest is outside its span. */
struct device_use {
    int64_t busy;
    int64_t waiting; /* the part of `busy` in which it only waited for other ranks */
    struct idle_time idle;
    int64_t unrecorded; /* where it has been taken out of `idle` */
};

struct device_use document_device_use(const struct document *document, uint32_t device,
                                      struct period period);
/* The same without the time that was not recorded, in which the device may have been busy. */
struct device_use document_recorded_use(const struct document *document, uint32_t device,
                                        struct period period);

/* The record of a step that is slow. */
const struct slow_step *document_slow_step(const struct document *document, uint32_t step);

/* The mean over the GPUs that the step's process uses. */
struct device_use document_step_use(const struct document *document, const struct step *step);

/* The device's gaps that overlap a period are [*first, *stop). */
void document_gaps_in(const struct document *document, uint32_t device, struct period period,
                      uint32_t *first, uint32_t *stop);

#endif
