/* The file that `record --force` is to overwrite. It stays until there is a trace to replace it. */
#ifndef GAPSCOPE_CLI_OLD_FILE_H
#define GAPSCOPE_CLI_OLD_FILE_H

#include <stdbool.h>

/* Both are NULL where nothing was moved. */
struct old_file {
    char *path;
    char *aside;
};

struct old_file old_file_move_aside(const char *path);
/* Removes it if it has been replaced, else puts it back. */
void old_file_settle(struct old_file *old, bool replaced);

#endif
