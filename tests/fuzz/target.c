/*
 * Opens a file of any format, so a finding is a plain file. With FUZZ_RESULTS set it goes on to the
 * diagnosis and an output, which cost several times as much. A hash of the file picks the ways.
 */
#include "checks.h"
#include "fuzz.h"

#include "base/error.h"
#include "format/chunk.h"

#include <unistd.h>

static char path[] = "/dev/shm/gapscope-fuzz-XXXXXX";
static int file;

static void remove_input(void)
{
    unlink(path);
}

__attribute__((constructor)) static void set_up(void)
{
    file = mkstemp(path);
    atexit(remove_input);
    setenv("PATH", "/nonexistent", true); /* no input may run nsys */
    speed_up_sqlite();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { OPENING_ODDS = 4 * OPENING_COUNT, OUTPUT_ODDS = 2 * OUTPUT_COUNT };
    if (pwrite(file, data, size, 0) != (ssize_t)size || ftruncate(file, (off_t)size) != 0)
        fatal("cannot write %s", path);
    uint32_t hash = chunk_checksum(data, size);
    uint32_t opening = hash % OPENING_ODDS;
    uint32_t output = hash / OPENING_ODDS % OUTPUT_ODDS;
    struct trace *trace = open_checked(path, opening < OPENING_COUNT ? opening : OPEN_ALONE);
    if (trace && getenv("FUZZ_RESULTS"))
        check_results(trace, output < OUTPUT_COUNT ? output : OUTPUT_NONE);
    trace_free(trace);
    return 0;
}
