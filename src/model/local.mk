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
    src/model/counters.c \
    src/model/counters.h \
    src/model/device_params.h \
    src/model/hazards.c \
    src/model/hazards.h \
    src/model/lanes.c \
    src/model/lanes.h \
    src/model/layering.c \
    src/model/layering.h \
    src/model/linking.c \
    src/model/linking.h \
    src/model/placement.h \
    src/model/shapes.c \
    src/model/stacks.c \
    src/model/stacks.h \
    src/model/staging.h \
    src/model/trace.c \
    src/model/trace.h \
    src/model/window.c \
    src/model/window.h

check_PROGRAMS += tests/unit/test_model
