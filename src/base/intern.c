#include "base/intern.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint32_t hash_key(const void *key, size_t length)
{
    return (uint32_t)XXH3_64bits(key, length);
}

static size_t key_length(const struct intern_table *table, uint32_t id)
{
    size_t end = id + 1 < table->offsets.count ? table->offsets.at[id + 1] : table->bytes.count;
    return end - table->offsets.at[id] - 1;
}

/* The slot that holds the key, or the empty one where it belongs. */
static size_t probe(const struct intern_table *table, uint32_t hash, const void *key, size_t length)
{
    size_t mask = table->slots.count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        uint64_t slot = table->slots.at[at];
        uint32_t id = (uint32_t)slot - 1;
        if (slot == 0 || (slot >> 32 == hash && key_length(table, id) == length &&
                          memcmp(intern_key(table, id), key, length) == 0))
            return at;
    }
}

static void double_slots(struct intern_table *table)
{
    __typeof__(table->slots) old = table->slots;
    memset(&table->slots, 0, sizeof table->slots);
    vec_resize(&table->slots, old.count ? old.count * 2 : 64);
    size_t mask = table->slots.count - 1;
    for (size_t i = 0; i < old.count; i++) {
        if (old.at[i] == 0)
            continue;
        size_t at = (old.at[i] >> 32) & mask;
        while (table->slots.at[at] != 0)
            at = (at + 1) & mask;
        table->slots.at[at] = old.at[i];
    }
    vec_free(&old);
}

uint32_t intern(struct intern_table *table, const void *key, size_t length, bool *added)
{
    if (table->offsets.count * 2 >= table->slots.count)
        double_slots(table);
    uint32_t hash = hash_key(key, length);
    uint64_t *slot = &table->slots.at[probe(table, hash, key, length)];
    if (added)
        *added = *slot == 0;
    if (*slot == 0) {
        size_t offset = table->bytes.count;
        vec_resize(&table->bytes, offset + length + 1);
        memcpy(table->bytes.at + offset, key, length);
        vec_push(&table->offsets, offset);
        *slot = (uint64_t)hash << 32 | table->offsets.count;
    }
    return (uint32_t)*slot - 1;
}

uint32_t intern_find(const struct intern_table *table, const void *key, size_t length)
{
    if (table->slots.count == 0)
        return NONE;
    return (uint32_t)table->slots.at[probe(table, hash_key(key, length), key, length)] - 1;
}

const char *intern_key(const struct intern_table *table, uint32_t id)
{
    return table->bytes.at + table->offsets.at[id];
}

size_t intern_count(const struct intern_table *table)
{
    return table->offsets.count;
}

void intern_free(struct intern_table *table)
{
    vec_free(&table->bytes);
    vec_free(&table->offsets);
    vec_free(&table->slots);
}

/* Inlined for a key of known length, hashing and comparing it take a few instructions. */
#define FOR_ONE_LENGTH __attribute__((flatten))

FOR_ONE_LENGTH uint32_t *pair_map_slot(struct pair_map *map, uint64_t a, uint64_t b)
{
    uint64_t key[] = {a, b};
    uint32_t id = intern(&map->keys, key, sizeof key, NULL);
    if (id == map->values.count)
        vec_push(&map->values, NONE);
    return &map->values.at[id];
}

FOR_ONE_LENGTH uint32_t pair_map_get(const struct pair_map *map, uint64_t a, uint64_t b)
{
    uint64_t key[] = {a, b};
    uint32_t id = intern_find(&map->keys, key, sizeof key);
    return id == NONE ? NONE : map->values.at[id];
}

void pair_map_free(struct pair_map *map)
{
    intern_free(&map->keys);
    vec_free(&map->values);
}
