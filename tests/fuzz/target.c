/* Takes a file of any format through the diagnosis to each report. A finding is a plain file. */
#include "fuzz.h"

#include "import/load.h"
#include "model/window.h"
#include "report/export.h"
#include "report/report.h"

#include <stdlib.h>
#include <unistd.h>

static char *input_path;

static void remove_input(void)
{
    unlink(input_path);
}

static void write_input(const uint8_t *data, size_t size)
{
    if (!input_path) {
        input_path = xasprintf("input-%d", getpid());
        atexit(remove_input);
    }
    FILE *file = fopen(input_path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        fatal("cannot write %s", input_path);
}

static void diagnose_and_report(const struct trace *trace, FILE *out)
{
    struct diagnosis *diagnosis = diagnose(trace, NULL);
    struct report report = {.trace = trace, .diagnosis = diagnosis};
    struct page page = {.out = out, .width = 80};
    report_print(&page, &report);
    report_write_json(out, &report);
    report.sections = ALL_SECTIONS;
    report_print(&page, &report);
    export_chrome(&(struct export_source){trace, diagnosis}, out);
    diagnosis_free(diagnosis);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    write_input(data, size);
    struct error error;
    struct trace *trace = load_trace((const char *[]){input_path}, 1, NULL, &error);
    if (!trace)
        return 0;
    FILE *out = fopen("/dev/null", "w");
    if (!out)
        fatal("cannot open /dev/null");
    diagnose_and_report(trace, out);
    if (size % 4 == 0) {
        struct trace *part = trace_window(trace, trace->totals.end / 3, trace->totals.end / 2 + 1);
        diagnose_and_report(part, out);
        trace_free(part);
    }
    fclose(out);
    trace_free(trace);
    return 0;
}
