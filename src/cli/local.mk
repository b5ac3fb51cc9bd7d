libcore_a_SOURCES += \
    src/cli/cache.c \
    src/cli/cache.h \
    src/cli/cache_folder.c \
    src/cli/cache_folder.h \
    src/cli/commands.h \
    src/cli/input.c \
    src/cli/input.h \
    src/cli/progress_line.c \
    src/cli/progress_line.h
