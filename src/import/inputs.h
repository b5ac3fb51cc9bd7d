/* The files that paths on a command line stand for. */
#ifndef GAPSCOPE_IMPORT_INPUTS_H
#define GAPSCOPE_IMPORT_INPUTS_H

#include "base/intern.h"

#include <stdbool.h>

struct input_file {
    char *path;
    int64_t size;        /* 0 for a pipe */
    bool from_folder;    /* so it need not be a trace */
    bool has_newer_twin; /* which was passed over for it */
    bool was_read;
};

struct input_list {
    VEC(struct input_file) files;
    struct intern_table seen;
};

/*
 * A folder stands for its files, in natural order. A file comes once, however often it is named,
 * and not at all where it only repeats another in a different form.
 * Returns whether the path names a file that was listed before.
 */
bool inputs_add(struct input_list *list, const char *path);
/* The path of an earlier file that was read and has the same bytes, or NULL. */
const char *inputs_original_of(const struct input_list *list, size_t index);
void inputs_free(struct input_list *list);

#endif
