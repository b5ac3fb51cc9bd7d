# One non-recursive build. Each folder lists its own files in a local.mk.

shimdir = $(libdir)/gapscope

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) -DSHIM_DIR='"$(shimdir)"' $(CUDA_CPPFLAGS)
WARNINGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
# -fwrapv: sums of a forged trace's times may overflow, which must not be undefined.
AM_CFLAGS = $(WARNINGS) -fwrapv $(SANITIZE) $(DEPS_CFLAGS) $(CMOCKA_CFLAGS)

# Everything but main() and the shim, so that the unit tests link what the program does.
noinst_LIBRARIES = libcore.a
libcore_a_SOURCES =
ARFLAGS = cr
CORE_LIBS = libcore.a $(DEPS_LIBS)

bin_PROGRAMS = gapscope
gapscope_SOURCES = src/cli/main.c
gapscope_LDADD = $(CORE_LIBS)

# A unit test needs only its name here: its source is NAME.c.
check_PROGRAMS =
LDADD = $(CORE_LIBS) $(CMOCKA_LIBS)

shim_PROGRAMS =
libgapscope_so_SOURCES =
EXTRA_PROGRAMS =
CLEANFILES =
PHONY_TARGETS =
EXTRA_DIST = LICENSE README.md bootstrap pyproject.toml

include src/base/local.mk
include src/cuda/local.mk
include src/format/local.mk
include src/model/local.mk
include src/import/local.mk
include src/analysis/local.mk
include src/explain/local.mk
include src/report/local.mk
include src/cli/local.mk
include tui/local.mk
include tests/fake/local.mk
include capture/local.mk
include examples/local.mk
include tests/bench/local.mk
include packaging/local.mk

# By suffix: naming these folders in EXTRA_DIST would also ship what was built in them.
dist-hook:
	cd $(srcdir) && find docs examples tests -type f -regextype posix-extended \
	    -regex '.*(/run|\.(c|h|cu|cuh|py|sh|gaps|bin|csv|json|gz|sql|sqlite|txt|md|png))' \
	    -exec cp -f --parents {} '$(abs_builddir)/$(distdir)' ';'

test-programs: $(check_PROGRAMS)

check-local: test-programs
	GAPSCOPE_BUILD='$(abs_builddir)' GAPSCOPE_SANITIZE='$(SANITIZE)' PYTHONDONTWRITEBYTECODE=1 \
	    $(PYTHON) -m pytest $(srcdir)/tests $(PYTEST_FLAGS)

# One per line, for clang-tidy.
print-flags:
	@printf '%s\n' -std=gnu11 -I$(abs_srcdir)/src -I$(abs_srcdir) -I$(abs_builddir) \
	    $(DEFS) $(SEED_CPPFLAGS) $(DEPS_CFLAGS) $(CMOCKA_CFLAGS)

.PHONY: print-flags test-programs $(PHONY_TARGETS)
