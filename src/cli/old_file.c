#include "cli/old_file.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct old_file old_file_move_aside(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, W_OK) != 0)
        return (struct old_file){0};
    struct old_file old = {.path = realpath(path, NULL)};
    old.aside = old.path ? xasprintf("%s.old-%d", old.path, (int)getpid()) : NULL;
    if (old.aside && rename(old.path, old.aside) == 0)
        return old;
    free(old.path);
    free(old.aside);
    return (struct old_file){0};
}

void old_file_settle(struct old_file *old, bool replaced)
{
    if (old->aside && replaced)
        unlink(old->aside);
    else if (old->aside && rename(old->aside, old->path) != 0)
        complain("the old %s is now %s: %s", old->path, old->aside, strerror(errno));
    free(old->path);
    free(old->aside);
    *old = (struct old_file){0};
}
