/* Writing JSON through yajl. `key` is NULL for a value at the top or in an array. */
#ifndef GAPSCOPE_REPORT_JSON_H
#define GAPSCOPE_REPORT_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <yajl/yajl_gen.h>

yajl_gen json_open(FILE *out, bool indented);
void json_close(yajl_gen json);

void json_begin_object(yajl_gen json, const char *key);
void json_end_object(yajl_gen json);
void json_begin_array(yajl_gen json, const char *key);
void json_end_array(yajl_gen json);

void json_null(yajl_gen json, const char *key);
void json_bool(yajl_gen json, const char *key, bool value);
void json_count(yajl_gen json, const char *key, uint64_t value);
/* These three write null for UNKNOWN, for NAN, and for NULL or "". */
void json_integer(yajl_gen json, const char *key, int64_t value);
void json_real(yajl_gen json, const char *key, double value);
void json_text(yajl_gen json, const char *key, const char *text);
/* The same, and frees the text. */
void json_take_text(yajl_gen json, const char *key, char *text);
/* A grid or block; null where it is unknown. */
void json_triple(yajl_gen json, const char *key, const uint32_t size[3]);
/* A number whose digits the caller has written. */
void json_number(yajl_gen json, const char *key, const char *digits);

#endif
