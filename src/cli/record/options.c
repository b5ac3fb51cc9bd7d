#include "cli/record/options.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/record/child.h"
#include "format/inspect_records.h"
#include "format/sync_check_records.h"
#include "format/watch_records.h"

#include <argp.h>
#include <errno.h>
#include <inttypes.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPTION_LIVE = 0x100,
    OPTION_DELAY,
    OPTION_DURATION,
    OPTION_RANGE,
    OPTION_KEEP_LAST,
    OPTION_WATCH,
    OPTION_DORMANT,
    OPTION_CALLS,
    OPTION_GRAPHS,
    OPTION_STACKS,
    OPTION_OPERATORS,
    OPTION_SAMPLE,
    OPTION_CHECK_SYNC,
    OPTION_INSPECT,
    OPTION_COUNTERS,
    OPTION_COUNTERS_INTERVAL,
    OPTION_UNIFIED_MEMORY,
    OPTION_LATENCY,
    OPTION_CUPTI,
    OPTION_EXEC_IGNORING,
};

enum {
    MIN_COUNTERS_INTERVAL_NS = 100000,
    MAX_COUNTERS_INTERVAL_NS = 1000000000,
    WATCHED_BYTES = 250000000,
};

void set_number_variable(const char *name, int64_t value)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRId64, value);
    setenv(name, text, 1);
}

static void set_time(struct argp_state *state, const char *variable, const char *text,
                     int64_t least, int64_t most)
{
    int64_t ns = 0;
    if (!parse_duration(text, &ns))
        argp_error(state, "'%s' is not a time; give a number and a unit, such as 1.5s", text);
    if (ns < least)
        argp_error(state, "'%s' is too short; the least is %s", text, show_duration(least).text);
    if (ns > most)
        argp_error(state, "'%s' is too long; the most is %s", text, show_duration(most).text);
    set_number_variable(variable, ns);
}

/* `choices` is such as "none|auto|all". */
static void set_choice(struct argp_state *state, const char *variable, const char *text,
                       const char *choices)
{
    for (const char *choice = choices; *choice; choice += *choice == '|') {
        size_t length = strcspn(choice, "|");
        if (length == strlen(text) && strncmp(choice, text, length) == 0) {
            setenv(variable, text, 1);
            return;
        }
        choice += length;
    }
    argp_error(state, "'%s' is not one of %s", text, choices);
}

static void set_range(struct argp_state *state, const char *text)
{
    bool names_nvtx = strncmp(text, "nvtx:", 5) == 0 && text[5];
    if (!names_nvtx && strcmp(text, "profiler-api") != 0)
        argp_error(state, "'%s' is neither profiler-api nor nvtx:NAME", text);
    setenv("GAPSCOPE_RANGE", text, 1);
}

static void set_keep_limit(struct argp_state *state, const char *text, struct keep_limit *limit)
{
    *limit = (struct keep_limit){0};
    if (!parse_duration(text, &limit->duration))
        parse_bytes(text, &limit->bytes);
    if (limit->duration <= 0 && limit->bytes <= 0)
        argp_error(state, "'%s' is neither a time, such as 10m, nor a size, such as 500MB", text);
    setenv("GAPSCOPE_STANDALONE_CHUNKS", "1", 1);
}

static void set_cupti(struct argp_state *state, const char *text)
{
    char *path = realpath(text, NULL); /* the program may change its folder */
    if (!path)
        argp_failure(state, EXIT_BAD_INPUT, errno, "%s", text);
    else
        setenv("GAPSCOPE_CUPTI", path, 1);
    free(path);
}

static void set_inspected_kernels(struct argp_state *state, const char *pattern)
{
    if (!pattern)
        return;
    regex_t compiled;
    char problem[128];
    int result = regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB);
    regerror(result, &compiled, problem, sizeof problem);
    if (result != 0)
        argp_error(state, "'%s' is not a regular expression: %s", pattern, problem);
    regfree(&compiled);
    if (strlen(pattern) >= MAX_PATTERN_BYTES)
        argp_error(state, "the pattern of --inspect must be under %d bytes", MAX_PATTERN_BYTES);
    setenv("GAPSCOPE_INSPECT_KERNELS", pattern, 1);
}

