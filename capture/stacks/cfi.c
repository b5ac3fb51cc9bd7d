#include "capture/stacks/cfi.h"

#include <dwarf.h>
#include <stdbool.h>
#include <string.h>

#ifdef __aarch64__
#define FP_REGISTER 29
#define SP_REGISTER 31
#else
#define FP_REGISTER 6
#define SP_REGISTER 7
#endif

enum { MAX_REMEMBERED = 4, PROLOGUE_BYTES = 64 };

/* What a function shares with others: its CIE. */
struct common {
    const uint8_t *program;
    const uint8_t *end;
    uint64_t code_unit;
    int64_t data_unit;
    uint64_t return_register;
    uint8_t pointer_encoding;
    bool augmented;
};

struct machine {
    const struct common *common;
    const uint8_t *at;
    uintptr_t location;
    struct unwind_rule rule;
    struct unwind_rule initial;
    struct unwind_rule remembered[MAX_REMEMBERED];
    unsigned remembered_count;
};

static uint64_t read_unsigned(const uint8_t **at, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, *at, size);
    *at += size;
    return value;
}

static uint64_t read_uleb(const uint8_t **at)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7f) << (shift & 63);
        if (!(byte & 0x80))
            return value;
    }
}

static int64_t read_sleb(const uint8_t **at)
{
    const uint8_t *start = *at;
    uint64_t value = read_uleb(at);
    long bits = 7 * (*at - start);
    return (int64_t)(bits < 64 && (*at)[-1] & 0x40 ? value | UINT64_MAX << bits : value);
}

static uintptr_t read_pointer(const uint8_t **at, uint8_t encoding)
{
    uintptr_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? (uintptr_t)*at : 0;
    switch (encoding & 0x0f) {
    case DW_EH_PE_sdata4:
        return base + (uintptr_t)(int32_t)read_unsigned(at, 4);
    case DW_EH_PE_udata4:
        return base + read_unsigned(at, 4);
    default:
        return base + read_unsigned(at, 8);
    }
}

