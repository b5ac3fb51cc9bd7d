gapscope_SOURCES += \
    src/cli/commands.h \
    src/cli/input.h
