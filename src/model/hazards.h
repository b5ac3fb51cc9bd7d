/* Host accesses that raced with a copy. */
#ifndef GAPSCOPE_MODEL_HAZARDS_H
#define GAPSCOPE_MODEL_HAZARDS_H

#include "base/vec.h"
#include "model/placement.h"

#include <stdint.h>

struct hazard {
    int64_t time;
    uint32_t process;
    uint32_t thread;
};

struct hazard_tables {
    VEC(struct hazard) hazards;
};

void hazard_tables_visit(struct hazard_tables *tables, vec_visitor *visit, void *context);

/* Fills a trace's empty tables from the builder's, which stay as they are. */
void hazard_tables_place(struct hazard_tables *placed, const struct hazard_tables *staged,
                         const struct placement *placement);

#endif
