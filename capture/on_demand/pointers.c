#include "capture/on_demand/pointers.h"

#include "base/arith.h"
#include "capture/stacks/definitions.h"
#include "capture/stacks/memory.h"
#include "cuda/cupti_library.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

enum {
    NAME_BYTES = 1 << 20,
    MAX_MODULES = 4096,
    MAX_SEGMENTS = 4,
    BLOCK_BYTES = 1 << 16, /* whole pages on any system */
    /* What lies further into a library's data is GPU code, hundreds of megabytes of it. */
    MAX_SEARCHED_FILE_BYTES = 16 << 20,
};

struct segment {
    struct address_range from_file;
    struct address_range zeroed;
};

struct loaded_module {
    const char *name;
    uintptr_t base;
    struct address_range read_only; /* which the loader protects once it has filled it in */
    struct segment segments[MAX_SEGMENTS];
    size_t segment_count;
};

static struct {
    uintptr_t driver_function;
    uintptr_t sought_function;
    struct address_range sought_code; /* around that */
    struct loaded_module modules[MAX_MODULES];
    size_t module_count;
    char names[NAME_BYTES];
    size_t name_bytes;
} list;

static void note_segment(struct loaded_module *module, const ElfW(Phdr) * header)
{
    uintptr_t low = module->base + header->p_vaddr, high = low + header->p_memsz;
    uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);
    if (header->p_type == PT_GNU_RELRO)
        module->read_only = (struct address_range){low & page_mask, high & page_mask};
    if (header->p_type == PT_LOAD && header->p_flags & PF_W && module->segment_count < MAX_SEGMENTS)
        module->segments[module->segment_count++] = (struct segment){
            {low, low + (uintptr_t)min64((int64_t)header->p_filesz, MAX_SEARCHED_FILE_BYTES)},
            {low + header->p_filesz, high}};
}

/* The driver's and CUPTI's own tables are left alone, and so are ours. */
static int note_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct loaded_module module = {.name = list.names + list.name_bytes, .base = info->dlpi_addr};
    bool is_left_alone = strstr(info->dlpi_name, "/libcupti") != NULL;
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum;
         header++) {
        uintptr_t low = info->dlpi_addr + header->p_vaddr;
        struct address_range range = {low, header->p_type == PT_LOAD ? low + header->p_memsz : low};
        if (range_holds(range, list.sought_function))
            list.sought_code = range;
        is_left_alone |=
            range_holds(range, list.driver_function) || range_holds(range, (uintptr_t)note_module);
        note_segment(&module, header);
    }
    size_t length = strlen(info->dlpi_name) + 1;
    if (!is_left_alone && list.module_count < MAX_MODULES &&
        list.name_bytes + length <= NAME_BYTES) {
        memcpy(list.names + list.name_bytes, info->dlpi_name, length);
        list.name_bytes += length;
        list.modules[list.module_count++] = module;
    }
    return 0;
}

/* Writing the same value through the kernel shows, without a fault, that the page is writable. */
static void replace(const struct loaded_module *module, uintptr_t place, uintptr_t old,
                    uintptr_t new)
{
    size_t page_bytes = (size_t)getpagesize();
    void *page = (void *)(place - place % page_bytes);
    bool is_protected = range_holds(module->read_only, place);
    if (is_protected && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    struct iovec word = {(void *)place, sizeof place};
    if (process_vm_writev(getpid(), &word, 1, &word, 1, 0) == sizeof place)
        __atomic_compare_exchange_n((uintptr_t *)place, &old, new, false, __ATOMIC_RELEASE,
                                    __ATOMIC_RELAXED);
    if (is_protected)
        mprotect(page, page_bytes, PROT_READ);
}

static bool was_touched(uintptr_t block)
{
    unsigned char pages[BLOCK_BYTES / 4096] = {0};
    bool is_touched = mincore((void *)block, BLOCK_BYTES, pages) != 0;
    for (size_t i = 0; i < sizeof pages; i++)
        is_touched |= pages[i] & 1;
    return is_touched;
}

static void search(const struct loaded_module *module, struct address_range range, bool is_zeroed,
                   uintptr_t (*stand_in_for)(uintptr_t function))
{
    static uintptr_t words[BLOCK_BYTES / sizeof(uintptr_t)];
    for (uintptr_t at = range.low - range.low % sizeof *words, end; at < range.high; at = end) {
        uintptr_t block = at - at % BLOCK_BYTES;
        end = block + BLOCK_BYTES < range.high ? block + BLOCK_BYTES : range.high;
        if (is_zeroed && !was_touched(block))
            continue;
        size_t count = memory_read_some(words, at, end - at) / sizeof *words;
        for (size_t i = 0; i < count; i++) {
            uintptr_t stand_in =
                range_holds(list.sought_code, words[i]) ? stand_in_for(words[i]) : 0;
            if (stand_in)
                replace(module, at + i * sizeof *words, words[i], stand_in);
        }
    }
}

/* Opening it waits until the loader is done with it, and keeps it loaded meanwhile. */
static void search_module(const struct loaded_module *module,
                          uintptr_t (*stand_in_for)(uintptr_t function))
{
    void *handle = dlopen(*module->name ? module->name : NULL, RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *map = NULL;
    bool is_there =
        handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && map->l_addr == module->base;
    for (size_t i = 0; is_there && i < module->segment_count; i++) {
        search(module, module->segments[i].from_file, false, stand_in_for);
        search(module, module->segments[i].zeroed, true, stand_in_for);
    }
    if (handle)
        dlclose(handle);
}

void pointers_redirect(uintptr_t neighbour, uintptr_t (*stand_in_for)(uintptr_t function))
{
    list.sought_function = neighbour;
    list.driver_function = (uintptr_t)DRIVER_FUNCTION(cuInit);
    list.module_count = list.name_bytes = 0;
    /* A fork waits for this lock, so no child finds the loader's own held by us. */
    if (!list.driver_function || !definitions_lock())
        return;
    dl_iterate_phdr(note_module, NULL);
    definitions_unlock();
    for (size_t i = 0; i < list.module_count; i++)
        search_module(&list.modules[i], stand_in_for);
}
