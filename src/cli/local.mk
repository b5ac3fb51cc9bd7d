libcore_a_SOURCES += \
    src/cli/cache.c \
    src/cli/cache.h \
    src/cli/cache_folder.c \
    src/cli/cache_folder.h \
    src/cli/child.c \
    src/cli/child.h \
    src/cli/commands.h \
    src/cli/doctor.c \
    src/cli/input.c \
    src/cli/input.h \
    src/cli/keep_last.c \
    src/cli/keep_last.h \
    src/cli/old_file.c \
    src/cli/old_file.h \
    src/cli/progress_line.c \
    src/cli/progress_line.h \
    src/cli/record.c \
    src/cli/record_ending.c \
    src/cli/record_ending.h \
    src/cli/record_options.c \
    src/cli/record_options.h \
    src/cli/recording_needs.c \
    src/cli/recording_needs.h \
    src/cli/symbols.c \
    src/cli/symbols.h

if HAVE_CUDA
libcore_a_SOURCES += \
    src/cli/doctor_gpus.c \
    src/cli/doctor_gpus.h \
    src/cli/doctor_measure.c \
    src/cli/doctor_measure.h
endif

gapscope_SOURCES += \
    src/cli/diff.c \
    src/cli/export.c \
    src/cli/export_file.c \
    src/cli/export_file.h \
    src/cli/report.c \
    src/cli/report_options.c \
    src/cli/report_options.h
