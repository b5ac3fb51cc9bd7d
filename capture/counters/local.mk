libcore_a_SOURCES += \
    src/analysis/occupancy.c \
    src/analysis/occupancy.h \
    src/analysis/occupancy_fill.c \
    src/model/counter_series.c \
    src/model/device_params.c
