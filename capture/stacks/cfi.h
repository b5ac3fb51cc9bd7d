/* Reads a module's call-frame information (.eh_frame): how to find the caller from one address. */
#ifndef GAPSCOPE_CAPTURE_CFI_H
#define GAPSCOPE_CAPTURE_CFI_H

#include <stdint.h>

/* The CFA is the stack pointer's value before the call. */
enum cfa_base {
    CFA_UNKNOWN, /* the outermost frame, or one that cannot be unwound */
    CFA_FROM_SP,
    CFA_FROM_FP,
    CFA_STORED_AT_FP, /* functions that realign their stack */
};

enum saved_place {
    SAVED_NOWHERE, /* still in its register */
    SAVED_AT_CFA,
    SAVED_AT_FP,
    SAVED_ELSEWHERE,
};

struct unwind_rule {
    int32_t cfa_offset;
    int32_t fp_offset;
    int32_t return_offset;
    uint32_t frame_size; /* CFA_FROM_FP: the likely distance from the stack pointer to the CFA */
    uint8_t cfa_base;
    uint8_t fp_place;
    uint8_t return_place;
};

/* `header` is the module's mapped .eh_frame_hdr. Allocates nothing. */
struct unwind_rule cfi_rule(const uint8_t *header, uintptr_t pc);

#endif
