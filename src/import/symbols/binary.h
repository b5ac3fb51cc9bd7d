/* Finds the file of a recorded module on this machine, and its debug information. */
#ifndef GAPSCOPE_IMPORT_SYMBOLS_BINARY_H
#define GAPSCOPE_IMPORT_SYMBOLS_BINARY_H

#include "import/symbols/resolve.h"

#include <libelf.h>

struct elf_file {
    Elf *elf; /* or NULL */
    int descriptor;
};

struct binary {
    struct elf_file program;
    struct elf_file debug; /* where the debug information was split off */
};

/* Opens nothing that differs from what was recorded. Close the binary whatever the result. */
enum resolution binary_open(struct binary *binary, const struct module_identity *module);
void binary_close(struct binary *binary);

#endif
