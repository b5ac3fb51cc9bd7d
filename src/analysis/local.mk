libcore_a_SOURCES += \
    src/analysis/diagnosis.h \
    src/analysis/explain.h \
    src/analysis/findings.h \
    src/analysis/gaps.h \
    src/analysis/queue.h \
    src/analysis/waits.h \
    src/analysis/where.h
