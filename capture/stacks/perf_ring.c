#include "capture/stacks/perf_ring.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    RING_BYTES = 1 << 18, /* under the 516 KB a core that any user may lock for this */
    STACK_BYTES = 1 << 14,
};

/* The kernel writes the chosen registers in the order of their numbers. */
#ifdef __aarch64__
#define REGISTER_MASK (UINT64_C(15) << 29)
struct saved_registers {
    uint64_t fp, link, sp, pc;
};
#define LINK_OF(saved) (saved).link
#else
#define REGISTER_MASK (UINT64_C(7) << 6)
struct saved_registers {
    uint64_t fp, sp, pc;
};
#define LINK_OF(saved) 0
#endif

struct sample_record {
    struct perf_event_header header;
    uint64_t time;
    uint64_t abi;
    struct saved_registers registers;
    uint64_t stack_size;
    uint8_t stack[STACK_BYTES];
    uint64_t stack_used;
};

static int open_event(pid_t tid, int64_t period, bool user_time_only)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = REGISTER_MASK,
        .sample_stack_user = STACK_BYTES,
        .exclude_kernel = user_time_only,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_ring_open(struct perf_ring *ring, pid_t tid, int64_t period)
{
    int event = open_event(tid, period, false);
    if (event < 0)
        event = open_event(tid, period, true);
    if (event < 0)
        return errno;
    void *mapped =
        mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    int problem = mapped == MAP_FAILED ? errno : 0;
    ring->page = mapped == MAP_FAILED ? NULL : mapped;
    close(event); /* the mapping keeps it going, and the program sees no descriptor of ours */
    return problem;
}

static void copy_out(const struct perf_ring *ring, uint64_t position, void *out, size_t size)
{
    const uint8_t *data = (const uint8_t *)ring->page + getpagesize();
    size_t start = position % RING_BYTES;
    size_t first = size < RING_BYTES - start ? size : RING_BYTES - start;
    memcpy(out, data + start, first);
    memcpy((uint8_t *)out + first, data, size - first);
}

bool perf_ring_next(struct perf_ring *ring, struct perf_sample *sample)
{
    static struct sample_record record;
    struct perf_event_mmap_page *page = ring->page;
    while (page && page->data_tail != __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE)) {
        copy_out(ring, page->data_tail, &record.header, sizeof record.header);
        bool whole =
            record.header.type == PERF_RECORD_SAMPLE && record.header.size == sizeof record;
        if (whole)
            copy_out(ring, page->data_tail, &record, sizeof record);
        __atomic_store_n(&page->data_tail, page->data_tail + record.header.size, __ATOMIC_RELEASE);
        if (whole) {
            struct saved_registers saved = record.registers;
            *sample = (struct perf_sample){
                .time = (int64_t)record.time,
                .registers = {saved.pc, saved.sp, saved.fp, LINK_OF(saved)},
                .memory = {record.stack, saved.sp, saved.sp + record.stack_used, false},
            };
            return true;
        }
    }
    return false;
}

void perf_ring_close(struct perf_ring *ring)
{
    if (ring->page)
        munmap(ring->page, getpagesize() + RING_BYTES);
    ring->page = NULL;
}
