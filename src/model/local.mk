libcore_a_SOURCES += \
    src/model/alignment.c \
    src/model/alignment.h \
    src/model/assemble.c \
    src/model/assemble.h \
    src/model/build.c \
    src/model/builder.c \
    src/model/builder.h \
    src/model/calls.c \
    src/model/calls.h \
    src/model/counter_series.c \
    src/model/counters.c \
    src/model/counters.h \
    src/model/device_params.c \
    src/model/device_params.h \
    src/model/hazards.c \
    src/model/hazards.h \
    src/model/hot_functions.c \
    src/model/lanes.c \
    src/model/lanes.h \
    src/model/layering.c \
    src/model/layering.h \
    src/model/linking.c \
    src/model/linking.h \
    src/model/placement.h \
    src/model/shapes.c \
    src/model/stack_writer.c \
    src/model/stack_writer.h \
    src/model/stacks.c \
    src/model/stacks.h \
    src/model/staging.h \
    src/model/trace.c \
    src/model/trace.h \
    src/model/user_code.c \
    src/model/user_code.h \
    src/model/window.c \
    src/model/window.h

check_PROGRAMS += tests/unit/test_counters tests/unit/test_model tests/unit/test_stacks
