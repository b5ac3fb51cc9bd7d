libcore_a_SOURCES += \
    src/cli/child.c \
    src/cli/child.h \
    src/cli/doctor.c \
    src/cli/keep_last.c \
    src/cli/keep_last.h \
    src/cli/old_file.c \
    src/cli/old_file.h \
    src/cli/record.c \
    src/cli/record_ending.c \
    src/cli/record_ending.h \
    src/cli/record_options.c \
    src/cli/record_options.h \
    src/cli/recording_needs.c \
    src/cli/recording_needs.h \
    src/cli/symbols.c \
    src/cli/symbols.h \
    src/format/stack_records.h \
    src/import/gaps_stacks.c \
    src/import/symbols/binary.c \
    src/import/symbols/binary.h \
    src/import/symbols/catalog.c \
    src/import/symbols/catalog.h \
    src/import/symbols/resolve.c \
    src/import/symbols/resolve.h \
    src/model/hot_functions.c \
    src/model/stack_writer.c \
    src/model/stack_writer.h \
    src/model/user_code.c \
    src/model/user_code.h

libgapscope_so_SOURCES += \
    capture/stacks/cfi.c \
    capture/stacks/cfi.h \
    capture/stacks/cpu_clock.c \
    capture/stacks/cpu_clock.h \
    capture/stacks/definitions.c \
    capture/stacks/definitions.h \
    capture/stacks/memory.h \
    capture/stacks/perf_ring.c \
    capture/stacks/perf_ring.h \
    capture/stacks/policy.c \
    capture/stacks/policy.h \
    capture/stacks/python.c \
    capture/stacks/python.h \
    capture/stacks/python_layout.c \
    capture/stacks/python_layout.h \
    capture/stacks/sampler.c \
    capture/stacks/sampler.h \
    capture/stacks/snapshot.c \
    capture/stacks/snapshot.h \
    capture/stacks/stacks.c \
    capture/stacks/stacks.h \
    capture/stacks/unwind.c \
    capture/stacks/unwind.h

check_PROGRAMS += tests/stacks/dump_stacks tests/unit/test_stack_policy tests/unit/test_stacks
tests_unit_test_stack_policy_SOURCES = tests/unit/test_stack_policy.c capture/stacks/policy.c

if HAVE_CUDA
check_PROGRAMS += tests/fake/steady
tests_fake_steady_LDADD = $(FAKE_CUDA)
endif
