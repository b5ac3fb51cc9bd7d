if HAVE_CUDA
shim_PROGRAMS += libgapscope.so
endif

# Never sanitized: it is preloaded into programs that are not. zstd is linked in and hidden, so
# that it cannot clash with the program's own. Sorting brings the small variables that a launch
# touches together on one page, away from the large tables.
libgapscope_so_CFLAGS = $(WARNINGS) -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-plt \
    -fdata-sections $(SHIM_TUNING)
libgapscope_so_LDFLAGS = -shared -Wl,--exclude-libs,ALL -Wl,-z,nodelete -Wl,-z,now -Wl,-z,defs \
    -Wl,--sort-section=alignment
libgapscope_so_LDADD = -l:libzstd.a -ldl -lpthread
libgapscope_so_SOURCES += $(CUDA_CALLS) $(CUDA_LOADERS) $(FORMAT_WRITER) capture/features.c \
    capture/inject.c

include capture/core/local.mk
include capture/counters/local.mk
include capture/cupti/local.mk
include capture/host/local.mk
include capture/inspect/local.mk
include capture/nccl/local.mk
include capture/on_demand/local.mk
include capture/operators/local.mk
include capture/output/local.mk
include capture/python/local.mk
include capture/stacks/local.mk
include capture/stream_check/local.mk
include capture/sync_check/local.mk
include capture/watch/local.mk

if HAVE_CUDA
check_PROGRAMS += tests/fake/workloads
tests_fake_workloads_LDADD = $(FAKE_CUDA) tests/fake/libcupti.so.13 -ldl -lpthread

# The shim and a program under ThreadSanitizer, which cannot be combined with the others.
check_PROGRAMS += tests/fake/libgapscope-tsan.so tests/fake/workloads-tsan
tests_fake_libgapscope_tsan_so_SOURCES = $(libgapscope_so_SOURCES)
tests_fake_libgapscope_tsan_so_CFLAGS = $(libgapscope_so_CFLAGS) -fsanitize=thread
tests_fake_libgapscope_tsan_so_LDFLAGS = $(libgapscope_so_LDFLAGS)
tests_fake_libgapscope_tsan_so_LDADD = $(libgapscope_so_LDADD)
tests_fake_workloads_tsan_SOURCES = tests/fake/workloads.c
tests_fake_workloads_tsan_CFLAGS = $(WARNINGS) -fsanitize=thread
tests_fake_workloads_tsan_LDADD = $(tests_fake_workloads_LDADD)
endif

bench-memory: all $(check_PROGRAMS)
	$(PYTHON) $(srcdir)/tests/bench/shim_memory.py .
PHONY_TARGETS += bench-memory
