/* cmocka, after the headers that it needs, and a seeded generator for property tests. */
#ifndef GAPSCOPE_TESTS_UNIT_H
#define GAPSCOPE_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* the name of base/error.h's function */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* In [0, limit), by splitmix64. */
static inline int64_t random_below(uint64_t *seed, int64_t limit)
{
    uint64_t value = *seed += 0x9E3779B97F4A7C15U;
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBU;
    return (int64_t)((value ^ (value >> 31)) % (uint64_t)limit);
}

#endif
