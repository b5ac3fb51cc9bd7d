#include "report/json.h"

#include "base/error.h"
#include "base/text.h"
#include "model/placement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/*
 * yajl leaves the controls U+0080 to U+009F as they are, and some terminals obey them. A failed
 * write shows in the stream's error flag, which whoever closes it checks.
 */
static void write_out(void *out, const char *bytes, size_t length)
{
    const unsigned char *text = (const unsigned char *)bytes;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == 0xC2 && i + 1 < length && text[i + 1] < 0xA0)
            fprintf(out, "\\u%04X", text[++i]);
        else
            putc_unlocked(text[i], out);
    }
}

yajl_gen json_open(FILE *out, bool indented)
{
    yajl_gen json = yajl_gen_alloc(NULL);
    if (!json)
        fatal("out of memory");
    yajl_gen_config(json, yajl_gen_print_callback, write_out, out);
    yajl_gen_config(json, yajl_gen_beautify, (int)indented);
    yajl_gen_config(json, yajl_gen_indent_string, "  ");
    return json;
}

void json_close(yajl_gen json)
{
    yajl_gen_free(json);
}

static yajl_gen keyed(yajl_gen json, const char *key)
{
    if (key)
        yajl_gen_string(json, (const unsigned char *)key, strlen(key));
    return json;
}

void json_begin_object(yajl_gen json, const char *key)
{
    yajl_gen_map_open(keyed(json, key));
}

void json_end_object(yajl_gen json)
{
    yajl_gen_map_close(json);
}

void json_begin_array(yajl_gen json, const char *key)
{
    yajl_gen_array_open(keyed(json, key));
}

void json_end_array(yajl_gen json)
{
    yajl_gen_array_close(json);
}

void json_null(yajl_gen json, const char *key)
{
    yajl_gen_null(keyed(json, key));
}

void json_bool(yajl_gen json, const char *key, bool value)
{
    yajl_gen_bool(keyed(json, key), value);
}

void json_count(yajl_gen json, const char *key, uint64_t value)
{
    json_integer(json, key, value > INT64_MAX ? INT64_MAX : (int64_t)value);
}

void json_integer(yajl_gen json, const char *key, int64_t value)
{
    if (value == UNKNOWN)
        json_null(json, key);
    else
        yajl_gen_integer(keyed(json, key), value);
}

void json_real(yajl_gen json, const char *key, double value)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", value);
    if (isfinite(value))
        json_number(json, key, digits);
    else
        json_null(json, key);
}

void json_text(yajl_gen json, const char *key, const char *text)
{
    if (!text || !*text) {
        json_null(json, key);
        return;
    }
    char *repaired = text_repair_utf8(text, strlen(text)); /* a sentence may end in a cut name */
    const char *valid = repaired ? repaired : text;
    yajl_gen_string(keyed(json, key), (const unsigned char *)valid, strlen(valid));
    free(repaired);
}

void json_take_text(yajl_gen json, const char *key, char *text)
{
    json_text(json, key, text);
    free(text);
}

void json_number(yajl_gen json, const char *key, const char *digits)
{
    yajl_gen_number(keyed(json, key), digits, strlen(digits));
}

void json_triple(yajl_gen json, const char *key, const uint32_t size[3])
{
    if (size[0] == 0) {
        json_null(json, key);
        return;
    }
    json_begin_array(json, key);
    for (int i = 0; i < 3; i++)
        json_count(json, NULL, size[i]);
    json_end_array(json);
}
