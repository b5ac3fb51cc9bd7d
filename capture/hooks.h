/* Calls the hooks of the features that are on. */
#ifndef GAPSCOPE_CAPTURE_HOOKS_H
#define GAPSCOPE_CAPTURE_HOOKS_H

#include "capture/feature.h"

/* Ends in NULL. */
extern const struct feature *active_features[];

#define FEATURES_CALL(hook, ...)                                                \
    for (const struct feature **feature = active_features; *feature; feature++) \
    (*feature)->hook ? (*feature)->hook(__VA_ARGS__) : (void)0

void features_start(void);
bool features_want_call(const struct call_type *type);

#endif
