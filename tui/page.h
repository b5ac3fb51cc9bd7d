/* Styled text that wraps to any width: what the text panels are made of, and what gets copied. */
#ifndef GAPSCOPE_TUI_PAGE_H
#define GAPSCOPE_TUI_PAGE_H

#include "tui/canvas.h"

#include <stdio.h>

enum span_kind {
    SPAN_WORDS,    /* wraps between words */
    SPAN_INDENTED, /* the same, back to the column where it began */
    SPAN_FIELD,    /* "label\0value": wraps as one, and stands apart from its neighbours */
    SPAN_CUT,      /* never wraps */
    SPAN_BREAK,
};

struct span {
    size_t offset; /* in page.text */
    enum span_kind kind;
    struct style style;
};

struct page {
    VEC(char) text;
    VEC(struct span) spans;
};

void page_clear(struct page *page);
void page_free(struct page *page);

void page_words(struct page *page, struct style style, const char *format, ...) PRINTF_LIKE(3);
void page_indented(struct page *page, struct style style, const char *text);
void page_cut(struct page *page, struct style style, const char *format, ...) PRINTF_LIKE(3);
void page_field(struct page *page, const char *label, const char *format, ...) PRINTF_LIKE(3);
/* Adds `count` of one glyph, for a chart. */
void page_glyphs(struct page *page, struct style style, int32_t glyph, int count);
/* A bar of `share` of `width` columns, padded to that width. */
void page_meter(struct page *page, enum color color, double share, int width);
/* Ends the line, unless it is empty. */
void page_end_line(struct page *page);
void page_blank_line(struct page *page);
/* Adds a heap string as a line of its own, and frees it. NULL adds nothing. */
void page_take_paragraph(struct page *page, struct style style, char *text);

/* Draws from line `*top`, which it keeps within the page. Returns the page's height. */
int page_draw(const struct page *page, struct canvas *canvas, struct rect rect, int *top);

/* open_memstream() that cannot fail. */
FILE *xopen_memstream(char **text, size_t *size);

/* A heap copy as plain text, unwrapped and without control characters. */
char *page_plain_text(const struct page *page);

/* In the last column of `rect`, where `total` lines do not fit in it. */
void draw_scroll_bar(struct canvas *canvas, struct rect rect, size_t top, size_t total);

#endif
