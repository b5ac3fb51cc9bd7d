libcore_a_SOURCES += \
    src/analysis/summary/durations.c \
    src/analysis/summary/durations.h \
    src/analysis/summary/extra_time.c \
    src/analysis/summary/extra_time.h \
    src/analysis/summary/pace_levels.c \
    src/analysis/summary/pace_levels.h \
    src/analysis/summary/rows.c \
    src/analysis/summary/step_change.c \
    src/analysis/summary/step_change.h \
    src/analysis/summary/summary.c \
    src/analysis/summary/summary.h \
    src/analysis/summary/totals.c \
    src/analysis/summary/totals.h \
    src/analysis/summary/usage.c \
    src/analysis/summary/usage.h \
    src/analysis/summary/watched_run.c \
    src/analysis/summary/watched_run.h
