libcore_a_SOURCES += \
    src/import/byte_stream.c \
    src/import/byte_stream.h \
    src/import/chrome.c \
    src/import/chrome.h \
    src/import/chrome_rows.c \
    src/import/chrome_rows.h \
    src/import/cupti.h \
    src/import/cupti_activity.c \
    src/import/cupti_system.c \
    src/import/database.c \
    src/import/database.h \
    src/import/follower.c \
    src/import/gaps.c \
    src/import/gaps.h \
    src/import/gaps_devices.c \
    src/import/gaps_events.c \
    src/import/gaps_extension.h \
    src/import/gaps_process.c \
    src/import/gaps_process.h \
    src/import/gaps_stacks.c \
    src/import/gaps_sync_check.c \
    src/import/gaps_unfinished.c \
    src/import/inputs.c \
    src/import/inputs.h \
    src/import/json_keys.c \
    src/import/json_keys.h \
    src/import/json_record.c \
    src/import/json_record.h \
    src/import/json_scan.c \
    src/import/json_scan.h \
    src/import/kineto.c \
    src/import/kineto.h \
    src/import/load.c \
    src/import/load.h \
    src/import/nsys.c \
    src/import/nsys.h \
    src/import/nsys_export.c \
    src/import/nsys_export.h \
    src/import/nsys_session.c \
    src/import/nsys_session.h \
    src/import/nsys_stacks.c \
    src/import/nsys_stacks.h \
    src/import/nvprof.c \
    src/import/nvprof.h \
    src/import/nvprof_calls.c \
    src/import/nvprof_calls.h \
    src/import/overhead.c \
    src/import/overhead.h \
    src/import/symbols/binary.c \
    src/import/symbols/binary.h \
    src/import/symbols/catalog.c \
    src/import/symbols/catalog.h \
    src/import/symbols/resolve.c \
    src/import/symbols/resolve.h \
    src/import/xla.c \
    src/import/xla.h

check_PROGRAMS += tests/unit/test_import_databases tests/unit/test_import_json \
    tests/unit/test_import_stream
SEED_CPPFLAGS = $(AM_CPPFLAGS) -DSEED_FOLDER='"$(abs_srcdir)/tests/fuzz"'
tests_unit_test_import_databases_CPPFLAGS = $(SEED_CPPFLAGS)

FUZZ_CHECKS = tests/fuzz/check_results.c tests/fuzz/check_trace.c tests/fuzz/checks.h
check_PROGRAMS += tests/fuzz/replay
tests_fuzz_replay_SOURCES = $(FUZZ_CHECKS) tests/fuzz/replay.c
tests_fuzz_replay_CPPFLAGS = $(SEED_CPPFLAGS)

# Built by tests/fuzz/run, which configures for it.
EXTRA_PROGRAMS += tests/fuzz/target
CLEANFILES += tests/fuzz/target
tests_fuzz_target_SOURCES = \
    $(FUZZ_CHECKS) \
    tests/fuzz/fuzz.h \
    tests/fuzz/mutate.c \
    tests/fuzz/mutate_database.c \
    tests/fuzz/mutate_gaps.c \
    tests/fuzz/mutate_json.c \
    tests/fuzz/sqlite_memory.c \
    tests/fuzz/target.c
tests_fuzz_target_CPPFLAGS = $(SEED_CPPFLAGS)
tests_fuzz_target_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_target_LDADD = $(CORE_LIBS)
