/* Call stacks, and samples of them. */
#ifndef GAPSCOPE_MODEL_STACKS_H
#define GAPSCOPE_MODEL_STACKS_H

#include "base/vec.h"
#include "model/placement.h"

#include <stdint.h>

struct sample {
    int64_t time;
    uint32_t process;
    uint32_t thread;
    uint32_t stack;
};

struct stack_tables {
    VEC(struct sample) samples;
};

void stack_tables_visit(struct stack_tables *tables, vec_visitor *visit, void *context);

/* Fills a trace's empty tables from the builder's, which stay as they are. */
void stack_tables_place(struct stack_tables *placed, const struct stack_tables *staged,
                        const struct placement *placement);

#endif
