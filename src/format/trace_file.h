/*
 * Adding to a .gaps file that several processes share. Each write opens the file, locks it and
 * closes it again: NFS has no atomic appends, and a recorded program may close any descriptor.
 * Functions return 0 or an errno value. Needs only libc and zstd.
 */
#ifndef GAPSCOPE_FORMAT_TRACE_FILE_H
#define GAPSCOPE_FORMAT_TRACE_FILE_H

#include "format/chunk.h"

int64_t wall_clock_now(void);

/* Appends all of the bytes or none. */
int trace_file_write(int descriptor, const void *bytes, size_t size);
int trace_file_write_record(int descriptor, struct chunk_header header,
                            const struct record *record);

/* Locks, appends and unlocks. */
int trace_file_append_bytes(const char *path, const void *bytes, size_t size);
/* The same with one lasting chunk, of a process or a session. */
int trace_file_append(const char *path, uint64_t process, uint16_t flags,
                      const struct chunk_body *body);

struct trace_claim {
    uint64_t session;
    bool has_launcher; /* `record` will add the session's end */
    bool overwrite;
};

/* Starts the session's file, or joins it. EEXIST where the path holds something else. */
int trace_file_claim(const char *path, struct trace_claim claim);
bool trace_file_is_of(const char *path, uint64_t session);

#endif
