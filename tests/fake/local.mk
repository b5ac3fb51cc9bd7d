# The stand-in driver, runtime and CUPTI (see fake_cuda.h). Like the shim, they are never sanitized, since
# Python loads them too. A program links them with `tests_fake_NAME_LDADD = $(FAKE_CUDA)`.
if HAVE_CUDA
FAKE_CUDA = tests/fake/libcudart.so.13 tests/fake/libcuda.so.1
FAKE_CFLAGS = $(WARNINGS) -fPIC -pthread
FAKE_LINK = -shared -Wl,-z,defs -Wl,-z,nodelete -Wl,-rpath,'$$ORIGIN'
check_PROGRAMS += $(FAKE_CUDA) tests/fake/libcupti.so.13 tests/fake/libnvidia-ml.so.1

tests_fake_libcuda_so_1_CFLAGS = $(FAKE_CFLAGS)
tests_fake_libcuda_so_1_LDFLAGS = $(FAKE_LINK) -Wl,-soname,libcuda.so.1
tests_fake_libcuda_so_1_LDADD = -ldl
tests_fake_libcuda_so_1_SOURCES = \
    tests/fake/device_attributes.c \
    tests/fake/driver.c \
    tests/fake/driver_graphs.c \
    tests/fake/driver_kernels.c \
    tests/fake/driver_memory.c \
    tests/fake/gpu_calls.c \
    tests/fake/gpu_streams.c

tests_fake_libcudart_so_13_CFLAGS = $(FAKE_CFLAGS)
tests_fake_libcudart_so_13_LDFLAGS = $(FAKE_LINK) -Wl,-soname,libcudart.so.13 -Wl,-z,now
tests_fake_libcudart_so_13_LDADD = tests/fake/libcuda.so.1
tests_fake_libcudart_so_13_SOURCES = tests/fake/runtime.c

tests_fake_libcupti_so_13_CFLAGS = $(FAKE_CFLAGS)
tests_fake_libcupti_so_13_LDFLAGS = $(FAKE_LINK) -Wl,-soname,libcupti.so.13 -Wl,-Bsymbolic
tests_fake_libcupti_so_13_LDADD = tests/fake/libcuda.so.1
tests_fake_libcupti_so_13_SOURCES = tests/fake/cupti_activity.c tests/fake/cupti_callbacks.c
nodist_tests_fake_libcupti_so_13_SOURCES = tests/fake/call_names.c

tests_fake_libnvidia_ml_so_1_CFLAGS = $(FAKE_CFLAGS)
tests_fake_libnvidia_ml_so_1_LDFLAGS = $(FAKE_LINK) -Wl,-soname,libnvidia-ml.so.1
tests_fake_libnvidia_ml_so_1_LDADD =
tests_fake_libnvidia_ml_so_1_SOURCES = tests/fake/nvml.c

CLEANFILES += tests/fake/call_names.c
tests/fake/call_names.c: Makefile
	$(AM_V_GEN)$(MKDIR_P) tests/fake && for api in RUNTIME DRIVER; do \
	    echo "const char *const $${api}_call_names[2048] = {"; \
	    echo '#include <cupti.h>' | $(CC) $(CUDA_CPPFLAGS) -E - | sed -n \
	        "s/^ *CUPTI_$${api}_TRACE_CBID_\(_*cu[A-Za-z0-9_]*\) *= *\([0-9]*\),.*/[\2] = \"\1\",/p"; \
	    echo '};'; \
	done >$@
endif
