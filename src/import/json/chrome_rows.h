/*
 * The pids and tids of a JSON trace, and its GPU work. What a row is, and whose the GPU's work is,
 * can come at the very end of the file, so both are held back until then.
 */
#ifndef GAPSCOPE_IMPORT_JSON_CHROME_ROWS_H
#define GAPSCOPE_IMPORT_JSON_CHROME_ROWS_H

#include "import/json/record.h"
#include "model/build/stack_writer.h"

/* A pid: a process, or a GPU. */
struct chrome_group {
    int64_t key;
    int64_t rank;
    uint32_t name;
    uint32_t process; /* NONE until it has host events */
    bool labelled_gpu;
};

/* A tid: a thread, or a stream. */
struct chrome_row {
    int64_t key;
    uint32_t group;
    uint32_t name;
    uint32_t thread;         /* NONE until it has host events */
    bool has_launch_details; /* on a GPU, only a stream has, whatever its name */
};

/* Where on a GPU something happens. */
struct chrome_place {
    int64_t pid; /* UNKNOWN for the process that calls CUDA */
    int64_t device;
    int64_t context;
    int64_t stream; /* UNKNOWN for the whole device */
};

enum held_kind {
    HELD_OP,
    HELD_OVERHEAD,
    HELD_DETAIL, /* of the call with its correlation id */
    HELD_MEMORY_LEVEL,
};

struct chrome_held {
    struct timing timing; /* an operation's or overhead's; the others use a part of it */
    /* A detail's awaited record, or 0; a memory level's bytes; a kind of collective plus 1, or 0.
     */
    int64_t value;
    uint32_t shape;
    uint32_t place : 30;
    uint32_t kind : 2; /* enum held_kind */
};

struct chrome_rows {
    struct builder *builder;
    uint32_t cycle; /* these two as in struct import_job */
    int64_t time_shift;
    struct stack_writer stacks;
    struct intern_table words; /* pids and tids that are not numbers */
    struct pair_map group_index;
    struct pair_map row_index;
    VEC(struct chrome_group) groups;
    VEC(struct chrome_row) rows;
    uint32_t last_row;

    struct intern_table places;
    VEC(struct chrome_held) held;
    uint32_t caller; /* the first process to call CUDA, or NONE */
    bool has_several_callers;
    int64_t latest;
    struct pair_map devices; /* by ordinal */
};

/* These find or create. */
uint32_t chrome_row_of(struct chrome_rows *rows, const struct json_record *event);
uint32_t chrome_process(struct chrome_rows *rows, uint32_t group);
uint32_t chrome_thread(struct chrome_rows *rows, uint32_t row);
uint32_t chrome_device(struct chrome_rows *rows, int64_t ordinal);

uint32_t chrome_string(struct chrome_rows *rows, const struct json_record *record,
                       enum json_field field);
/* 0 for none. Ids may start again in each profiling cycle, so the cycle is a part of them. */
uint64_t chrome_correlation(const struct chrome_rows *rows, const struct json_record *event,
                            enum json_field field);
/* A missing duration gives an UNKNOWN end. */
struct timing chrome_timing(struct chrome_rows *rows, const struct json_record *event);
void chrome_add_call(struct chrome_rows *rows, uint32_t row, uint32_t shape, struct timing timing);
void chrome_hold(struct chrome_rows *rows, struct chrome_place place, struct chrome_held held);

/*
 * Hands the builder what was held, and the names of processes and threads.
 * With `zero_is_untimed`, an operation at time 0 has no time if it also ends there, or if other
 * events come over an hour later.
 */
void chrome_release(struct chrome_rows *rows, bool zero_is_untimed);
void chrome_rows_free(struct chrome_rows *rows);

#endif