/* Searches the sorted table that linkers write. */
static const uint8_t *find_description(const uint8_t *header, uintptr_t pc)
{
    if (header[0] != 1 || header[2] != DW_EH_PE_udata4 ||
        header[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return NULL;
    const uint8_t *at = header + 4;
    read_pointer(&at, header[1]);
    size_t high = read_unsigned(&at, 4);
    const int32_t(*table)[2] = (const void *)at;
    size_t low = 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)header + table[middle][0] <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? header + table[low - 1][1] : NULL;
}

static bool read_common(const uint8_t *at, struct common *common)
{
    uint64_t length = read_unsigned(&at, 4);
    *common = (struct common){.end = at + length};
    if (length == UINT32_MAX || read_unsigned(&at, 4) != 0)
        return false;
    uint8_t version = *at++;
    const char *augmentation = (const char *)at;
    at += strlen(augmentation) + 1;
    common->code_unit = read_uleb(&at);
    common->data_unit = read_sleb(&at);
    common->return_register = version == 1 ? *at++ : read_uleb(&at);
    common->augmented = *augmentation == 'z';
    uint64_t skipped = common->augmented ? read_uleb(&at) : 0;
    common->program = at + skipped;
    for (const char *letter = augmentation; *letter; letter++) {
        if (*letter == 'R' || *letter == 'L' || *letter == 'P') {
            uint8_t encoding = *at++;
            if (*letter == 'R')
                common->pointer_encoding = encoding;
            if (*letter == 'P')
                read_pointer(&at, encoding);
        } else if (*letter != 'z' && *letter != 'B') {
            return false; /* a signal's frame, among others */
        }
    }
    return true;
}

static void place(struct machine *machine, uint64_t reg, enum saved_place where, int64_t offset)
{
    struct unwind_rule *rule = &machine->rule;
    if (reg == FP_REGISTER) {
        rule->fp_place = where;
        rule->fp_offset = (int32_t)offset;
    } else if (reg == machine->common->return_register) {
        rule->return_place = where;
        rule->return_offset = (int32_t)offset;
    }
    if (where == SAVED_AT_CFA && -offset > rule->frame_size)
        rule->frame_size = (uint32_t)-offset;
}

static void restore(struct machine *machine, uint64_t reg)
{
    const struct unwind_rule *initial = &machine->initial;
    if (reg == FP_REGISTER)
        place(machine, reg, initial->fp_place, initial->fp_offset);
    else if (reg == machine->common->return_register)
        place(machine, reg, initial->return_place, initial->return_offset);
}

static void set_cfa_register(struct machine *machine)
{
    uint64_t reg = read_uleb(&machine->at);
    machine->rule.cfa_base = reg == SP_REGISTER   ? CFA_FROM_SP
                             : reg == FP_REGISTER ? CFA_FROM_FP
                                                  : CFA_UNKNOWN;
}

/* Steps over an expression. True where it is the frame pointer plus `*offset`, then `last`. */
static bool read_fp_expression(struct machine *machine, uint8_t last, int32_t *offset)
{
    uint64_t length = read_uleb(&machine->at);
    const uint8_t *at = machine->at;
    machine->at += length;
    if (length < 2 || *at++ != DW_OP_breg0 + FP_REGISTER)
        return false;
    *offset = (int32_t)read_sleb(&at);
    return last ? at + 1 == machine->at && *at == last : at == machine->at;
}

static bool step_register(struct machine *machine, uint8_t op)
{
    const uint8_t **at = &machine->at;
    int64_t unit = machine->common->data_unit;
    uint64_t reg = read_uleb(at);
    int32_t offset = 0;
    switch (op) {
    case DW_CFA_offset_extended:
        place(machine, reg, SAVED_AT_CFA, (int64_t)read_uleb(at) * unit);
        return true;
    case DW_CFA_offset_extended_sf:
        place(machine, reg, SAVED_AT_CFA, read_sleb(at) * unit);
        return true;
    case DW_CFA_restore_extended:
        restore(machine, reg);
        return true;
    case DW_CFA_same_value:
        place(machine, reg, SAVED_NOWHERE, 0);
        return true;
    case DW_CFA_register:
        read_uleb(at);
        /* fall through */
    case DW_CFA_undefined:
        place(machine, reg, SAVED_ELSEWHERE, 0);
        return true;
    case DW_CFA_expression:
    case DW_CFA_val_expression: {
        bool at_fp = read_fp_expression(machine, 0, &offset) && op == DW_CFA_expression;
        place(machine, reg, at_fp ? SAVED_AT_FP : SAVED_ELSEWHERE, offset);
        return true;
    }
    default:
        return false;
    }
}

static bool step_extended(struct machine *machine, uint8_t op)
{
    const uint8_t **at = &machine->at;
    struct unwind_rule *rule = &machine->rule;
    switch (op) {
    case DW_CFA_nop:
    case DW_CFA_GNU_window_save: /* on Arm: the return address is signed */
        return true;
    case DW_CFA_GNU_args_size:
        read_uleb(at);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->location +=
            read_unsigned(at, 1U << (op - DW_CFA_advance_loc1)) * machine->common->code_unit;
        return true;
    case DW_CFA_remember_state:
        if (machine->remembered_count == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = *rule;
        return true;
    case DW_CFA_restore_state:
        if (machine->remembered_count == 0)
            return false;
        *rule = machine->remembered[--machine->remembered_count];
        return true;
    case DW_CFA_def_cfa_register:
        set_cfa_register(machine);
        return true;
    case DW_CFA_def_cfa:
        set_cfa_register(machine);
        /* fall through */
    case DW_CFA_def_cfa_offset:
        rule->cfa_offset = (int32_t)read_uleb(at);
        return true;
    case DW_CFA_def_cfa_expression:
        rule->cfa_base = read_fp_expression(machine, DW_OP_deref, &rule->cfa_offset)
                             ? CFA_STORED_AT_FP
                             : CFA_UNKNOWN;
        return true;
    default:
        return step_register(machine, op);
    }
}

static bool run(struct machine *machine, const uint8_t *program, const uint8_t *end, uintptr_t pc)
{
    const struct common *common = machine->common;
    for (machine->at = program; machine->at < end && machine->location <= pc;) {
        uint8_t op = *machine->at++;
        uint8_t operand = op & 0x3f;
        if (op - operand == DW_CFA_advance_loc)
            machine->location += operand * common->code_unit;
        else if (op - operand == DW_CFA_offset)
            place(machine, operand, SAVED_AT_CFA,
                  (int64_t)read_uleb(&machine->at) * common->data_unit);
        else if (op - operand == DW_CFA_restore)
            restore(machine, operand);
        else if (!step_extended(machine, op))
            return false;
    }
    return true;
}

/* What an x86-64 prologue subtracts from the stack pointer for its locals, up to `pc`. */
static uint32_t locals_size(uintptr_t function, uintptr_t pc)
{
    for (uintptr_t at = function; at + 4 <= pc && at < function + PROLOGUE_BYTES; at++) {
        const uint8_t *operand = (const uint8_t *)at + 3;
        if (memcmp((const void *)at, "\x48\x83\xec", 3) == 0)
            return *operand;
        if (memcmp((const void *)at, "\x48\x83\xc4\x80", 4) == 0) /* adds -128 */
            return 128;
        if (at + 7 <= pc && memcmp((const void *)at, "\x48\x81\xec", 3) == 0)
            return (uint32_t)read_unsigned(&operand, 4);
    }
    return 0;
}

struct unwind_rule cfi_rule(const uint8_t *header, uintptr_t pc)
{
    const struct unwind_rule none = {.cfa_base = CFA_UNKNOWN};
    const uint8_t *at = header ? find_description(header, pc) : NULL;
    uint64_t length = at ? read_unsigned(&at, 4) : UINT32_MAX;
    if (length == UINT32_MAX)
        return none;
    const uint8_t *start = at;
    struct common common;
    if (!read_common(start - read_unsigned(&at, 4), &common))
        return none;
    uintptr_t function = read_pointer(&at, common.pointer_encoding);
    if (pc - function >= read_pointer(&at, common.pointer_encoding & 0x0f))
        return none;
    uint64_t skipped = common.augmented ? read_uleb(&at) : 0;

    struct machine machine = {.common = &common, .location = function};
    if (!run(&machine, common.program, common.end, pc))
        return none;
    machine.initial = machine.rule;
    if (!run(&machine, at + skipped, start + length, pc))
        return none;
    if (machine.rule.cfa_base == CFA_FROM_FP)
        machine.rule.frame_size += locals_size(function, pc);
    return machine.rule;
}
