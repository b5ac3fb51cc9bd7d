libcore_a_SOURCES += \
    src/analysis/occupancy.c \
    src/analysis/occupancy.h \
    src/analysis/occupancy_fill.c \
    src/model/counter_series.c \
    src/model/device_params.c \
    src/report/devices.c \
    src/report/devices.h

if HAVE_CUDA
libcore_a_SOURCES += \
    capture/counters/device_query.c \
    capture/counters/device_query.h \
    src/cli/doctor_gpus.c \
    src/cli/doctor_gpus.h \
    src/cli/doctor_measure.c \
    src/cli/doctor_measure.h
endif

check_PROGRAMS += tests/unit/test_counters tests/unit/test_occupancy
