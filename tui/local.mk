libcore_a_SOURCES += \
    src/cli/view.c \
    src/cli/view.h \
    tui/actions.c \
    tui/actions.h \
    tui/address.c \
    tui/address.h \
    tui/bars.c \
    tui/bars.h \
    tui/canvas.c \
    tui/canvas.h \
    tui/document.c \
    tui/document.h \
    tui/event_set.c \
    tui/event_set.h \
    tui/frame.c \
    tui/frame.h \
    tui/gap_walk.c \
    tui/gap_walk.h \
    tui/help.c \
    tui/items.c \
    tui/items.h \
    tui/jobs.c \
    tui/jobs.h \
    tui/keys.h \
    tui/layout.c \
    tui/layout.h \
    tui/loading.c \
    tui/loading.h \
    tui/loop.c \
    tui/mouse.c \
    tui/mouse.h \
    tui/moves.c \
    tui/navigation.h \
    tui/overview.c \
    tui/overview.h \
    tui/panels/describe.h \
    tui/panels/details.c \
    tui/panels/devices.c \
    tui/panels/diff.c \
    tui/panels/draw.c \
    tui/panels/event.c \
    tui/panels/findings.c \
    tui/panels/gaps.c \
    tui/panels/hazard.c \
    tui/panels/hot.c \
    tui/panels/lane.c \
    tui/panels/log.c \
    tui/panels/panels.c \
    tui/panels/panels.h \
    tui/panels/source.c \
    tui/panels/source.h \
    tui/panels/stack.c \
    tui/panels/summaries.c \
    tui/panels/table.c \
    tui/panels/table.h \
    tui/panels/verdict.c \
    tui/partner.c \
    tui/places.c \
    tui/prefetch.c \
    tui/prefetch.h \
    tui/prompt.c \
    tui/prompt.h \
    tui/rows.c \
    tui/rows.h \
    tui/rows_build.c \
    tui/search.c \
    tui/search.h \
    tui/selection.c \
    tui/sheet.c \
    tui/sheet.h \
    tui/terminal.c \
    tui/terminal.h \
    tui/terminal_input.c \
    tui/terminal_input.h \
    tui/terminal_shortcuts.c \
    tui/terminal_shortcuts.h \
    tui/theme.c \
    tui/theme.h \
    tui/timeline.c \
    tui/timeline.h \
    tui/tui.h \
    tui/viewer.c \
    tui/viewer.h \
    tui/viewport.c \
    tui/viewport.h

check_PROGRAMS += tests/unit/test_tui_geometry
check_PROGRAMS += tests/unit/test_tui_monkey
check_PROGRAMS += tests/unit/test_tui_timeline

if HAVE_CUDA
check_PROGRAMS += tests/screens/stepper
tests_screens_stepper_CFLAGS = $(WARNINGS) -g
tests_screens_stepper_LDADD = $(FAKE_CUDA)
endif
