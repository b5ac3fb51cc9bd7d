/* C++ kernel names made readable. Each function returns a heap string. */
#ifndef GAPSCOPE_BASE_NAMES_H
#define GAPSCOPE_BASE_NAMES_H

#include <stdint.h>

/* NULL where `name` is not a mangled name. Adds to `bytes_made`, also where it gives up. */
char *name_demangle(const char *name, uint64_t *bytes_made);

/*
 * The part of a demangled name that tells it from others: the function without its namespaces and
 * parameters, and the functors among its template arguments.
 * "void at::native::elementwise_kernel<4, at::native::MulFunctor<float>>(int)" gives
 * "elementwise_kernel<MulFunctor>".
 */
char *name_shorten(const char *name);

#endif
