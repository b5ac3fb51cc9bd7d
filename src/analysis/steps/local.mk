libcore_a_SOURCES += \
    src/analysis/steps/anchors.c \
    src/analysis/steps/anchors.h \
    src/analysis/steps/choice.c \
    src/analysis/steps/contrast.c \
    src/analysis/steps/detect.c \
    src/analysis/steps/launches.c \
    src/analysis/steps/launches.h \
    src/analysis/steps/levels.c \
    src/analysis/steps/levels.h \
    src/analysis/steps/marks.c \
    src/analysis/steps/outer.c \
    src/analysis/steps/parts.h \
    src/analysis/steps/pattern.c \
    src/analysis/steps/pattern.h \
    src/analysis/steps/process_lanes.h \
    src/analysis/steps/recording_cost.c \
    src/analysis/steps/recording_cost.h \
    src/analysis/steps/repetition.c \
    src/analysis/steps/repetition.h \
    src/analysis/steps/sequence.h \
    src/analysis/steps/serving.c \
    src/analysis/steps/slow.c \
    src/analysis/steps/step_names.c \
    src/analysis/steps/steps.c \
    src/analysis/steps/steps.h \
    src/analysis/steps/timing.c \
    src/analysis/steps/transcript.c \
    src/analysis/steps/transcript.h \
    src/analysis/steps/tuning.c \
    src/analysis/steps/tuning.h \
    src/analysis/steps/watched_loops.c \
    src/analysis/steps/watched_loops.h

check_PROGRAMS += tests/unit/test_loops tests/unit/test_repetition
