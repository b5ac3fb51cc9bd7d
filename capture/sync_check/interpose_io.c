/*
 * The kernel answers EFAULT for a guarded page and sends no signal. So each function that hands
 * memory to it borrows that memory for the call, and then says which bytes were used.
 */
#undef _FORTIFY_SOURCE

#include "capture/sync_check/interpose_next.h"

#include <aio.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#undef fread_unlocked
#undef fwrite_unlocked

enum { READS_MEMORY, WRITES_MEMORY };

struct transfer {
    const struct interpose_hooks *hooks; /* NULL where nothing was borrowed */
    const struct iovec *parts;
    size_t part_count;
    struct loan loan;
};

static struct span span_of(const void *start, size_t length)
{
    uintptr_t from = (uintptr_t)start;
    return (struct span){from, length > UINTPTR_MAX - from ? UINTPTR_MAX : from + length};
}

static struct transfer begin(const struct iovec *parts, size_t count)
{
    struct transfer transfer = {.hooks = interpose_hooks, .parts = parts, .part_count = count};
    if (!transfer.hooks || !parts || count > IOV_MAX)
        return (struct transfer){0};
    struct span all = {UINTPTR_MAX, 0};
    for (size_t i = 0; i < count; i++) {
        struct span part = span_of(parts[i].iov_base, parts[i].iov_len);
        all.from = part.from < all.from ? part.from : all.from;
        all.to = part.to > all.to ? part.to : all.to;
    }
    transfer.loan = transfer.hooks->lend(all);
    return transfer;
}

