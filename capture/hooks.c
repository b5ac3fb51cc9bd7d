#include "capture/hooks.h"

#include <stdlib.h>
#include <time.h>

static const struct feature *const all_features[] = {
    &stacks_feature,
    &sync_check_feature,
    &devices_feature,
    &counters_feature,
};
enum { FEATURE_COUNT = sizeof all_features / sizeof *all_features };

const struct feature *active_features[FEATURE_COUNT + 1];

void features_start(void)
{
    size_t count = 0;
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        if (!all_features[i]->start || all_features[i]->start())
            active_features[count++] = all_features[i];
}

bool features_want_call(const struct call_type *type)
{
    bool wanted = false;
    for (const struct feature **feature = active_features; *feature; feature++)
        wanted |= (*feature)->wants_call && (*feature)->wants_call(type);
    return wanted;
}

int64_t capture_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

bool capture_option(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value && strcmp(value, "0") != 0;
}
