/* What the check needs from the processor. */
#ifndef GAPSCOPE_SYNC_CHECK_MACHINE_H
#define GAPSCOPE_SYNC_CHECK_MACHINE_H

#include <stdbool.h>
#include <ucontext.h>

#ifdef __x86_64__

enum {
    MACHINE_IS_SUPPORTED = true,
    FAULT_WRITE_BIT = 1 << 1,
    FAULT_FETCH_BIT = 1 << 4,
    TRAP_FLAG = 1 << 8,
    LOCK_PREFIX = 0xF0,
    XCHG_OPCODE = 0x87,
};

static inline bool machine_fault_is_write(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_ERR] & FAULT_WRITE_BIT;
}

static inline bool machine_fault_is_fetch(const ucontext_t *context, const void *address)
{
    return context->uc_mcontext.gregs[REG_ERR] & FAULT_FETCH_BIT ||
           context->uc_mcontext.gregs[REG_RIP] == (greg_t)address;
}

static inline bool machine_fault_is_atomic(const ucontext_t *context)
{
    unsigned char first = *(const unsigned char *)context->uc_mcontext.gregs[REG_RIP];
    return first == LOCK_PREFIX || first == XCHG_OPCODE;
}

static inline void machine_set_stepping(ucontext_t *context, bool stepping)
{
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = stepping ? *flags | TRAP_FLAG : *flags & ~(greg_t)TRAP_FLAG;
}

#else

/* The check does not start here, so nothing calls these. */
#define MACHINE_IS_SUPPORTED false
#define machine_fault_is_write(context) ((void)(context), false)
#define machine_fault_is_fetch(context, address) ((void)(context), false)
#define machine_fault_is_atomic(context) ((void)(context), false)
#define machine_set_stepping(context, stepping) ((void)(context))

#endif

#endif
