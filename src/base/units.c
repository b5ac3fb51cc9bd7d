#include "base/units.h"

#include "base/text.h"
#include "base/vec.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SECOND INT64_C(1000000000)

struct unit {
    const char *name;
    int64_t size;
};

static const char *time_unit_name(int thousands)
{
    const char *const names[] = {"ns", text_is_unicode() ? "µs" : "us", "ms", "s"};
    return names[thousands];
}

static struct shown three_digits(double value, const char *unit)
{
    struct shown shown;
    double size = fabs(value);
    int decimals = size < 9.995 ? 2 : size < 99.95;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", decimals, value, unit);
    return shown;
}

struct shown show_duration(int64_t ns)
{
    struct shown shown;
    double value = (double)ns;
    if (fabs(value) < 1000) {
        snprintf(shown.text, sizeof shown.text, "%" PRId64 " ns", ns);
        return shown;
    }
    if (fabs(value) >= 7200e9)
        return three_digits(value / 3600e9, "h");
    if (fabs(value) >= 600e9)
        return three_digits(value / 60e9, "min");
    int thousands = 0;
    for (; thousands < 3 && fabs(value) >= 999.5; thousands++)
        value /= 1000;
    return three_digits(value, time_unit_name(thousands));
}

struct shown show_instant(int64_t ns, int64_t resolution)
{
    uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
    uint64_t step = resolution > 0 ? (uint64_t)resolution : 1;
    uint64_t unit = 1;
    int thousands = 0;
    for (; thousands < 3 && (size > step ? size : step) >= unit * 1000; thousands++)
        unit *= 1000;

    struct shown shown;
    char *end = shown.text + sprintf(shown.text, "%s%" PRIu64, ns < 0 ? "-" : "", size / unit);
    if (unit > step)
        *end++ = '.';
    for (uint64_t place = unit; place > step; place /= 10)
        *end++ = (char)('0' + size / (place / 10) % 10);
    sprintf(end, " %s", time_unit_name(thousands));
    return shown;
}

struct shown show_bytes(int64_t bytes)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; fabs(value) >= 1024; unit++)
        value /= 1024;
    if (value != floor(value))
        return three_digits(value, names[unit]);
    struct shown shown;
    snprintf(shown.text, sizeof shown.text, "%.0f %s", value, names[unit]);
    return shown;
}

struct shown show_bandwidth(double bytes_per_second)
{
    static const char *const names[] = {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"};
    size_t unit = 0;
    for (; unit + 1 < COUNT_OF(names) && bytes_per_second >= 999.5; unit++)
        bytes_per_second /= 1000;
    return three_digits(bytes_per_second, names[unit]);
}

struct shown show_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct shown shown;
    char *end = shown.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    *end = '\0';
    return shown;
}

struct shown show_share(double part, double whole)
{
    if (whole <= 0)
        return (struct shown){"-"};
    double percent = 100 * part / whole;
    if (percent > 0 && percent < 0.1)
        return (struct shown){"<0.1%"};
    if (percent < 0 && percent > -0.1)
        return (struct shown){">-0.1%"};
    if (percent > 99.9 && percent < 100)
        return (struct shown){"99.9%"};
    bool near_an_end = (percent != 0 && fabs(percent) < 0.95) || (percent > 99.05 && percent < 100);
    struct shown shown;
    snprintf(shown.text, sizeof shown.text, "%.*f%%", near_an_end, percent);
    return shown;
}

static bool parse_with_units(const char *text, const struct unit *units, size_t count, int64_t *out)
{
    size_t digits = strspn(text, "0123456789.");
    char *end = NULL;
    long double value = strtold(text, &end); /* 64 bits of mantissa keep nanoseconds exact */
    if (digits == 0 || end != text + digits)
        return false;
    while (isspace((unsigned char)*end))
        end++;
    if (*end == '\0' && value == 0) {
        *out = 0;
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        long double scaled = value * (long double)units[i].size;
        if (strcasecmp(end, units[i].name) == 0 && scaled < 0x1p62L) {
            *out = llroundl(scaled);
            return true;
        }
    }
    return false;
}

bool parse_duration(const char *text, int64_t *ns)
{
    static const struct unit units[] = {
        {"ns", 1},     {"us", 1000},       {"µs", 1000},         {"ms", 1000000},
        {"s", SECOND}, {"m", 60 * SECOND}, {"min", 60 * SECOND}, {"h", 3600 * SECOND},
    };
    return parse_with_units(text, units, COUNT_OF(units), ns);
}

bool parse_bytes(const char *text, int64_t *bytes)
{
    static const struct unit units[] = {
        {"B", 1},        {"k", 1 << 10}, {"KiB", 1 << 10},   {"kB", 1000},     {"MiB", 1 << 20},
        {"MB", 1000000}, {"G", 1 << 30}, {"GB", 1000000000}, {"GiB", 1 << 30},
    };
    return parse_with_units(text, units, COUNT_OF(units), bytes);
}
