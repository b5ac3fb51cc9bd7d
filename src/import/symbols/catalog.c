#include "import/symbols/catalog.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/sort.h"
#include "format/stack_records.h"

#include <stdlib.h>

enum { MAX_STORED_NAME = 1000 };

static void read_module(struct catalog *catalog, uint64_t number, struct fields *fields)
{
    struct bytes path = get_bytes(fields);
    struct bytes id = get_bytes(fields);
    struct module_identity module = {
        .path = xasprintf("%.*s", (int)min64((int64_t)path.length, MAX_STORED_NAME), path.at)};
    module.build_id_size = id.length < MAX_BUILD_ID ? id.length : MAX_BUILD_ID;
    memcpy(module.build_id, id.at, module.build_id_size);
    module.file_size = get_uint(fields);
    module.modified = get_uint(fields);
    *pair_map_slot(&catalog->indexes, RECORD_MODULE, number) = (uint32_t)catalog->modules.count;
    vec_push(&catalog->modules, module);
}

static void read_native_frame(struct catalog *catalog, uint64_t number, struct fields *fields)
{
    uint32_t module = pair_map_get(&catalog->indexes, RECORD_MODULE, get_uint(fields));
    if (module == NONE || catalog_frame(catalog, number))
        return;
    *pair_map_slot(&catalog->indexes, RECORD_NATIVE_FRAME, number) =
        (uint32_t)catalog->frames.count;
    vec_push(&catalog->frames, (struct native_frame){number, get_uint(fields), module, false});
}

void catalog_read(struct catalog *catalog, struct fields fields)
{
    uint64_t number = get_uint(&fields);
    if (fields.type == RECORD_MODULE) {
        read_module(catalog, number, &fields);
    } else if (fields.type == RECORD_NATIVE_FRAME) {
        read_native_frame(catalog, number, &fields);
    } else if (fields.type == RECORD_SYMBOL) {
        uint32_t frame = pair_map_get(&catalog->indexes, RECORD_NATIVE_FRAME, number);
        if (frame != NONE)
            catalog->frames.at[frame].settled = true;
    }
}

const struct native_frame *catalog_frame(const struct catalog *catalog, uint64_t number)
{
    uint32_t frame = pair_map_get(&catalog->indexes, RECORD_NATIVE_FRAME, number);
    return frame == NONE ? NULL : &catalog->frames.at[frame];
}

void catalog_free(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->modules.count; i++)
        free((char *)catalog->modules.at[i].path);
    vec_free(&catalog->modules);
    vec_free(&catalog->frames);
    pair_map_free(&catalog->indexes);
}

struct request {
    const struct module_identity *module;
    uint64_t address;
    uint64_t number;
    size_t catalog;
};

static int compare_modules(const struct module_identity *a, const struct module_identity *b)
{
    if (a == b)
        return 0;
    int order = strcmp(a->path, b->path);
    order = order ? order : memcmp(a->build_id, b->build_id, MAX_BUILD_ID);
    return order ? order : (a->modified > b->modified) - (a->modified < b->modified);
}

static bool request_before(const struct request *a, const struct request *b)
{
    int order = compare_modules(a->module, b->module);
    return order ? order < 0 : a->address < b->address;
}

DEFINE_SORT(sort_requests, struct request, request_before)

struct batch {
    const struct request *requests;
    const struct symbol_sink *sink;
};

static void put_name(struct record *record, const char *name)
{
    put_bytes(record, name ? name : "", name ? strnlen(name, MAX_STORED_NAME) : 0);
}

static void send_symbol(void *context, size_t index, const struct frame_text *frames, size_t count)
{
    const struct batch *batch = context;
    RECORD(record, RECORD_SYMBOL, RECORD_MAX_BYTES);
    put_uint(&record, batch->requests[index].number);
    for (size_t i = 0; i < count; i++) {
        put_name(&record, frames[i].function);
        put_name(&record, frames[i].file);
        put_uint(&record, frames[i].line);
    }
    batch->sink->symbol(batch->sink->context, batch->requests[index].catalog, &record);
}

static void resolve_module(const struct request *requests, size_t count,
                           const struct symbol_sink *sink)
{
    const char *path = requests->module->path;
    uint64_t *addresses = xcalloc(count, sizeof *addresses);
    for (size_t i = 0; i < count; i++)
        addresses[i] = requests[i].address;
    struct batch batch = {requests, sink};
    enum resolution result =
        resolve_addresses(requests->module, addresses, count, send_symbol, &batch);
    free(addresses);
    if (result == RESOLVED || is_platform_module(path))
        return;
    char *sentence =
        xasprintf("no source lines for %s: %s", path,
                  result == MODULE_CHANGED
                      ? "the file has changed since it was recorded"
                      : "it cannot be read here. `gapscope resolve` needs the machine that has it");
    sink->problem(sink->context, sentence);
    free(sentence);
}

void catalogs_resolve(struct catalog *catalogs, size_t count, const struct symbol_sink *sink)
{
    VEC(struct request) requests = {0};
    for (size_t c = 0; c < count; c++) {
        for (size_t i = 0; i < catalogs[c].frames.count; i++) {
            struct native_frame *frame = &catalogs[c].frames.at[i];
            if (!frame->settled)
                vec_push(&requests, (struct request){&catalogs[c].modules.at[frame->module],
                                                     frame->address, frame->number, c});
            frame->settled = true;
        }
    }
    sort_requests(requests.at, requests.count);
    for (size_t first = 0, end = 0; first < requests.count; first = end) {
        while (end < requests.count &&
               compare_modules(requests.at[first].module, requests.at[end].module) == 0)
            end++;
        resolve_module(requests.at + first, end - first, sink);
    }
    vec_free(&requests);
}
