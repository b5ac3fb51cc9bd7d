libcore_a_SOURCES += \
    src/report/devices.c \
    src/report/devices.h \
    src/report/diff.c \
    src/report/diff.h \
    src/report/export.h \
    src/report/export_chrome.c \
    src/report/export_chrome.h \
    src/report/export_chrome_event.c \
    src/report/export_csv.c \
    src/report/export_events.c \
    src/report/export_sqlite.c \
    src/report/export_table.c \
    src/report/export_table.h \
    src/report/gate.c \
    src/report/gate.h \
    src/report/json.c \
    src/report/json.h \
    src/report/overview.c \
    src/report/page.c \
    src/report/page.h \
    src/report/phrases.c \
    src/report/phrases.h \
    src/report/report.c \
    src/report/report.h \
    src/report/section_devices.c \
    src/report/section_events.c \
    src/report/section_findings.c \
    src/report/section_findings.h \
    src/report/section_gaps.c \
    src/report/section_kernels.c \
    src/report/section_ranks.c \
    src/report/section_steps.c \
    src/report/section_streams.c \
    src/report/section_waits.c \
    src/report/sections.h \
    src/report/verdict.c \
    src/report/verdict.h

check_PROGRAMS += tests/unit/test_report
