/* Gives the part of a followed job that is wanted: its newest events, or some of its past. */
#include "import/follow/followed.h"
#include "model/build/forgetting.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* An operation is written once it has ended, and some flushes later on a loaded host. */
#define LATEST_ARRIVAL INT64_C(2000000000)

struct recall {
    struct follower *follower;
    struct builder *builder;
    struct progress *progress;
    int64_t from; /* on the wall clock; INT64_MIN for the start */
    int64_t to;
    uint64_t forget_at; /* a count of events */
    uint64_t bytes_done;
    uint64_t bytes_in_all;
};

static void forget_now_and_then(struct recall *recall)
{
    if (recall->from == INT64_MIN || builder_event_count(recall->builder) < recall->forget_at)
        return;
    builder_forget_before(recall->builder, recall->from);
    recall->forget_at = 2 * builder_event_count(recall->builder) + recall->follower->least_kept;
}

/* Reads no further than the follower has, and stops once it is past the time that is wanted. */
static bool read_again(struct recall *recall, const struct followed *file, int descriptor,
                       const char *path, struct error *error)
{
    struct builder *builder = recall->builder;
    char *piece = recall->follower->piece;
    uint32_t source = builder_begin_source(builder, path, SOURCE_GAPS);
    struct gaps_reader *reader = gaps_reader_new(builder, path);
    bool succeeded = true;
    off_t offset = 0;
    while (succeeded && offset < file->offset &&
           builder_source_end(builder, source) <= add_saturating(recall->to, LATEST_ARRIVAL)) {
        ssize_t length = read(descriptor, piece, (size_t)min64(PIECE_BYTES, file->offset - offset));
        if (length == 0)
            break;
        offset += length;
        if (length < 0)
            succeeded = fail(error, "%s", strerror(errno));
        else if (!progress_update(recall->progress, "reading", recall->bytes_done + offset,
                                  recall->bytes_in_all))
            succeeded = fail(error, "interrupted");
        else
            succeeded = gaps_reader_feed(reader, piece, (size_t)length, error);
        forget_now_and_then(recall);
    }
    if (succeeded && file->finished && offset == file->offset)
        succeeded = gaps_reader_finish(reader, error);
    else if (succeeded)
        gaps_reader_settle(reader);
    gaps_reader_free(reader);
    builder_edit_totals(builder)->windowed |= offset < file->offset;
    builder_adopt_bounds(builder, recall->follower->builder, file->source);
    recall->bytes_done += (uint64_t)file->offset;
    return succeeded;
}

static struct trace *recall_trace(struct recall recall, struct error *error)
{
    const struct follower *follower = recall.follower;
    for (size_t i = 0; i < follower->files.count; i++)
        recall.bytes_in_all += (uint64_t)follower->files.at[i].offset;
    recall.builder = builder_new();
    for (size_t i = 0; i < follower->files.count; i++) {
        if (!follower->files.at[i].reader)
            continue;
        const char *path = follower->list.files.at[i].path;
        int descriptor = open_followed(path);
        bool succeeded = descriptor < 0
                             ? fail(error, "%s", strerror(errno))
                             : read_again(&recall, &follower->files.at[i], descriptor, path, error);
        if (descriptor >= 0)
            close(descriptor);
        if (!succeeded) {
            fail(error, "%s: %s", path, error->message);
            builder_free(recall.builder);
            return NULL;
        }
    }
    if (recall.from != INT64_MIN)
        builder_forget_before(recall.builder, recall.from);
    return builder_finish(recall.builder);
}

static struct excerpt newest_excerpt(const struct follower *follower, int64_t zero)
{
    struct excerpt newest = {.read_at = follower->news_at, .version = follower->version};
    if (follower->kept_from == UNKNOWN)
        return newest;
    /* What was forgotten is missing even where its times were clamped to zero. */
    newest.from = max64(follower->kept_from - zero, 1);
    int64_t end = zero;
    for (size_t i = 0; i < follower->files.count; i++)
        if (follower->files.at[i].reader)
            end = max64(end, builder_source_end(follower->builder, follower->files.at[i].source));
    newest.run_end = end - zero;
    return newest;
}

bool follower_excerpt(struct follower *follower, struct excerpt_wish wish,
                      struct progress *progress, struct trace **trace, struct excerpt *excerpt,
                      struct error *error)
{
    *trace = NULL;
    int64_t zero = builder_time_zero(follower->builder);
    *excerpt = newest_excerpt(follower, zero);
    bool is_current = wish.held.version == follower->version && !wish.held.to;
    bool held_will_do = wish.held.version && excerpt_covers(&wish.held, wish.from, wish.to) &&
                        (wish.to != INT64_MAX || is_current);
    if (excerpt_covers(excerpt, wish.from, wish.to)) {
        if (!is_current || wish.held.from > excerpt->from)
            *trace = builder_snapshot(follower->builder);
    } else if (!held_will_do) {
        /* With room on both sides, so that moving about does not read the files at every key. */
        int64_t room = (excerpt->run_end - excerpt->from) / 2;
        int64_t to = add_saturating(wish.to, room);
        excerpt->from = max64(0, wish.from - room);
        excerpt->to = to < excerpt->run_end ? to : 0;
        *trace =
            recall_trace((struct recall){.follower = follower,
                                         .progress = progress,
                                         .from = excerpt->from ? zero + excerpt->from : INT64_MIN,
                                         .to = excerpt->to ? zero + excerpt->to : INT64_MAX},
                         error);
        if (!*trace)
            return false;
    }
    if (*trace)
        (*trace)->totals.complete &= follower_state(follower).is_over;
    return true;
}
