/* What stood out in each loop of a watched run: slowdowns and then slow steps, each by time. */
#ifndef GAPSCOPE_EXPLAIN_WATCHED_NEWS_H
#define GAPSCOPE_EXPLAIN_WATCHED_NEWS_H

#include "analysis/summary/watched_run.h"

/* The texts quote the trace. */
struct news_item {
    char *what;  /* "Step 600, at 3.36 s (06:11:48), took 333 ms instead of 4.80 ms" */
    char *why;   /* or NULL */
    char *where; /* or NULL */
};

struct news_item slow_step_news(const struct trace *trace, const struct diagnosis *diagnosis,
                                const struct slow_moment *slow);
void news_item_free(struct news_item *item);

struct watched_news {
    VEC(struct news_item) items;
    size_t left_out;
};

/* The `most` costliest. */
struct watched_news watched_news_of(const struct trace *trace, const struct diagnosis *diagnosis,
                                    const struct watched_run *run, size_t most);
void watched_news_free(struct watched_news *news);

#endif
