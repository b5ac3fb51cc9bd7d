#include "model/counters.h"

void counter_tables_visit(struct counter_tables *tables, vec_visitor *visit, void *context)
{
    vec_visit(&tables->points, visit, context);
}

void counter_tables_place(struct counter_tables *placed, const struct counter_tables *staged,
                          const struct placement *placement)
{
    for (size_t i = 0; i < staged->points.count; i++) {
        struct counter_point item = staged->points.at[i];
        item.time = placement_time(placement, item.process, item.time);
        vec_push(&placed->points, item);
    }
}
