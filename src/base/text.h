/* Text that is safe to show: valid UTF-8, no control characters, a known width. */
#ifndef GAPSCOPE_BASE_TEXT_H
#define GAPSCOPE_BASE_TEXT_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TEXT_ANY_WIDTH = INT_MAX };

/* Whether the terminal shows UTF-8. It starts false: everything shown is then ASCII. */
void text_set_unicode(bool unicode);
bool text_is_unicode(void);

/* One character as it is shown: a control becomes its picture, a bad byte U+FFFD, or '?'. */
struct glyph {
    int32_t codepoint;
    int width; /* 0 for a combining character, 2 for a wide one */
};

/* Reads one glyph and advances. Returns false at the end of the text. */
bool text_next_glyph(const char **text, struct glyph *glyph);

int text_width(const char *text);

/* The shown form of `text` in at most `columns`, ending in an ellipsis where cut. Returns `out`. */
char *text_fit(char *out, size_t size, const char *text, int columns);

/* A heap copy with each invalid byte and NUL as U+FFFD, or NULL where there is none of either. */
char *text_repair_utf8(const char *bytes, size_t length);

#endif
