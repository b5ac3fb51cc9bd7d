/* C++ names, within bounds on time and size. */
#ifndef GAPSCOPE_BASE_DEMANGLE_H
#define GAPSCOPE_BASE_DEMANGLE_H

#include <stdint.h>

/* NULL where `name` is not a mangled name. Adds to `bytes_made`, also where it gives up. */
char *name_demangle(const char *name, uint64_t *bytes_made);

#endif