static error_t parse_shim_option(int key, const char *argument, struct argp_state *state)
{
    switch (key) {
    case OPTION_DELAY:
        set_time(state, "GAPSCOPE_DELAY_NS", argument, 0, INT64_MAX / 4);
        return 0;
    case OPTION_DURATION:
        set_time(state, "GAPSCOPE_DURATION_NS", argument, 1, INT64_MAX / 4);
        return 0;
    case OPTION_RANGE:
        set_range(state, argument);
        return 0;
    case OPTION_CALLS:
        set_choice(state, "GAPSCOPE_CALLS", argument, "auto|all");
        return 0;
    case OPTION_GRAPHS:
        set_choice(state, "GAPSCOPE_GRAPHS", argument, "node|graph");
        return 0;
    case OPTION_STACKS:
        set_choice(state, "GAPSCOPE_STACKS", argument, "none|auto|all");
        return 0;
    case OPTION_OPERATORS:
        set_choice(state, "GAPSCOPE_OPERATORS", argument, "none|auto|all");
        return 0;
    case OPTION_SAMPLE:
        return setenv("GAPSCOPE_SAMPLE", "1", 1);
    case OPTION_CHECK_SYNC:
        if (argument && !sync_checks_named(argument))
            argp_error(state, "'%s' is not host, device or host,device", argument);
        return setenv("GAPSCOPE_CHECK_SYNC", argument ? argument : "1", 1);
    case OPTION_INSPECT:
        set_inspected_kernels(state, argument);
        return setenv("GAPSCOPE_INSPECT", "1", 1);
    case OPTION_COUNTERS_INTERVAL:
        set_time(state, "GAPSCOPE_COUNTERS_INTERVAL_NS", argument, MIN_COUNTERS_INTERVAL_NS,
                 MAX_COUNTERS_INTERVAL_NS);
        /* fall through */
    case OPTION_COUNTERS:
        return setenv("GAPSCOPE_COUNTERS", "1", 1);
    case OPTION_UNIFIED_MEMORY:
        return setenv("GAPSCOPE_UNIFIED_MEMORY", "1", 1);
    case OPTION_LATENCY:
        return setenv("GAPSCOPE_LATENCY", "1", 1);
    case OPTION_CUPTI:
        set_cupti(state, argument);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

bool variable_is_on(const char *name)
{
    const char *value = getenv(name);
    return value && *value && strcmp(value, "0") != 0;
}

static void set_watch(struct argp_state *state, const char *text)
{
    if (text && !slowdown_percent(text))
        argp_error(state, "'%s' is not a slowdown; give one such as 30%% or 2x", text);
    setenv("GAPSCOPE_WATCH", text ? text : "1", 1);
}

static void settle_mode(struct argp_state *state, struct record_options *options)
{
    bool watches = variable_is_on("GAPSCOPE_WATCH");
    if (options->dormant && (options->output || options->live || options->force || watches ||
                             options->keep.bytes || options->keep.duration))
        argp_error(state, "--dormant records nothing until `gapscope attach` asks, so it takes "
                          "none of -o, --force, --live, --keep-last and --watch");
    if ((options->dormant || watches) && options->whole_run_option)
        argp_error(state, "--%s needs CUPTI from the start, so it cannot go with --%s",
                   options->whole_run_option, watches ? "watch" : "dormant");
    const char *checks = getenv("GAPSCOPE_CHECK_SYNC");
    bool inspects = variable_is_on("GAPSCOPE_INSPECT"),
         counts = variable_is_on("GAPSCOPE_COUNTERS");
    if (checks && sync_checks_named(checks) & CHECK_DEVICE &&
        (inspects || counts || variable_is_on("GAPSCOPE_UNIFIED_MEMORY")))
        argp_error(state, "--check-sync=device runs without CUPTI, so it cannot go with --inspect, "
                          "--counters or --unified-memory");
    if (inspects && counts)
        argp_error(state, "--inspect and --counters each need a run of their own");
    if (watches && !options->keep.bytes && !options->keep.duration)
        options->keep.bytes = WATCHED_BYTES;
    /* A site may have set this for every job. */
    setenv("GAPSCOPE_DORMANT", options->dormant ? "1" : "0", 1);
}

static const char *whole_run_option(int key, const char *argument)
{
    static const struct {
        int key;
        const char *name;
    } options[] = {
        {OPTION_DELAY, "delay"},
        {OPTION_DURATION, "duration"},
        {OPTION_RANGE, "range"},
        {OPTION_CHECK_SYNC, "check-sync"},
        {OPTION_INSPECT, "inspect"},
        {OPTION_COUNTERS, "counters"},
        {OPTION_COUNTERS_INTERVAL, "counters-interval"},
        {OPTION_UNIFIED_MEMORY, "unified-memory"},
        {OPTION_LATENCY, "latency"},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].key == key)
            return options[i].name;
    return key == OPTION_GRAPHS && strcmp(argument, "graph") == 0 ? "graphs=graph" : NULL;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct record_options *options = state->input;
    if (!options->whole_run_option)
        options->whole_run_option = whole_run_option(key, argument);
    switch (key) {
    case 'o':
        options->output = argument;
        return 0;
    case 'f':
        options->force = true;
        return 0;
    case OPTION_LIVE:
        options->live = true;
        return 0;
    case OPTION_EXEC_IGNORING:
        options->exec_ignoring = argument;
        return 0;
    case OPTION_KEEP_LAST:
        set_keep_limit(state, argument, &options->keep);
        return 0;
    case OPTION_WATCH:
        set_watch(state, argument);
        return 0;
    case OPTION_DORMANT:
        options->dormant = true;
        return 0;
    case ARGP_KEY_SUCCESS:
        if (!options->exec_ignoring)
            settle_mode(state, options);
        return 0;
    case ARGP_KEY_ARGS:
        options->command = state->argv + state->next;
        if (strcmp(options->command[-1], "--check-sync") == 0 &&
            sync_checks_named(*options->command) & CHECK_DEVICE && options->command[1])
            argp_error(state, "write --check-sync=%s, without a space", *options->command);
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "give a program to run");
        return 0;
    default:
        return parse_shim_option(key, argument, state);
    }
}

