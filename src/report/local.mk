libcore_a_SOURCES += \
    src/analysis/summary.c \
    src/analysis/summary.h \
    src/analysis/summary_diff.c \
    src/analysis/summary_diff.h \
    src/analysis/summary_durations.c \
    src/analysis/summary_durations.h \
    src/analysis/summary_launches.c \
    src/analysis/summary_launches.h \
    src/analysis/summary_overlap.c \
    src/analysis/summary_overlap.h \
    src/analysis/summary_ranks.c \
    src/analysis/summary_ranks.h \
    src/analysis/summary_step_names.c \
    src/analysis/summary_steps.c \
    src/analysis/summary_steps.h \
    src/analysis/summary_totals.c \
    src/analysis/summary_totals.h \
    src/analysis/summary_usage.c \
    src/analysis/summary_usage.h \
    src/report/json.c \
    src/report/json.h \
    src/report/page.c \
    src/report/page.h \
    src/report/verdict.h
