/*
 * Numbers modules, frames and stacks, and writes a record for each new one. The tables have a fixed
 * size: what falls out of one is defined again under a new number. Everything here but
 * definitions_publish() is safe in a signal handler.
 */
#ifndef GAPSCOPE_CAPTURE_DEFINITIONS_H
#define GAPSCOPE_CAPTURE_DEFINITIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_NAME = 1024,
    MAX_STACK_DEPTH = 192,
};

struct module {
    const char *name; /* the loader's: empty for the program, and perhaps relative */
    uintptr_t base;
    uintptr_t inside; /* any address in it */
    const uint8_t *build_id;
    size_t build_id_size;
};

/* Sets up for forks. */
void definitions_start(void);

/*
 * The lock covers the unwinder and the Python reader too. It gives up rather than hang: on a thread
 * that already holds it, after a long wait, and in a forked child.
 */
bool definitions_lock(void);
void definitions_unlock(void);

/* With the lock held. Each returns 0 where the record found no room. */
uint32_t define_module(const struct module *module);
uint32_t define_native_frame(uint32_t module, uint64_t address);
uint32_t define_python_frame(const char *function, const char *file, uint32_t line);
uint32_t define_stack(const uint32_t *frames, size_t count);

/* With the lock held: hands the new records to the writer. False while some are still waiting. */
bool definitions_publish(void);

#endif