static const struct argp_option option_table[] = {
    {"output", 'o', "FILE", 0,
     "Write FILE (default: PROGRAM.gaps, numbered if that exists). %p, %h and %q{VAR} stand for "
     "the process id, the host and a variable",
     1},
    {"force", 'f', NULL, 0, "Overwrite the file if it exists", 1},
    {"live", OPTION_LIVE, NULL, 0,
     "Show the timeline while the program runs; its output goes to FILE.log", 1},
    {"delay", OPTION_DELAY, "TIME", 0, "Start recording after TIME (such as 30s)", 2},
    {"duration", OPTION_DURATION, "TIME", 0, "Stop recording after TIME; the program runs on", 2},
    {"range", OPTION_RANGE, "RANGE", 0,
     "Record only between cudaProfilerStart and Stop (profiler-api), or inside an NVTX range "
     "(nvtx:NAME)",
     2},
    {"keep-last", OPTION_KEEP_LAST, "LIMIT", 0,
     "Keep only the end of the run: a time (10m) or a size (500MB)", 2},
    {"watch", OPTION_WATCH, "SLOWDOWN", OPTION_ARG_OPTIONAL,
     "For long runs: time every step, but keep details only now and then, and of steps that are "
     "SLOWDOWN slower than usual (default 50%)",
     2},
    {"dormant", OPTION_DORMANT, NULL, 0, "Record nothing until `gapscope attach` asks", 2},
    {"calls", OPTION_CALLS, "auto|all", 0,
     "Record the CUDA calls that submit, wait, allocate or load (default), or all", 3},
    {"graphs", OPTION_GRAPHS, "node|graph", 0,
     "Record each node of a graph (default), or one span a graph", 3},
    {"stacks", OPTION_STACKS, "none|auto|all", 0,
     "Take call stacks at no call, where they matter (default), or at every call", 3},
    {"operators", OPTION_OPERATORS, "none|auto|all", 0,
     "Find the module, operator and line of no launch, in a few steps (default), or of every "
     "launch",
     3},
    {"sample", OPTION_SAMPLE, NULL, 0, "Sample the host all the time, and not only in its pauses",
     3},
    {"check-sync", OPTION_CHECK_SYNC, "host,device", OPTION_ARG_OPTIONAL,
     "Catch the host touching a buffer before it has waited for the copy (host, the default), "
     "and streams racing on GPU memory (device)",
     3},
    {"inspect", OPTION_INSPECT, "REGEX", OPTION_ARG_OPTIONAL,
     "Measure how well the longest kernels, or those that match, use memory", 3},
    {"counters", OPTION_COUNTERS, NULL, 0, "Sample the GPU's hardware counters", 3},
    {"counters-interval", OPTION_COUNTERS_INTERVAL, "TIME", 0,
     "The same, every TIME: 100us to 1s (default 200us)", 3},
    {"unified-memory", OPTION_UNIFIED_MEMORY, NULL, 0,
     "Record unified memory's migrations and faults", 3},
    {"latency", OPTION_LATENCY, NULL, 0, "Record when each kernel was queued and submitted", 3},
    {"cupti", OPTION_CUPTI, "FILE", 0, "Use this libcupti", 4},
    {EXEC_IGNORING_OPTION, OPTION_EXEC_IGNORING, "SIGNALS", OPTION_HIDDEN, NULL, 4},
    {0},
};

struct record_options record_options_parse(int argc, char **argv)
{
    static const struct argp argp = {
        .options = option_table,
        .parser = parse_option,
        .args_doc = "[--] PROGRAM [ARGUMENT...]",
        .doc = "Runs a program, records its use of the GPU, prints a verdict on standard error, "
               "and exits as the program did.",
    };
    struct record_options options = {0};
    /* In order, so that options after the program's name are the program's. */
    if (argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &options) != 0)
        fatal("out of memory");
    return options;
}
