/* Hash tables. Zero-initialise one and use it. */
#ifndef GAPSCOPE_BASE_INTERN_H
#define GAPSCOPE_BASE_INTERN_H

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

/* The value of an index that refers to nothing. */
#define NONE UINT32_MAX

/* Numbers distinct byte strings 0, 1, 2... in order of first sight. Keys must have no padding. */
struct intern_table {
    VEC(char) bytes; /* each key, then a NUL */
    VEC(uint64_t) offsets;
    VEC(uint64_t) slots; /* hash in the high half, id + 1 in the low */
};

/* The key's id. `added`, where not NULL, says whether the key is new. */
uint32_t intern(struct intern_table *table, const void *key, size_t length, bool *added);
/* The key's id, or NONE. */
uint32_t intern_find(const struct intern_table *table, const void *key, size_t length);
/* Unaligned, and valid until the next intern(). */
const char *intern_key(const struct intern_table *table, uint32_t id);
size_t intern_count(const struct intern_table *table);
void intern_free(struct intern_table *table);

/* A map from a pair of numbers to an index. */
struct pair_map {
    struct intern_table keys;
    VEC(uint32_t) values;
};

/* The key's value, which starts as NONE. Valid until the next call. */
uint32_t *pair_map_slot(struct pair_map *map, uint64_t a, uint64_t b);
uint32_t pair_map_get(const struct pair_map *map, uint64_t a, uint64_t b);
void pair_map_free(struct pair_map *map);

#endif
