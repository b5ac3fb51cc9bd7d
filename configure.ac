AC_INIT([gapscope], [1.1.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([DEPS], [ncursesw libuv libzstd zlib sqlite3 yajl libdw libelf libutf8proc])
AC_CHECK_HEADER([xxhash.h], [], [AC_MSG_ERROR([xxhash.h is missing (Debian: libxxhash-dev)])])
AC_CHECK_LIB([iberty], [cplus_demangle_v3_callback], [DEPS_LIBS="$DEPS_LIBS -liberty -lm -ldl -lrt -pthread"],
    [AC_MSG_ERROR([libiberty is missing (Debian: libiberty-dev)])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_NOTICE([no cmocka: `make check' needs it])])

AC_CACHE_CHECK([for a Python with pytest], [ac_cv_path_PYTHON],
    [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
        [$ac_path_PYTHON -c 'import pytest' 2>/dev/null &&
            ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:],
        [ac_cv_path_PYTHON=python3], [/usr/bin$PATH_SEPARATOR$PATH])])
AC_SUBST([PYTHON], [$ac_cv_path_PYTHON])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])
AC_ARG_ENABLE([sanitizers],
    [AS_HELP_STRING([--enable-sanitizers], [build with AddressSanitizer and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
    [AC_SUBST([SANITIZE], ['-fsanitize=address,undefined -fno-sanitize-recover=all'])])

AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda=DIR], [the CUDA toolkit, for the recorder's headers])])
AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin$PATH_SEPARATOR$PATH$PATH_SEPARATOR/usr/local/cuda/bin])
AC_MSG_CHECKING([for the headers of CUDA and CUPTI, 12.0 or later])
AS_CASE([$with_cuda],
    [no], [cuda_roots= NVCC=],
    [yes|''], [cuda_roots="$CUDA_HOME ${NVCC%/bin/nvcc} /usr/local/cuda /opt/cuda /usr"],
    [cuda_roots=$with_cuda])
for root in $cuda_roots; do
    for cupti in "$root/include" "$root/extras/CUPTI/include"; do
        if test -z "$CUDA_ROOT" && test -f "$cupti/cupti.h" &&
            grep -Eqs '^@%:@define CUDA_VERSION +(1@<:@2-9@:>@|@<:@2-9@:>@@<:@0-9@:>@)@<:@0-9@:>@{3}' "$root/include/cuda.h"; then
            CUDA_ROOT=$root
            # -isystem on /usr/include would break the compiler's own search order.
            test "$root" = /usr || CUDA_CPPFLAGS="-isystem $root/include -isystem $cupti"
        fi
    done
done
AC_MSG_RESULT([${CUDA_ROOT:-no}])
AS_IF([test -z "$CUDA_ROOT" && test -n "$with_cuda" && test "$with_cuda" != no],
    [AC_MSG_ERROR([--with-cuda=$with_cuda: cuda.h and cupti.h of CUDA 12.0 or later were not found])])
AC_SUBST([CUDA_ROOT])
AC_SUBST([CUDA_CPPFLAGS])
AS_IF([test -n "$CUDA_ROOT"], [AC_DEFINE([HAVE_CUDA], [1], [CUDA's headers are present.])])
AM_CONDITIONAL([HAVE_CUDA], [test -n "$CUDA_ROOT"])
AM_CONDITIONAL([HAVE_NVCC], [test -n "$NVCC"])
AC_ARG_VAR([SANITIZER_INCLUDE], [the folder of the Sanitizer API's headers, for --check-sync=device])
for folder in "$SANITIZER_INCLUDE" "$CUDA_ROOT/compute-sanitizer/include" "$CUDA_ROOT/include"; do
    if test -n "$CUDA_ROOT" && test -n "$NVCC" && test -z "$has_sanitizer_api" &&
        grep -qs sanitizerSetLaunchCallbackData "$folder/sanitizer_patching.h"; then
        has_sanitizer_api=yes
        SANITIZER_INCLUDE=$folder
        # After CUDA's own, since it has copies of some of CUPTI's headers.
        CUDA_CPPFLAGS="$CUDA_CPPFLAGS -idirafter $folder"
    fi
done
AM_CONDITIONAL([HAVE_SANITIZER_API], [test -n "$has_sanitizer_api"])
AM_CONDITIONAL([HAVE_SASS_METRICS], [test -n "$CUDA_ROOT" && grep -qs cuptiSassMetricsEnable \
    "$CUDA_ROOT/include/cupti_sass_metrics.h" "$CUDA_ROOT/extras/CUPTI/include/cupti_sass_metrics.h"])
# CUPTI 12.8 gave PM sampling the ring mode that --counters needs.
AM_CONDITIONAL([HAVE_PM_SAMPLING], [test -n "$CUDA_ROOT" && grep -qs hwBufferAppendMode \
    "$CUDA_ROOT/include/cupti_pmsampling.h" "$CUDA_ROOT/extras/CUPTI/include/cupti_pmsampling.h"])

AC_SUBST([MACHINE], [$($CC -dumpmachine | cut -d- -f1)])
# The shim runs cold between two launches, where each call and each cache miss shows.
for flag in -flto=auto -mprfchw; do
    AC_MSG_CHECKING([whether $CC takes $flag])
    saved_CFLAGS=$CFLAGS
    CFLAGS="$CFLAGS -Werror $flag"
    AC_LINK_IFELSE([AC_LANG_PROGRAM()],
        [AC_MSG_RESULT([yes]); SHIM_TUNING="$SHIM_TUNING $flag"], [AC_MSG_RESULT([no])])
    CFLAGS=$saved_CFLAGS
done
AC_SUBST([SHIM_TUNING])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test -n "$CUDA_ROOT" && test -z "$has_sanitizer_api"],
    [AC_MSG_NOTICE([leaving out --check-sync=device, which needs nvcc and the Sanitizer API's headers])])
AS_IF([test -n "$CUDA_ROOT"],
    [AC_MSG_NOTICE([building the viewer and the recorder (CUDA in $CUDA_ROOT)])],
    [AC_MSG_NOTICE([building the viewer alone: the headers of CUDA 12.0 or later were not found, so
this build opens traces but cannot record them. Install the CUDA toolkit, or pass --with-cuda=DIR.])])
