/* The records of `record --check-sync`; docs/file-format.md explains them. */
#ifndef GAPSCOPE_FORMAT_SYNC_CHECK_RECORDS_H
#define GAPSCOPE_FORMAT_SYNC_CHECK_RECORDS_H

#include "format/record.h"

/* A "call" is three fields: tid (0 for none), -its start less the stamp's time, and stack. */
enum sync_check_record {
    /*
     * @time tid, stack, flags, buffer, bytes, offset, calls: copy, event, wait; "function",
     * "unknown call"
     */
    RECORD_RACE = RECORDS_SYNC_CHECK,
    RECORD_UNNEEDED_WAIT, /* its correlation id */
    RECORD_GUARD_COUNTS,  /* guarded, unguarded: totals so far */
};

enum stream_check_record {
    /*
     * @time of the later call; flags, address, bytes; the later and the earlier side, each a call,
     * its stream and its enum stored_access; the call that recorded an event; "doubt"; within a
     * graph, the later and the earlier node, each its branch and "name"
     */
    RECORD_STREAM_RACE = RECORDS_STREAM_CHECK,
    RECORD_STREAM_FLAG,   /* two streams that share a word which may be a flag */
    RECORD_STREAM_COUNTS, /* operations checked wholly, partly and not at all: totals so far */
};

enum { FLAG_BYTES = 8 }; /* a run that is no longer may be a flag that a kernel polls */

enum stored_access { STORED_READ = 1, STORED_WRITE, STORED_ATOMIC };

enum stored_race_flags {
    STORED_RACE_DOWNLOAD = 1 << 0,
    STORED_RACE_WRITE = 1 << 1,
    STORED_RACE_WORK_FOLLOWED = 1 << 2,
    STORED_RACE_GUESSED = 1 << 3, /* between streams: an access is guessed from a tensor map */
};

enum sync_checks { CHECK_HOST = 1 << 0, CHECK_DEVICE = 1 << 1 };

/* Of --check-sync's value. Anything else gives 0. */
static inline unsigned sync_checks_named(const char *text)
{
    if (!strcmp(text, "host,device") || !strcmp(text, "device,host"))
        return CHECK_HOST | CHECK_DEVICE;
    return !strcmp(text, "host") ? CHECK_HOST : !strcmp(text, "device") ? CHECK_DEVICE : 0;
}

static inline unsigned sync_checks_of_variable(const char *text)
{
    unsigned named = sync_checks_named(text);
    return named ? named : *text && strcmp(text, "0") != 0 ? CHECK_HOST : 0;
}

#endif
