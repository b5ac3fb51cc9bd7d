/* The modules and native frames that one recorded process defined, and which lack their names. */
#ifndef GAPSCOPE_IMPORT_SYMBOLS_CATALOG_H
#define GAPSCOPE_IMPORT_SYMBOLS_CATALOG_H

#include "base/intern.h"
#include "format/record.h"
#include "import/symbols/resolve.h"

struct native_frame {
    uint64_t number;
    uint64_t address;
    uint32_t module; /* an index */
    bool settled;    /* it has its RECORD_SYMBOL, or none was to be had */
};

/* Zero-initialise one. */
struct catalog {
    VEC(struct module_identity) modules;
    VEC(struct native_frame) frames;
    struct pair_map indexes; /* by record type and number */
};

/* Takes in modules, native frames and symbols, and ignores other records. */
void catalog_read(struct catalog *catalog, struct fields fields);
/* Or NULL. */
const struct native_frame *catalog_frame(const struct catalog *catalog, uint64_t number);
void catalog_free(struct catalog *catalog);

struct symbol_sink {
    /* Gets a RECORD_SYMBOL for a frame of `catalogs[catalog]`. */
    void (*symbol)(void *context, size_t catalog, const struct record *record);
    /* Gets a sentence about a module whose lines the user would miss. */
    void (*problem)(void *context, const char *sentence);
    void *context;
};

/* Settles every frame from the files on this machine. Reads each once, however many use it. */
void catalogs_resolve(struct catalog *catalogs, size_t count, const struct symbol_sink *sink);

#endif
