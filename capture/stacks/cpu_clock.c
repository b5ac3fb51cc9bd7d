#include "capture/stacks/cpu_clock.h"

#include "base/arith.h"
#include "capture/stacks/tasks.h"
#include "format/stack_records.h"

#include <sys/resource.h>

enum {
    /* A reading is a system call, so there are few. */
    PAUSE_NS = 250000,
    READING_INTERVAL_NS = 1000000,
    WATCHED_SPACING_NS = 1500000, /* well under the least by which a step can be slow */
    NOTICEABLE_ABSENCE_NS = 20000,
    LONG_ABSENCE_NS = 500000,
    MAX_UNWRITTEN_NS = 100000000,
    TICKING_CLOCK_ERROR_NS = 20000000,
};

static int64_t resolution;

void cpu_clock_start(void)
{
    /* Some sandboxes, such as gVisor, count CPU time in ticks of 10 ms. */
    bool ticks = true;
    for (int i = 0; i < 3; i++)
        ticks = ticks && clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) % 1000000 == 0;
    resolution = ticks ? TICKING_CLOCK_ERROR_NS : 0;
}

static bool gave_up_the_cpu(struct cpu_clock *clock)
{
    struct rusage usage;
    long before = clock->voluntary_switches;
    if (resolution || getrusage(RUSAGE_THREAD, &usage) != 0)
        return true;
    clock->voluntary_switches = usage.ru_nvcsw;
    return usage.ru_nvcsw != before;
}

/* The part of an absence from the CPU in which the thread was ready to run. */
static int64_t runnable_part(struct cpu_clock *clock, uint32_t tid, int64_t absence)
{
    int64_t accounted = clock->run_delay;
    clock->run_delay += absence;
    if (!gave_up_the_cpu(clock))
        return absence;
    if (absence < LONG_ABSENCE_NS)
        return 0;
    clock->run_delay = task_run_delay((struct task){.tid = tid});
    return clamp64(clock->run_delay - accounted, 0, absence);
}

static void write_latest(struct cpu_clock *clock, uint32_t tid)
{
    if (clock->written.time == clock->latest.time)
        return;
    clock->written = clock->latest;
    RECORD(record, RECORD_CPU_READING, 4 * VARINT_MAX_BYTES);
    record_stamp(&record, clock->latest.time, clock->latest.correlation);
    put_uint(&record, tid);
    put_uint(&record, max64(clock->latest.away, 0) / 1000);
    put_uint(&record, clock->latest.runnable / 1000);
    put_uint(&record, resolution);
    capture_emit(&record);
}

/* While the thread just runs, a reading tells nothing that the next will not, so few are written.
 */
static void take_reading(struct cpu_clock *clock, const struct call *call, bool ends_a_pause)
{
    int64_t running = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    int64_t now = capture_now();
    if (running < 0)
        return;
    if (!clock->latest.time) {
        clock->origin = now - running - resolution;
        clock->run_delay = task_run_delay((struct task){.tid = call->tid});
        gave_up_the_cpu(clock);
    }
    struct clock_reading reading = {now, now - running - clock->origin, clock->latest.runnable,
                                    call->correlation};
    int64_t absence = reading.away - clock->latest.away;
    bool was_away = reading.away - clock->written.away >= NOTICEABLE_ABSENCE_NS;
    if (was_away)
        write_latest(clock, call->tid);
    if (absence >= NOTICEABLE_ABSENCE_NS)
        reading.runnable += runnable_part(clock, call->tid, absence);
    clock->latest = reading;
    if (was_away || ends_a_pause || now - clock->written.time >= MAX_UNWRITTEN_NS)
        write_latest(clock, call->tid);
}

void cpu_clock_call_enter(struct cpu_clock *clock, const struct call *call)
{
    int64_t pause = call->start - clock->last_exit - resolution;
    if (pause >= PAUSE_NS && (capture_is_recording() || pause >= WATCHED_SPACING_NS))
        take_reading(clock, call, true);
}

void cpu_clock_call_exit(struct cpu_clock *clock, const struct call *call)
{
    clock->last_exit = call->end;
    /* Most pauses that matter follow a wait. */
    bool waited = call_is_sync(call->type->class) || call->end - call->start >= PAUSE_NS;
    int64_t interval = waited ? PAUSE_NS : READING_INTERVAL_NS;
    /* A watched run cannot afford many readings, least of all where the clock ticks. */
    int64_t spacing = capture_is_recording() ? resolution / 8 : 2 * resolution + WATCHED_SPACING_NS;
    if (call->end - clock->latest.time >= interval + spacing)
        take_reading(clock, call, false);
}
