if HAVE_SANITIZER_API
libgapscope_so_SOURCES += \
    capture/stream_check/backlog.c \
    capture/stream_check/backlog.h \
    capture/stream_check/checker.c \
    capture/stream_check/checker.h \
    capture/stream_check/device_tables.h \
    capture/stream_check/footprint.c \
    capture/stream_check/footprint.h \
    capture/stream_check/graph.c \
    capture/stream_check/graph.h \
    capture/stream_check/graph_launches.c \
    capture/stream_check/graph_launches.h \
    capture/stream_check/graph_queries.c \
    capture/stream_check/graph_queries.h \
    capture/stream_check/lanes.c \
    capture/stream_check/lanes.h \
    capture/stream_check/races.c \
    capture/stream_check/races.h \
    capture/stream_check/sanitizer.c \
    capture/stream_check/sanitizer.h \
    capture/stream_check/stream_check.c \
    capture/stream_check/submissions.c \
    capture/stream_check/submissions.h \
    capture/stream_check/tensor_maps.c \
    capture/stream_check/tensor_maps.h
nodist_libgapscope_so_SOURCES = capture/stream_check/gpu_code.c
nodist_tests_fake_libgapscope_tsan_so_SOURCES = capture/stream_check/gpu_code.c

# Not under the real library's name, so that only a test that asks for it gets it.
check_PROGRAMS += tests/fake/libsanitizer-fake.so tests/fake/stream_scenes
tests_fake_libsanitizer_fake_so_CFLAGS = $(FAKE_CFLAGS)
tests_fake_libsanitizer_fake_so_LDFLAGS = $(FAKE_LINK)
tests_fake_libsanitizer_fake_so_LDADD = tests/fake/libcuda.so.1
tests_fake_libsanitizer_fake_so_SOURCES = tests/fake/sanitizer.c
tests_fake_stream_scenes_CFLAGS = $(WARNINGS) -g -fno-inline -fno-optimize-sibling-calls
tests_fake_stream_scenes_LDADD = $(FAKE_CUDA) -lpthread
else
libgapscope_so_SOURCES += capture/stream_check/unavailable.c
endif

GPU_CODE = capture/stream_check/collect.cu capture/stream_check/patches.cu
EXTRA_DIST += $(GPU_CODE)
CLEANFILES += capture/stream_check/gpu_code.c
capture/stream_check/gpu_code.c: $(GPU_CODE) capture/stream_check/device_tables.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && for name in collect patches; do \
	    $(NVCC) --fatbin -arch=all-major -Wno-deprecated-gpu-targets -I$(srcdir) -o $@.fatbin \
	        $$(test $$name = collect || echo --compile-as-tools-patch) \
	        $(srcdir)/capture/stream_check/$$name.cu >&2 || exit 1; \
	    echo "_Alignas(8) const unsigned char $${name}_fatbin[] = {"; \
	    od -An -v -tu1 $@.fatbin | sed 's/[0-9][0-9]*/&,/g'; \
	    echo '};'; \
	done >$@.new && rm $@.fatbin && mv $@.new $@

check_PROGRAMS += tests/unit/test_stream_races
tests_unit_test_stream_races_SOURCES = \
    capture/stream_check/footprint.c \
    capture/stream_check/graph.c \
    capture/stream_check/races.c \
    capture/sync_check/order.c \
    capture/sync_check/ordering_calls.c \
    tests/unit/test_stream_races.c
