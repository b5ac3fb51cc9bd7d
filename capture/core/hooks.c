#include "capture/core/hooks.h"

#include <stdatomic.h>

const struct feature *active_features[MAX_FEATURES + 1];
static atomic_bool have_started;

bool features_replace_cupti(void)
{
    for (size_t i = 0; all_features[i]; i++)
        if (all_features[i]->replaces_cupti && all_features[i]->replaces_cupti())
            return true;
    return false;
}

void features_start(void)
{
    size_t count = 0;
    for (size_t i = 0; all_features[i]; i++)
        if (!all_features[i]->start || all_features[i]->start())
            active_features[count++] = all_features[i];
    have_started = true;
}

void features_note_range(const char *domain, const char *name, const struct nvtx_payload *payload)
{
    if (have_started)
        FEATURES_CALL(range, domain, name, payload);
}

_Atomic bool capture_wants_optimizer_marks = true;

void capture_mark_step(enum step_mark mark)
{
    if (have_started)
        FEATURES_CALL(step_marked, mark);
}

unsigned features_wanting(const struct call_type *type)
{
    unsigned bits = 0;
    for (unsigned i = 0; active_features[i]; i++)
        if (active_features[i]->wants_call && active_features[i]->wants_call(type))
            bits |= 1U << i;
    return bits;
}

unsigned features_hearing_all(void)
{
    unsigned bits = 0;
    for (unsigned i = 0; active_features[i]; i++)
        if (!active_features[i]->wants_call &&
            (active_features[i]->call_enter || active_features[i]->call_exit))
            bits |= 1U << i;
    return bits;
}
