/* The memory that the check's GPU code shares with the shim. */
#ifndef GAPSCOPE_CAPTURE_STREAM_CHECK_DEVICE_TABLES_H
#define GAPSCOPE_CAPTURE_STREAM_CHECK_DEVICE_TABLES_H

#include <stdint.h>

enum access_kind { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC, ACCESS_KINDS };

enum {
    GRANULE_BYTES = 1 << 15,
    GRANULE_WORDS = GRANULE_BYTES / 32,
    SCRATCH_SLOTS = 1 << 13,
    RING_RUNS = 1 << 18,
    COLLECT_BLOCKS = 64,
    COLLECT_THREADS = 256,
    MAX_GUESSES = 12,
    GUESSED_BYTES = 16,
    /*
     * The nodes of a graph cannot be given a table each. With this bit in the table's address, they
     * put the tag of their grid in its keys.
     */
    TAGS_GRIDS = 1,
    TAG_SHIFT = 48,
};

#define GRID_TAG(grid_id) ((uint16_t)((grid_id) | 0x8000))

/* Places that a kernel may touch unseen. It counts as writing those whose bytes change. */
struct guesses {
    uint64_t addresses[MAX_GUESSES];
    uint32_t count;
};

/* In device memory, one for each stream: a bit for each byte that the running kernel touches. */
struct scratch {
    unsigned long long keys[SCRATCH_SLOTS]; /* the tag over granule * ACCESS_KINDS + kind, or 0 */
    uint32_t bits[SCRATCH_SLOTS][GRANULE_WORDS];
    struct guesses guesses;
    uint64_t guessed_digests[MAX_GUESSES]; /* of their bytes before the kernel */
    uint32_t runs_reserved;                /* by the collection in progress */
    uint32_t runs_written;                 /* by all earlier ones */
    uint32_t runs_read;                    /* by the host, when the kernel began */
    uint32_t blocks_done;
    uint32_t is_partial;
};

struct access_run {
    uint64_t address;
    uint32_t bytes;
    uint16_t kind; /* enum access_kind */
    uint16_t tag;  /* of its grid, or 0 */
};

/* In host memory, one for each stream. */
struct run_ring {
    uint32_t runs_read;
    struct access_run runs[RING_RUNS];
};

/* In host memory, one for each operation. Times are on the GPU's clock. */
struct operation_result {
    uint64_t start;
    uint64_t end;
    uint32_t first_run;
    uint32_t run_count;
    uint32_t is_partial;      /* it touched more than was noted */
    uint32_t changed_guesses; /* a bit for each */
    uint32_t serial;          /* of the operation in its stream; written last */
};

#endif
