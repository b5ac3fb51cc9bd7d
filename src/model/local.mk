libcore_a_SOURCES += \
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
    src/model/placement.h \
    src/model/stacks.c \
    src/model/stacks.h \
    src/model/trace.c \
    src/model/trace.h \
    src/model/window.h
