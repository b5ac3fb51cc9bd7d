/* SQLite is not under test, and its many small allocations are slow under ASan: it reuses them. */
#include "fuzz.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

/* The functions here run too often to be worth watching. */
#define UNWATCHED __attribute__((no_sanitize("coverage", "address", "undefined")))

struct block {
    struct block *next_free;
    size_t bits; /* of its size, a power of two */
};

static struct block *free_blocks[64];

UNWATCHED static void *take(int size)
{
    size_t bits = 64 - (size_t)__builtin_clzll(((unsigned long long)size + 7) | 15);
    struct block *block = free_blocks[bits];
    if (block)
        free_blocks[bits] = block->next_free;
    else if (!(block = malloc(sizeof *block + ((size_t)1 << bits))))
        return NULL;
    block->bits = bits;
    return block + 1;
}

UNWATCHED static void give_back(void *data)
{
    struct block *block = (struct block *)data - 1;
    block->next_free = free_blocks[block->bits];
    free_blocks[block->bits] = block;
}

UNWATCHED static int size_of(void *data)
{
    return (int)(((size_t)1 << ((struct block *)data - 1)->bits) - 8);
}

static void *resize(void *data, int size)
{
    if (size <= size_of(data))
        return data;
    void *grown = take(size);
    if (grown) {
        memcpy(grown, data, (size_t)size_of(data));
        give_back(data);
    }
    return grown;
}

UNWATCHED static int round_up(int size)
{
    return (size + 7) & ~7;
}

static int start(void *context)
{
    (void)context;
    return SQLITE_OK;
}

void speed_up_sqlite(void)
{
    sqlite3_mem_methods methods = {take, give_back, resize, size_of, round_up, start, NULL, NULL};
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_MALLOC, &methods);
}
