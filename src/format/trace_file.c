#include "format/trace_file.h"

#include "format/core_records.h"
#include "format/local_locks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_TRIES = 20,
    RETRY_NS = 25000000,
};

int64_t wall_clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static bool take_lock(int descriptor)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return TEMP_FAILURE_RETRY(fcntl(descriptor, F_SETLKW, &whole)) == 0;
}

/* An NFS client trusts the names that it has looked up, until it sees their folder change. */
static void look_up_afresh(const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(basename(path) - path), path);
    struct statx status;
    statx(AT_FDCWD, folder, AT_STATX_FORCE_SYNC, STATX_MTIME | STATX_CTIME, &status);
}

/* --keep-last replaces the file, perhaps on another host and while we waited for the lock. */
static bool is_still_named(int descriptor, const char *path)
{
    struct stat held, named;
    look_up_afresh(path);
    if (fstat(descriptor, &held) != 0 || stat(path, &named) != 0)
        return errno != ESTALE && errno != ENOENT;
    return held.st_ino == named.st_ino;
}

/* Opens and locks the file now at `path`. Closing it unlocks it. `locked` may be NULL. */
static int trace_file_lock(const char *path, int open_flags, int *descriptor, bool *locked)
{
    for (int tries = 1;; tries++) {
        *descriptor = open(path, O_RDWR | O_APPEND | O_CLOEXEC | O_NOCTTY | open_flags, 0666);
        /* NFS replaces an open file in two steps, between which the name is missing. */
        bool may_return = !(open_flags & O_CREAT) && (errno == ENOENT || errno == ESTALE);
        if (*descriptor < 0 && (!may_return || tries >= MAX_TRIES))
            return errno;
        if (*descriptor < 0) {
            nanosleep(&(struct timespec){.tv_nsec = RETRY_NS}, NULL);
            look_up_afresh(path);
            continue;
        }
        bool has_lock = take_lock(*descriptor);
        if (locked)
            *locked = has_lock;
        if (is_still_named(*descriptor, path) || tries >= MAX_TRIES)
            return 0;
        close(*descriptor);
    }
}

int trace_file_write(int descriptor, const void *bytes, size_t size)
{
    off_t start = lseek(descriptor, 0, SEEK_END);
    struct rlimit limit; /* writing past it would raise SIGXFSZ */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)start + size > limit.rlim_cur)
        return EFBIG;
    for (size_t done = 0; done < size;) {
        ssize_t written =
            TEMP_FAILURE_RETRY(write(descriptor, (const char *)bytes + done, size - done));
        if (written <= 0) {
            int cause = written < 0 ? errno : ENOSPC;
            (void)!ftruncate(descriptor, start);
            return cause;
        }
        done += (size_t)written;
    }
    return 0;
}

static int write_chunk(int descriptor, struct chunk_header header, const struct chunk_body *body)
{
    uint8_t *chunk = malloc(chunk_bound(body->length));
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    size_t size = chunk && compressor ? chunk_seal(chunk, header, body, compressor) : 0;
    int cause = size ? trace_file_write(descriptor, chunk, size) : ENOMEM;
    ZSTD_freeCCtx(compressor);
    free(chunk);
    return cause;
}

int trace_file_write_record(int descriptor, struct chunk_header header, const struct record *record)
{
    uint8_t bytes[16 * VARINT_MAX_BYTES];
    struct chunk_body body = {.bytes = bytes, .capacity = sizeof bytes};
    return chunk_body_add(&body, record) ? write_chunk(descriptor, header, &body) : EMSGSIZE;
}

/* NFS reports a full disk only on closing. */
static int close_after(int descriptor, int cause)
{
    return close(descriptor) != 0 && !cause ? errno : cause;
}

int trace_file_append_bytes(const char *path, const void *bytes, size_t size)
{
    int descriptor;
    int cause = trace_file_lock(path, 0, &descriptor, NULL);
    return cause ? cause : close_after(descriptor, trace_file_write(descriptor, bytes, size));
}

int trace_file_append(const char *path, uint64_t process, uint16_t flags,
                      const struct chunk_body *body)
{
    int descriptor;
    int cause = trace_file_lock(path, 0, &descriptor, NULL);
    if (cause)
        return cause;
    struct chunk_header header = {
        .process = process, .written = wall_clock_now(), .flags = flags | CHUNK_LASTING};
    return close_after(descriptor, write_chunk(descriptor, header, body));
}

/* A session's first chunk holds this as its sequence number. */
static uint32_t host_tag(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return chunk_checksum(host, strlen(host));
}

static int begin_session(int descriptor, struct trace_claim claim)
{
    RECORD(session, RECORD_SESSION, VARINT_MAX_BYTES);
    put_uint(&session, claim.has_launcher);
    struct chunk_header header = {.process = claim.session,
                                  .written = wall_clock_now(),
                                  .sequence = host_tag(),
                                  .flags = CHUNK_LASTING | CHUNK_SESSION};
    return trace_file_write_record(descriptor, header, &session);
}

static bool begins_session(int descriptor, uint64_t session, struct chunk_header *first)
{
    uint8_t bytes[CHUNK_HEADER_BYTES];
    return pread(descriptor, bytes, sizeof bytes, 0) == sizeof bytes &&
           chunk_read_header(bytes, first) == HEADER_GOOD && first->process == session;
}

bool trace_file_is_of(const char *path, uint64_t session)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_of = descriptor >= 0 && begins_session(descriptor, session, &(struct chunk_header){0});
    if (descriptor >= 0)
        close(descriptor);
    return is_of;
}

/* Where locks do not reach the other hosts, a file belongs to the host that created it. */
static int claim_open_file(int descriptor, bool locked, bool created, struct trace_claim claim)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return ESPIPE;

    bool excludes_all = locked && !keeps_locks_local("/proc/self/mountinfo", status.st_dev);
    struct chunk_header first;
    if (begins_session(descriptor, claim.session, &first))
        return excludes_all || first.sequence == host_tag() ? 0 : EEXIST;
    bool is_free = status.st_size == 0 && (excludes_all || created);
    if (!is_free && !claim.overwrite)
        return EEXIST;
    return ftruncate(descriptor, 0) == 0 ? begin_session(descriptor, claim) : errno;
}

int trace_file_claim(const char *path, struct trace_claim claim)
{
    int descriptor;
    bool locked = false;
    bool created = trace_file_lock(path, O_CREAT | O_EXCL, &descriptor, &locked) == 0;
    int cause = created ? 0 : trace_file_lock(path, O_CREAT, &descriptor, &locked);
    if (cause)
        return cause;
    return close_after(descriptor, claim_open_file(descriptor, locked, created, claim));
}
