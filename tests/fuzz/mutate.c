#include "fuzz.h"

#include "base/vec.h"
#include "import/gaps.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t fuzz_below(struct fuzz_input *input, size_t limit)
{
    return limit ? (size_t)rand_r(&input->seed) % limit : 0;
}

int64_t fuzz_number(struct fuzz_input *input, int64_t old)
{
    static const int edges[] = {8, 16, 24, 31, 32, 50, 52, 60, 61, 62, 63};
    uint64_t edge = (UINT64_C(1) << edges[fuzz_below(input, COUNT_OF(edges))]) + 1 -
                    fuzz_below(input, 1024) % 4;
    switch (fuzz_below(input, 6)) {
    case 0:
        return (int64_t)edge;
    case 1:
        return (int64_t)(0 - edge);
    case 2:
        return (int64_t)fuzz_below(input, 18) - 2;
    case 3:
        return (int64_t)((uint64_t)old << fuzz_below(input, 48));
    default:
        return (int64_t)((uint64_t)old + fuzz_below(input, 200) - 100);
    }
}

void fuzz_splice(struct fuzz_input *input, size_t offset, size_t removed, const void *bytes,
                 size_t length)
{
    if (input->size - removed + length > input->capacity)
        return;
    memmove(input->data + offset + length, input->data + offset + removed,
            input->size - offset - removed);
    memcpy(input->data + offset, bytes, length);
    input->size += length - removed;
}

static void mutate_json_number(struct fuzz_input *input)
{
    size_t first = fuzz_below(input, input->size);
    while (first < input->size && !isdigit(input->data[first]))
        first++;
    uint64_t old = 0;
    size_t end = first;
    for (; end < input->size && isdigit(input->data[end]); end++)
        old = old * 10 + input->data[end] - '0';
    char text[32];
    int length = snprintf(text, sizeof text, fuzz_below(input, 2) ? "%" PRId64 : "%" PRId64 "e-3",
                          fuzz_number(input, (int64_t)old));
    fuzz_splice(input, first, end - first, text, (size_t)length);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    struct fuzz_input input = {data, size, capacity, seed};
    void (*mutate)(struct fuzz_input *) = mutate_json_number;
    if (gaps_recognise(data, size))
        mutate = mutate_gaps;
    else if (size > 0 && data[0] == 'S')
        mutate = mutate_database;

    /* Checksums and page structure turn most changes of raw bytes away early. */
    if (fuzz_below(&input, mutate == mutate_json_number ? 2 : 16) == 0)
        return LLVMFuzzerMutate(data, size, capacity);
    for (size_t rounds = 1 + fuzz_below(&input, 3); rounds > 0; rounds--)
        mutate(&input);
    return input.size;
}
