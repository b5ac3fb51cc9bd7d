# The half that the shim shares.
FORMAT_WRITER = \
    src/format/chunk.c \
    src/format/chunk.h \
    src/format/core_records.h \
    src/format/output_name.c \
    src/format/output_name.h \
    src/format/record.h \
    src/format/trace_file.c \
    src/format/trace_file.h

libcore_a_SOURCES += \
    $(FORMAT_WRITER) \
    src/format/scanner.c \
    src/format/scanner.h \
    src/import/gaps.c \
    src/import/gaps.h \
    src/import/gaps_events.c \
    src/import/gaps_process.c \
    src/import/gaps_process.h \
    src/import/gaps_extension.h

check_PROGRAMS += tests/unit/test_gaps_file
