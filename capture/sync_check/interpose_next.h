/* What the files of libgapscope-sync.so share. */
#ifndef GAPSCOPE_SYNC_CHECK_INTERPOSE_NEXT_H
#define GAPSCOPE_SYNC_CHECK_INTERPOSE_NEXT_H

#include "capture/sync_check/interpose.h"

#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))

/* NULL until the shim attaches. */
extern const struct interpose_hooks *_Atomic interpose_hooks;

/*
 * Defines next_NAME(), which gives the function that ours hides. It is looked up at load, since
 * the first call may come from a signal handler, or before that, from another constructor.
 */
#define DEFINE_NEXT(name)                                         \
    static __typeof__(&(name)) next_##name(void)                  \
    {                                                             \
        static void *_Atomic found;                               \
        if (!found)                                               \
            found = dlsym(RTLD_NEXT, #name);                      \
        return (__typeof__(&(name)))found;                        \
    }                                                             \
    __attribute__((constructor)) static void look_up_##name(void) \
    {                                                             \
        next_##name();                                            \
    }

#endif