static void finish(const struct transfer *transfer, ssize_t moved, bool written, const char *name)
{
    if (!transfer->hooks)
        return;
    size_t left = moved > 0 ? (size_t)moved : 0;
    for (size_t i = 0; i < transfer->part_count && left > 0; i++) {
        const struct iovec *part = &transfer->parts[i];
        size_t used = part->iov_len < left ? part->iov_len : left;
        transfer->hooks->note_use(&transfer->loan, span_of(part->iov_base, used), written, name);
        left -= used;
    }
    transfer->hooks->take_back(&transfer->loan);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own */
/* `moved` is the number of bytes used, in terms of `result` and `lent`. */
#define WRAP(type, name, parameters, arguments, use, parts, count, moved) \
    EXPORTED type name parameters;                                        \
    DEFINE_NEXT(name)                                                     \
    EXPORTED type name parameters                                         \
    {                                                                     \
        const struct iovec *lent = (parts);                               \
        struct transfer transfer = begin(lent, (size_t)(count));          \
        type result = next_##name() arguments;                            \
        finish(&transfer, (ssize_t)(moved), use, #name);                  \
        return result;                                                    \
    }

#define ONE(start, length) (&(struct iovec){(void *)(start), (length)})
#define WRAP_BYTES(name, use, parameters, arguments) \
    WRAP(ssize_t, name, parameters, arguments, use, ONE(data, size), 1, result)
#define WRAP_ITEMS(name, use, parameters, arguments)                               \
    WRAP(size_t, name, parameters, arguments, use, ONE(data, (size) * (count)), 1, \
         (result) * (size))
#define WRAP_TEXT(name, parameters, arguments) \
    WRAP(int, name, parameters, arguments, READS_MEMORY, ONE(text, strlen(text)), 1, lent->iov_len)
#define WRAP_PARTS(name, use, parameters, arguments) \
    WRAP(ssize_t, name, parameters, arguments, use, parts, count, result)
#define WRAP_MESSAGE(name, use, parameters, arguments)                         \
    WRAP(ssize_t, name, parameters, arguments, use, parts_of(message).msg_iov, \
         parts_of(message).msg_iovlen, result)

static struct msghdr parts_of(const struct msghdr *message)
{
    return message ? *message : (struct msghdr){0};
}

/* These are glibc's names, and each is declared again so that one macro fits them all. */
/* NOLINTBEGIN(bugprone-reserved-identifier,readability-redundant-declaration) */
/* clang-format off */
WRAP_BYTES(write, READS_MEMORY, (int fd, const void *data, size_t size), (fd, data, size))
WRAP_BYTES(pwrite, READS_MEMORY, (int fd, const void *data, size_t size, off_t at),
           (fd, data, size, at))
WRAP_BYTES(pwrite64, READS_MEMORY, (int fd, const void *data, size_t size, off64_t at),
           (fd, data, size, at))
WRAP_BYTES(send, READS_MEMORY, (int fd, const void *data, size_t size, int flags),
           (fd, data, size, flags))
WRAP_BYTES(sendto, READS_MEMORY,
           (int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t n),
           (fd, data, size, flags, to, n))

WRAP_BYTES(read, WRITES_MEMORY, (int fd, void *data, size_t size), (fd, data, size))
WRAP_BYTES(__read_chk, WRITES_MEMORY, (int fd, void *data, size_t size, size_t room),
           (fd, data, size, room))
WRAP_BYTES(pread, WRITES_MEMORY, (int fd, void *data, size_t size, off_t at), (fd, data, size, at))
WRAP_BYTES(pread64, WRITES_MEMORY, (int fd, void *data, size_t size, off64_t at),
           (fd, data, size, at))
WRAP_BYTES(__pread_chk, WRITES_MEMORY, (int fd, void *data, size_t size, off_t at, size_t room),
           (fd, data, size, at, room))
WRAP_BYTES(__pread64_chk, WRITES_MEMORY, (int fd, void *data, size_t size, off64_t at, size_t room),
           (fd, data, size, at, room))
WRAP_BYTES(recv, WRITES_MEMORY, (int fd, void *data, size_t size, int flags),
           (fd, data, size, flags))
WRAP_BYTES(__recv_chk, WRITES_MEMORY, (int fd, void *data, size_t size, size_t room, int flags),
           (fd, data, size, room, flags))
WRAP_BYTES(recvfrom, WRITES_MEMORY,
           (int fd, void *data, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *n),
           (fd, data, size, flags, from, n))
WRAP_BYTES(__recvfrom_chk, WRITES_MEMORY,
           (int fd, void *data, size_t size, size_t room, int flags, void *from, socklen_t *n),
           (fd, data, size, room, flags, from, n))
WRAP_BYTES(getrandom, WRITES_MEMORY, (void *data, size_t size, unsigned flags), (data, size, flags))

WRAP_ITEMS(fwrite, READS_MEMORY, (const void *data, size_t size, size_t count, FILE *file),
           (data, size, count, file))
WRAP_ITEMS(fwrite_unlocked, READS_MEMORY, (const void *data, size_t size, size_t count, FILE *file),
           (data, size, count, file))
WRAP_ITEMS(fread, WRITES_MEMORY, (void *data, size_t size, size_t count, FILE *file),
           (data, size, count, file))
WRAP_ITEMS(fread_unlocked, WRITES_MEMORY, (void *data, size_t size, size_t count, FILE *file),
           (data, size, count, file))
WRAP_ITEMS(__fread_chk, WRITES_MEMORY,
           (void *data, size_t room, size_t size, size_t count, FILE *file),
           (data, room, size, count, file))
WRAP_ITEMS(__fread_unlocked_chk, WRITES_MEMORY,
           (void *data, size_t room, size_t size, size_t count, FILE *file),
           (data, room, size, count, file))
WRAP_TEXT(puts, (const char *text), (text))
WRAP_TEXT(fputs, (const char *text, FILE *file), (text, file))

#define PARTS int fd, const struct iovec *parts, int count
WRAP_PARTS(writev, READS_MEMORY, (PARTS), (fd, parts, count))
WRAP_PARTS(pwritev, READS_MEMORY, (PARTS, off_t at), (fd, parts, count, at))
WRAP_PARTS(pwritev64, READS_MEMORY, (PARTS, off64_t at), (fd, parts, count, at))
WRAP_PARTS(pwritev2, READS_MEMORY, (PARTS, off_t at, int flags), (fd, parts, count, at, flags))
WRAP_PARTS(pwritev64v2, READS_MEMORY, (PARTS, off64_t at, int flags), (fd, parts, count, at, flags))
WRAP_PARTS(readv, WRITES_MEMORY, (PARTS), (fd, parts, count))
WRAP_PARTS(preadv, WRITES_MEMORY, (PARTS, off_t at), (fd, parts, count, at))
WRAP_PARTS(preadv64, WRITES_MEMORY, (PARTS, off64_t at), (fd, parts, count, at))
WRAP_PARTS(preadv2, WRITES_MEMORY, (PARTS, off_t at, int flags), (fd, parts, count, at, flags))
WRAP_PARTS(preadv64v2, WRITES_MEMORY, (PARTS, off64_t at, int flags), (fd, parts, count, at, flags))

WRAP_MESSAGE(sendmsg, READS_MEMORY, (int fd, const struct msghdr *message, int flags),
             (fd, message, flags))
WRAP_MESSAGE(recvmsg, WRITES_MEMORY, (int fd, struct msghdr *message, int flags),
             (fd, message, flags))
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier,readability-redundant-declaration) */

static void lose_sight(void)
{
    const struct interpose_hooks *hooks = interpose_hooks;
    if (hooks)
        hooks->lose_sight();
}

#define WRAP_UNSEEN(name, parameters, arguments) \
    DEFINE_NEXT(name)                            \
    EXPORTED int name parameters                 \
    {                                            \
        lose_sight();                            \
        return next_##name() arguments;          \
    }

/* clang-format off */
WRAP_UNSEEN(aio_read, (struct aiocb *request), (request))
WRAP_UNSEEN(aio_read64, (struct aiocb64 *request), (request))
WRAP_UNSEEN(aio_write, (struct aiocb *request), (request))
WRAP_UNSEEN(aio_write64, (struct aiocb64 *request), (request))
WRAP_UNSEEN(lio_listio, (int mode, struct aiocb *const list[], int count, struct sigevent *done),
            (mode, list, count, done))
WRAP_UNSEEN(lio_listio64, (int mode, struct aiocb64 *const list[], int count, struct sigevent *done),
            (mode, list, count, done))
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_NEXT(syscall)

EXPORTED long syscall(long number, ...)
{
    long with[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < 6; i++)
        with[i] = va_arg(arguments, long);
    va_end(arguments);

    struct iovec bytes = {(void *)with[1], (size_t)with[2]};
    struct transfer transfer = {0};
    if (number == SYS_write || number == SYS_pwrite64 || number == SYS_read ||
        number == SYS_pread64)
        transfer = begin(&bytes, 1);
    else if (number == SYS_writev || number == SYS_readv)
        transfer = begin(bytes.iov_base, bytes.iov_len);
    else if (number == SYS_io_submit || number == SYS_io_uring_enter)
        lose_sight();
    long result = next_syscall()(number, with[0], with[1], with[2], with[3], with[4], with[5]);
    bool written = number == SYS_read || number == SYS_pread64 || number == SYS_readv;
    finish(&transfer, result, written, "syscall");
    return result;
}
