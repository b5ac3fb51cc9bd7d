libcore_a_SOURCES += \
    src/analysis/idle/blind_spots.c \
    src/analysis/idle/gaps.c \
    src/analysis/idle/gaps.h \
    src/analysis/idle/link.c \
    src/analysis/idle/link.h \
    src/analysis/idle/occupancy.c \
    src/analysis/idle/occupancy.h \
    src/analysis/idle/occupancy_fill.c \
    src/analysis/idle/processes.c \
    src/analysis/idle/processes.h \
    src/analysis/idle/queue.c \
    src/analysis/idle/queue.h \
    src/analysis/idle/stages.h \
    src/analysis/idle/standstill.c \
    src/analysis/idle/standstill.h
