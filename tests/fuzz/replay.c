/*
 * Usage: replay [--readers] FILE...
 * Takes each file every way that the fuzzer does, with the same checks; or only opens it.
 */
#include "checks.h"

int main(int count, char **arguments)
{
    bool readers_only = count > 1 && strcmp(arguments[1], "--readers") == 0;
    for (int i = 1 + readers_only; i < count; i++) {
        for (enum opening opening = 0; opening < OPENING_COUNT; opening++) {
            struct trace *trace = open_checked(arguments[i], opening);
            for (enum output output = 0; trace && !readers_only && output < OUTPUT_COUNT; output++)
                check_results(trace, output);
            trace_free(trace);
        }
    }
    return 0;
}
