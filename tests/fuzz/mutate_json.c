/* Changes a number, a string or a whole event of a JSON trace that has an event on each line. */
#include "fuzz.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LINE_BYTES = 512 };

struct stretch {
    size_t first;
    size_t length;
};

static void mutate_number(struct fuzz_input *input)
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

/* What lies between the first `opening` after a random place, and the next `closing`. */
static struct stretch any_between(struct fuzz_input *input, const char *opening, char closing)
{
    size_t from = fuzz_below(input, input->size);
    const uint8_t *start = memmem(input->data + from, input->size - from, opening, strlen(opening));
    size_t first = start ? (size_t)(start - input->data) + strlen(opening) : input->size;
    const uint8_t *end = memchr(input->data + first, closing, input->size - first);
    return (struct stretch){first, end ? (size_t)(end - input->data) - first : 0};
}

static void mutate_string(struct fuzz_input *input)
{
    const char *opening = fuzz_below(input, 4) ? ":\"" : ",\""; /* a value, or a key */
    struct stretch old = any_between(input, opening, '"');
    struct stretch model = fuzz_below(input, 3) ? old : any_between(input, opening, '"');
    char text[FUZZ_TEXT_BYTES];
    if (model.length > sizeof text)
        return;
    memcpy(text, input->data + model.first, model.length);
    size_t length = model.first == old.first ? fuzz_text(input, text, model.length) : model.length;
    fuzz_splice(input, old.first, old.length, text, length);
}

/* Removes one, or puts in a copy of the one that was last removed, from whichever input. */
static void mutate_line(struct fuzz_input *input)
{
    static char kept[MAX_LINE_BYTES];
    static size_t kept_length;
    struct stretch line = any_between(input, "\n", '\n');
    if (line.length == 0 || line.length >= sizeof kept)
        return;
    if (fuzz_below(input, 2)) {
        fuzz_splice(input, line.first, 0, kept, kept_length);
        return;
    }
    kept_length = line.length + 1;
    memcpy(kept, input->data + line.first, kept_length);
    fuzz_splice(input, line.first, kept_length, "", 0);
}

void mutate_json(struct fuzz_input *input)
{
    for (size_t rounds = 1 + fuzz_below(input, 2); rounds > 0; rounds--) {
        size_t choice = fuzz_below(input, 4);
        (choice == 0 ? mutate_line : choice == 1 ? mutate_string : mutate_number)(input);
    }
}
