#include "import/symbols/binary.h"

#include "base/error.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

static void close_file(struct elf_file *file)
{
    if (file->elf) {
        elf_end(file->elf);
        close(file->descriptor);
    }
    file->elf = NULL;
}

static bool is_the_module(Elf *elf, const struct stat *status, const struct module_identity *module)
{
    if (module->build_id_size == 0)
        return (uint64_t)status->st_size == module->file_size &&
               status->st_mtim.tv_sec * UINT64_C(1000000000) + status->st_mtim.tv_nsec ==
                   module->modified;
    const void *id = NULL;
    return dwelf_elf_gnu_build_id(elf, &id) == (ssize_t)module->build_id_size &&
           memcmp(id, module->build_id, module->build_id_size) == 0;
}

/* The path comes from a trace, so it may name anything: only regular files are opened. */
static enum resolution open_file(struct elf_file *file, const char *path,
                                 const struct module_identity *module)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return MODULE_MISSING;
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0)
        return MODULE_MISSING;
    file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    if (!file->elf)
        close(file->descriptor);
    else if (!is_the_module(file->elf, &status, module))
        close_file(file);
    return file->elf ? RESOLVED : MODULE_CHANGED;
}

/* Takes the path. */
static void try_debug_file(struct binary *binary, char *path, const struct module_identity *module)
{
    if (!binary->debug.elf)
        open_file(&binary->debug, path, module);
    free(path);
}

/* Where gdb looks, but never on the network. */
static void find_debug_file(struct binary *binary, const struct module_identity *module)
{
    GElf_Word checksum = 0;
    const char *link = dwelf_elf_gnu_debuglink(binary->program.elf, &checksum);
    if (link) {
        const char *path = module->path;
        int folder = (int)(basename(path) - path);
        try_debug_file(binary, xasprintf("%.*s%s", folder, path, link), module);
        try_debug_file(binary, xasprintf("%.*s.debug/%s", folder, path, link), module);
        try_debug_file(binary, xasprintf(SYSTEM_DEBUG_FOLDER "%.*s%s", folder, path, link), module);
    }
    char hex[2 * MAX_BUILD_ID + 1] = "";
    for (size_t i = 0; i < module->build_id_size; i++)
        snprintf(hex + 2 * i, 3, "%02x", module->build_id[i]);
    try_debug_file(binary, xasprintf(SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", hex, hex + 2),
                   module);
}

enum resolution binary_open(struct binary *binary, const struct module_identity *module)
{
    *binary = (struct binary){0};
    elf_version(EV_CURRENT);
    enum resolution result = open_file(&binary->program, module->path, module);
    if (result == RESOLVED && module->build_id_size)
        find_debug_file(binary, module);
    return result;
}

void binary_close(struct binary *binary)
{
    close_file(&binary->program);
    close_file(&binary->debug);
}
