/* C++ kernel names made readable. Each function returns a heap string. */
#ifndef GAPSCOPE_BASE_NAMES_H
#define GAPSCOPE_BASE_NAMES_H

/* NULL where `name` is not a mangled name. */
char *name_demangle(const char *name);

/*
 * The part of a demangled name that tells it from others: the function without its namespaces and
 * parameters, and the functors among its template arguments.
 * "void at::native::elementwise_kernel<4, at::native::MulFunctor<float>>(int)" gives
 * "elementwise_kernel<MulFunctor>".
 */
char *name_shorten(const char *name);

#endif
