#include "base/text.h"

#include "base/error.h"

#include <string.h>
#include <utf8proc.h>

enum { REPLACEMENT = 0xFFFD, CONTROL_PICTURES = 0x2400 };

static bool unicode_terminal;

void text_set_unicode(bool unicode)
{
    unicode_terminal = unicode;
}

bool text_is_unicode(void)
{
    return unicode_terminal;
}

/* Format characters include the bidirectional overrides, which would reorder a line. */
static bool steers_terminal(int32_t codepoint)
{
    utf8proc_category_t category = utf8proc_category(codepoint);
    return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
           category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP ||
           category == UTF8PROC_CATEGORY_CN;
}

bool text_next_glyph(const char **text, struct glyph *glyph)
{
    const uint8_t *bytes = (const uint8_t *)*text;
    if (*bytes == '\0')
        return false;
    if (*bytes >= ' ' && *bytes < 0x7F) {
        *glyph = (struct glyph){*bytes, 1};
        ++*text;
        return true;
    }

    int32_t codepoint = 0;
    ptrdiff_t length = utf8proc_iterate(bytes, (ptrdiff_t)strnlen(*text, 4), &codepoint);
    *text += length > 0 ? length : 1;
    if (!unicode_terminal)
        *glyph = (struct glyph){'?', 1};
    else if (length > 0 && codepoint < ' ')
        *glyph = (struct glyph){CONTROL_PICTURES + codepoint, 1};
    else if (length <= 0 || steers_terminal(codepoint))
        *glyph = (struct glyph){REPLACEMENT, 1};
    else
        *glyph = (struct glyph){codepoint, utf8proc_charwidth(codepoint)};
    return true;
}

int text_width(const char *text)
{
    int width = 0;
    for (struct glyph glyph; text_next_glyph(&text, &glyph);)
        width += glyph.width;
    return width;
}

char *text_fit(char *out, size_t size, const char *text, int columns)
{
    const char *ellipsis = unicode_terminal ? "…" : "~";
    size_t used = 0;
    size_t cut_at = 0; /* the longest prefix that leaves room for the ellipsis */
    int width = 0;
    for (struct glyph glyph; text_next_glyph(&text, &glyph);) {
        uint8_t encoded[4];
        size_t length = (size_t)utf8proc_encode_char(glyph.codepoint, encoded);
        width += glyph.width;
        if (width > columns || used + length >= size) {
            used = cut_at;
            if (columns > 0 && used + strlen(ellipsis) < size)
                used = (size_t)(stpcpy(out + used, ellipsis) - out);
            break;
        }
        memcpy(out + used, encoded, length);
        used += length;
        if (width < columns && used + strlen(ellipsis) < size)
            cut_at = used;
    }
    out[used] = '\0';
    return out;
}

static size_t valid_prefix(const char *bytes, size_t length)
{
    size_t at = 0;
    while (at < length && bytes[at] != '\0') {
        int32_t codepoint = 0;
        ptrdiff_t step =
            utf8proc_iterate((const uint8_t *)bytes + at, (ptrdiff_t)(length - at), &codepoint);
        if (step <= 0)
            break;
        at += (size_t)step;
    }
    return at;
}

char *text_repair_utf8(const char *bytes, size_t length)
{
    if (valid_prefix(bytes, length) == length)
        return NULL;
    char *repaired = xcalloc(length + 1, 3);
    char *end = repaired;
    for (size_t at = 0; at < length; at++) {
        size_t valid = valid_prefix(bytes + at, length - at);
        end = mempcpy(end, bytes + at, valid);
        at += valid;
        if (at < length)
            end += utf8proc_encode_char(REPLACEMENT, (uint8_t *)end);
    }
    return repaired;
}
