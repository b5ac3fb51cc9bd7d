/* libFuzzer's entry points, and mutations that keep a file well-formed enough to be read. */
#ifndef GAPSCOPE_TESTS_FUZZ_H
#define GAPSCOPE_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

enum { FUZZ_TEXT_BYTES = 256 };

struct fuzz_input {
    uint8_t *data;
    size_t size;
    size_t capacity;
    unsigned seed;
};

/* In [0, limit). */
size_t fuzz_below(struct fuzz_input *input, size_t limit);
/* A number near `old`, a small one, or one at the edge of a type or a limit. */
int64_t fuzz_number(struct fuzz_input *input, int64_t old);
/* Does nothing where the result would not fit. */
void fuzz_splice(struct fuzz_input *input, size_t offset, size_t removed, const void *bytes,
                 size_t length);
/* Changes text of up to FUZZ_TEXT_BYTES, perhaps to a name that means something. Returns its
 * length. */
size_t fuzz_text(struct fuzz_input *input, char *text, size_t length);

void mutate_gaps(struct fuzz_input *input);
void mutate_json(struct fuzz_input *input);
void mutate_database(struct fuzz_input *input);

/* Before SQLite is first used. */
void speed_up_sqlite(void);

#endif
