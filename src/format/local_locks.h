/* Some shared file systems grant a lock without telling the other hosts. Needs only libc. */
#ifndef GAPSCOPE_FORMAT_LOCAL_LOCKS_H
#define GAPSCOPE_FORMAT_LOCAL_LOCKS_H

#include <stdbool.h>
#include <sys/types.h>

/* `mounts` is a file in the form of /proc/self/mountinfo. */
bool keeps_locks_local(const char *mounts, dev_t device);

#endif
