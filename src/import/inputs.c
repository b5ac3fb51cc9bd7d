#include "import/inputs.h"

#include "base/affix.h"
#include "base/arith.h"
#include "base/error.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    PIECE_BYTES = 16 << 10,
    COPYING_S = 10, /* files that were copied together are about as old */
};

/* Profilers and gunzip leave two forms of one trace side by side. */
static const struct {
    const char *other;
    const char *preferred;
} twins[] = {{".nsys-rep", ".sqlite"}, {".qdrep", ".sqlite"}, {".gz", ""}};

/* When the file whose name has another suffix was modified, or 0 where there is none. */
static time_t twin_modified(const char *path, const char *suffix, const char *twin_suffix)
{
    if (!ends_with(path, suffix))
        return 0;
    char *twin = xasprintf("%.*s%s", (int)(strlen(path) - strlen(suffix)), path, twin_suffix);
    struct stat status;
    bool found = stat(twin, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
    free(twin);
    return found ? max64(status.st_mtime, 1) : 0;
}

static bool has_preferred_twin(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (twin_modified(path, twins[i].other, twins[i].preferred))
            return true;
    return false;
}

static bool has_newer_twin(const char *path, const struct stat *status)
{
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (twin_modified(path, twins[i].preferred, twins[i].other) > status->st_mtime + COPYING_S)
            return true;
    return false;
}

/* Ranks' databases often have one size, so this decides; it stops at the first difference. */
static bool same_bytes(const char *first_path, const char *second_path)
{
    FILE *first = fopen(first_path, "rbe");
    FILE *second = fopen(second_path, "rbe");
    char pieces[2][PIECE_BYTES];
    bool same = first && second;
    for (size_t length = PIECE_BYTES; same && length == PIECE_BYTES;) {
        length = fread(pieces[0], 1, PIECE_BYTES, first);
        same = fread(pieces[1], 1, PIECE_BYTES, second) == length &&
               memcmp(pieces[0], pieces[1], length) == 0;
    }
    if (first)
        fclose(first);
    if (second)
        fclose(second);
    return same;
}

const char *inputs_original_of(const struct input_list *list, size_t index)
{
    const struct input_file *file = &list->files.at[index];
    for (size_t i = 0; i < index && file->size > 0; i++)
        if (list->files.at[i].was_read && list->files.at[i].size == file->size &&
            same_bytes(list->files.at[i].path, file->path))
            return list->files.at[i].path;
    return NULL;
}

/* Returns whether it was there already. */
static bool add_once(struct input_list *list, const char *path, bool from_folder)
{
    char *real = realpath(path, NULL);
    bool added = true;
    intern(&list->seen, real ? real : path, strlen(real ? real : path), &added);
    struct stat status;
    bool is_regular = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    if (added)
        vec_push(&list->files,
                 (struct input_file){.path = xstrdup(path),
                                     .size = is_regular ? status.st_size : 0,
                                     .from_folder = from_folder,
                                     .has_newer_twin = from_folder && is_regular &&
                                                       has_newer_twin(path, &status)});
    free(real);
    return !added;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

bool inputs_add(struct input_list *list, const char *path)
{
    struct dirent **entries = NULL;
    int count = strcmp(path, "-") == 0 ? -1 : scandir(path, &entries, is_visible, versionsort);
    if (count < 0)
        return add_once(list, path, false);
    bool known = false;
    bool has_xla_trace = false;
    for (int i = 0; i < count; i++)
        has_xla_trace |= ends_with(entries[i]->d_name, ".trace.json.gz");
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *file = xasprintf("%s%s%s", path, ends_with(path, "/") ? "" : "/", name);
        struct stat status;
        bool repeats =
            has_preferred_twin(file) || (has_xla_trace && !strcmp(name, "perfetto_trace.json.gz"));
        if (!repeats && stat(file, &status) == 0 && S_ISREG(status.st_mode))
            known |= add_once(list, file, true);
        free(file);
        free(entries[i]);
    }
    free(entries);
    return known;
}

void inputs_free(struct input_list *list)
{
    for (size_t i = 0; i < list->files.count; i++)
        free(list->files.at[i].path);
    vec_free(&list->files);
    intern_free(&list->seen);
}
