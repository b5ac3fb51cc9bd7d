libgapscope_so_SOURCES += \
    capture/watch/allowance.h \
    capture/watch/anchor.c \
    capture/watch/anchor.h \
    capture/watch/beats.c \
    capture/watch/beats.h \
    capture/watch/detail.c \
    capture/watch/detail.h \
    capture/watch/loops.c \
    capture/watch/loops.h \
    capture/watch/optimizer_end.h \
    capture/watch/pace.c \
    capture/watch/pace.h \
    capture/watch/watch.c

check_PROGRAMS += tests/unit/test_watching
tests_unit_test_watching_SOURCES = tests/unit/test_watching.c capture/output/held_events.c \
    capture/watch/anchor.c capture/watch/loops.c capture/watch/pace.c
