/* Kernel names made short. */
#ifndef GAPSCOPE_BASE_NAMES_H
#define GAPSCOPE_BASE_NAMES_H

/*
 * As a heap string, the part of a demangled name that tells it from others: the function without
 * its namespaces and parameters, and the functors among its template arguments. "void
 * at::native::elementwise_kernel<4, at::native::MulFunctor<float>>(int)" gives
 * "elementwise_kernel<MulFunctor>".
 */
char *name_shorten(const char *name);

#endif
