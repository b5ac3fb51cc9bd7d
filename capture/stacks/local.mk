libcore_a_SOURCES += \
    src/model/hot_functions.c \
    src/model/stack_writer.c \
    src/model/stack_writer.h \
    src/model/user_code.c \
    src/model/user_code.h

libgapscope_so_SOURCES += \
    capture/stacks/stacks.h
