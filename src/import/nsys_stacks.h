/* The backtraces and CPU samples of an Nsight Systems export. They name functions, not lines. */
#ifndef GAPSCOPE_IMPORT_NSYS_STACKS_H
#define GAPSCOPE_IMPORT_NSYS_STACKS_H

#include "import/cupti.h"
#include "model/stack_writer.h"

/* Fills `stacks` with the stack of each (call chain id, 0) in a table. */
void nsys_read_stacks(struct database *database, const char *table, struct stack_writer *writer,
                      struct pair_map *stacks);

/* Call after the events: only threads that have some get their samples. */
void nsys_read_samples(struct cupti_reader *cupti, struct stack_writer *writer);

#endif
