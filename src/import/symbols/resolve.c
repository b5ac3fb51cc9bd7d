/*
 * libdw's lookups by address scan a whole symbol table or compilation unit each time, and
 * frameworks have hundreds of thousands of symbols. So each table is walked once, for all
 * addresses.
 */
#include "import/symbols/resolve.h"

#include "base/affix.h"
#include "base/bisect.h"
#include "base/error.h"
#include "base/vec.h"
#include "import/symbols/binary.h"
#include "model/stacks.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIE_NESTING = 256, MAX_SCOPES = 64 };

struct finding {
    const char *symbol;
    Dwarf_Die unit;        /* its `addr` is NULL where no unit covers the address */
    VEC(Dwarf_Die) scopes; /* the function, then what was inlined into it */
};

struct search {
    const uint64_t *addresses;
    struct finding *findings;
    size_t count;
};

static size_t first_at_or_after(const struct search *search, uint64_t address)
{
    return BISECT(i, 0, search->count, search->addresses[i] < address);
}

static void offer_symbol(struct search *search, const GElf_Sym *symbol, Elf *elf, size_t strings)
{
    for (size_t i = first_at_or_after(search, symbol->st_value);
         i < search->count && search->addresses[i] - symbol->st_value < symbol->st_size; i++) {
        const char *name = elf_strptr(elf, strings, symbol->st_name);
        const char **best = &search->findings[i].symbol;
        /* Of aliases, "read" reads better than "__libc_read". */
        if (name && (!*best || strlen(name) < strlen(*best)))
            *best = name;
    }
}

static void search_symbols(struct search *search, Elf *elf)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++)
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
                offer_symbol(search, &symbol, elf, header.sh_link);
    }
}

/* Notes a unit or a scope at each address that it covers. Returns whether there was one. */
static bool offer_die(struct search *search, Dwarf_Die *die, const Dwarf_Die *unit)
{
    bool covers = false;
    Dwarf_Addr base = 0, low = 0, high = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;) {
        if (low == 0) /* code that the linker discarded */
            continue;
        for (size_t i = first_at_or_after(search, low);
             i < search->count && search->addresses[i] < high; i++) {
            struct finding *finding = &search->findings[i];
            if (die == unit && !finding->unit.addr)
                finding->unit = *unit;
            if (finding->unit.addr != unit->addr)
                continue;
            covers = true;
            if (dwarf_tag(die) == DW_TAG_subprogram)
                finding->scopes.count = 0;
            if (die != unit && finding->scopes.count < MAX_SCOPES)
                vec_push(&finding->scopes, *die);
        }
    }
    return covers;
}

static void search_scopes(struct search *search, Dwarf_Die *parent, const Dwarf_Die *unit,
                          int nesting)
{
    Dwarf_Die die;
    if (nesting == MAX_DIE_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            offer_die(search, &die, unit);
        search_scopes(search, &die, unit, nesting + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void search_units(struct search *search, Dwarf *dwarf)
{
    Dwarf_Die unit, split;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        if (!offer_die(search, &unit, &unit))
            continue;
        bool is_split = dwarf_cu_info(at, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
                        split.addr && dwarf_tag(&split) == DW_TAG_compile_unit;
        search_scopes(search, is_split ? &split : &unit, &unit, 0);
    }
}

/* Without its parameters, and without the suffix of a compiler's clone, such as ".part.0". */
static char *readable_name(const char *symbol)
{
    char *name = xstrdup(symbol ? symbol : "");
    name[strcspn(name, ".@")] = '\0';
    char *demangled = cplus_demangle_v3(name, DMGL_ANSI);
    if (!demangled)
        return name;
    free(name);
    return demangled;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

static char *scope_name(Dwarf_Die *scope, const char *symbol)
{
    const char *name = text_attribute(scope, DW_AT_linkage_name);
    if (name || (symbol && starts_with(symbol, "_Z")))
        return readable_name(name ? name : symbol);
    name = text_attribute(scope, DW_AT_name);
    return name ? xstrdup(name) : readable_name(symbol);
}

static char *absolute_source(Dwarf_Die *unit, const char *file)
{
    const char *folder = text_attribute(unit, DW_AT_comp_dir);
    if (!file)
        return NULL;
    while (starts_with(file, "./"))
        file += 2;
    return *file == '/' || !folder ? xstrdup(file) : xasprintf("%s/%s", folder, file);
}

static const char *call_file(Dwarf_Die *inlined)
{
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    if (!dwarf_diecu(inlined, &unit, NULL, NULL) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), NULL, NULL);
}

/* The names are heap strings. Returns the number of frames. */
static size_t describe(struct finding *finding, uint64_t address, struct frame_text *frames)
{
    Dwarf_Line *row = finding->unit.addr ? dwarf_getsrc_die(&finding->unit, address) : NULL;
    const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;
    if (row)
        dwarf_lineno(row, &line);

    size_t count = 0;
    size_t depth = finding->scopes.count;
    do {
        Dwarf_Die *scope = depth ? &finding->scopes.at[--depth] : NULL;
        const char *symbol = depth == 0 ? finding->symbol : NULL;
        frames[count++] = (struct frame_text){
            .function = scope ? scope_name(scope, symbol) : readable_name(symbol),
            .file = file ? absolute_source(&finding->unit, file) : NULL,
            .line = (uint32_t)line,
            .address = address,
            .flags = depth ? FRAME_INLINED : 0,
        };
        if (depth) {
            file = call_file(scope);
            line = (int)number_attribute(scope, DW_AT_call_line);
        }
    } while (depth);
    return count;
}

static void deliver(struct search *search, frames_receiver *receive, void *context)
{
    for (size_t i = 0; i < search->count; i++) {
        struct frame_text frames[MAX_SCOPES];
        size_t count = describe(&search->findings[i], search->addresses[i], frames);
        receive(context, i, frames, count);
        while (count--) {
            free((char *)frames[count].function);
            free((char *)frames[count].file);
        }
        vec_free(&search->findings[i].scopes);
    }
}

enum resolution resolve_addresses(const struct module_identity *module, const uint64_t *addresses,
                                  size_t count, frames_receiver *receive, void *context)
{
    struct binary binary;
    enum resolution result = binary_open(&binary, module);
    if (result == RESOLVED) {
        struct search search = {addresses, xcalloc(count, sizeof(struct finding)), count};
        search_symbols(&search, binary.program.elf);
        search_symbols(&search, binary.debug.elf);
        /* Lines inside libc or a framework are never the answer, and take seconds to load. */
        Elf *elf = binary.debug.elf ? binary.debug.elf : binary.program.elf;
        Dwarf *dwarf =
            is_platform_module(module->path) ? NULL : dwarf_begin_elf(elf, DWARF_C_READ, NULL);
        if (dwarf)
            search_units(&search, dwarf);
        deliver(&search, receive, context);
        dwarf_end(dwarf);
        free(search.findings);
    }
    binary_close(&binary);
    return result;
}
