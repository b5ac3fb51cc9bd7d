if HAVE_CUDA
shim_PROGRAMS += libgapscope.so
endif
libgapscope_so_CFLAGS = $(WARNINGS) -fPIC -fvisibility=hidden
libgapscope_so_LDFLAGS = -shared
libgapscope_so_LDADD =
libgapscope_so_SOURCES += src/model/calls.c
