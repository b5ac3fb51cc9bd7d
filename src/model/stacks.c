#include "model/stacks.h"

void stack_tables_visit(struct stack_tables *tables, vec_visitor *visit, void *context)
{
    vec_visit(&tables->samples, visit, context);
}

void stack_tables_place(struct stack_tables *placed, const struct stack_tables *staged,
                        const struct placement *placement)
{
    for (size_t i = 0; i < staged->samples.count; i++) {
        struct sample item = staged->samples.at[i];
        item.time = placement_time(placement, item.process, item.time);
        vec_push(&placed->samples, item);
    }
}
