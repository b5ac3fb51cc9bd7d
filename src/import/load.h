/* Reading files of any known format into one trace. */
#ifndef GAPSCOPE_IMPORT_LOAD_H
#define GAPSCOPE_IMPORT_LOAD_H

#include "base/error.h"
#include "base/progress.h"
#include "model/trace.h"

/* Paths are files, folders of files, or "-". NULL on failure or when cancelled. */
struct trace *load_trace(const char *const *paths, size_t count, struct progress *progress,
                         struct error *error);

/* Reads .gaps files as they grow. They need not exist yet. */
struct follower;

struct follower *follower_new(const char *const *paths, size_t count);
/* Reads what was appended. `*trace` is a new trace of everything so far, or NULL if no news. */
bool follower_poll(struct follower *follower, struct progress *progress, struct trace **trace,
                   struct error *error);
void follower_free(struct follower *follower);

#endif
