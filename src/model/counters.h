/* Values of a device over time. */
#ifndef GAPSCOPE_MODEL_COUNTERS_H
#define GAPSCOPE_MODEL_COUNTERS_H

#include "base/vec.h"
#include "model/placement.h"

#include <stdint.h>

struct counter_point {
    int64_t time;
    double value;
    uint32_t process;
};

struct counter_tables {
    VEC(struct counter_point) points;
};

void counter_tables_visit(struct counter_tables *tables, vec_visitor *visit, void *context);

/* Fills a trace's empty tables from the builder's, which stay as they are. */
void counter_tables_place(struct counter_tables *placed, const struct counter_tables *staged,
                          const struct placement *placement);

#endif
