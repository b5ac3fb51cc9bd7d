#include "model/hazards.h"

void hazard_tables_visit(struct hazard_tables *tables, vec_visitor *visit, void *context)
{
    vec_visit(&tables->hazards, visit, context);
}

void hazard_tables_place(struct hazard_tables *placed, const struct hazard_tables *staged,
                         const struct placement *placement)
{
    for (size_t i = 0; i < staged->hazards.count; i++) {
        struct hazard item = staged->hazards.at[i];
        item.time = placement_time(placement, item.process, item.time);
        vec_push(&placed->hazards, item);
    }
}
