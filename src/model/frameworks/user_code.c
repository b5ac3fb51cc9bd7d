#include "model/frameworks/user_code.h"

#include "model/frameworks/signs.h"
#include "model/stacks.h"

#include <stdio.h>
#include <string.h>

/* The system and the toolchain. The frameworks' own code is in their tables. */

static const char installed_paths[] =
    "*/site-packages/*|*/dist-packages/*|/lib/*|/lib64/*|/usr/lib/*|/usr/lib64/*";

static const char standard_library[] = "*/lib/python3*/*|*/lib64/python3*/*";

static const char platform_folders[] =
    "/usr/local/cuda*|/opt/cuda/*|/usr/local/nvidia/*|*/nvidia/hpc_sdk/*";

static const char platform_modules[] =
    "libgapscope*.so|linux-vdso*|ld-*.so*|libc.so*|libc-*.so|libm.so*|libpthread*|libdl.so*|"
    "libstdc++*|libc++*|libgcc_s*|libgomp*|libomp*|libiomp*|libffi*|libasan*|libtsan*|libcuda.so*|"
    "libcudart*|libcupti*|libnvidia-*|libnvToolsExt*|libonnxruntime*|libmkl*|libopenblas*|"
    "libkokkos*|libsanitizer-*";

static const char platform_native_files[] =
    "/usr/include/*|/usr/lib/*|/usr/local/cuda*|/opt/cuda/*|*/include/c++/*|"
    "*/targets/*-linux/include/*|*/include/crt/*|*/include/cuda*|*/include/cccl/*|*/thrust/*|"
    "*/cub/*|*/include/cutlass/*|*/nvtx3/*|*/pybind11/*|*.stub.c|*tmpxft_*|*/sysdeps/*";

/* What static libraries and templates put in the user's binary. "__" is reserved in C and C++. */
static const char platform_functions[] =
    "__cuda*|*__device_stub_*|__nv*|__sti__*|__libc_*|__gnu_cxx::*|__cxa_*|_start|cuda[A-Z]*|"
    "cu[A-Z]*|cublas[A-Z]*|cudnn[A-Z]*|cufft[A-Z]*|curand[A-Z]*|cusolver[A-Z]*|cusparse[A-Z]*|"
    "nccl[A-Z]*|nvtx[A-Z]*|libcudart_static_*|cudart::*|std::*|thrust::*|cub::*|cuda::*|"
    "cutlass::*|Kokkos::*|at::*|c10::*|torch::*|pybind11::*";

bool is_platform_module(const char *path)
{
    return pattern_matches(platform_modules, basename(path)) ||
           pattern_matches(platform_folders, path) ||
           read_signs(SIGN_NATIVE, path, "").roles & ROLE(PLATFORM);
}

static enum code_owner python_owner(const struct frame_text *frame)
{
    const char *file = frame->file;
    if (!*file || read_signs(SIGN_PYTHON, file, frame->function).roles & ROLE(PLATFORM))
        return CODE_PLATFORM;
    if (pattern_matches("*/site-packages/*|*/dist-packages/*", file))
        return CODE_INSTALLED;
    if (pattern_matches(standard_library, file))
        return CODE_PLATFORM;
    /* Neither an installed command's launcher nor `python -c` says where anything happened. */
    bool launcher = pattern_matches("*/bin/*", file) && !strchr(basename(file), '.') &&
                    strcmp(frame->function, "<module>") == 0;
    if (strcmp(file, "<string>") == 0)
        return strcmp(frame->function, "<module>") == 0 ? CODE_INSTALLED : CODE_PLATFORM;
    /* Code that a library wrote at run time has a name in brackets, as what a user typed does. */
    if (*file == '<' && !pattern_matches("<stdin>*|<ipython-input-*|<python-input-*", file))
        return CODE_PLATFORM;
    return launcher ? CODE_INSTALLED : CODE_USER;
}

enum code_owner code_owner(const struct frame_text *frame)
{
    if (frame->flags & FRAME_PYTHON)
        return python_owner(frame);
    if (is_platform_module(frame->module))
        return CODE_PLATFORM;
    /* A bare address may as well be in a static CUDA runtime as in the user's code. */
    if (*frame->file ? pattern_matches(platform_native_files, frame->file)
                     : !*frame->function || pattern_matches(platform_functions, frame->function))
        return CODE_PLATFORM;
    return pattern_matches(installed_paths, frame->module) ? CODE_INSTALLED : CODE_USER;
}

bool is_launch_wrapper(const char *caller, const char *callee)
{
    const char *stub = strstr(callee, "__device_stub_");
    const char *end = strchrnul(caller, '<');
    const char *name = end;
    while (name > caller && name[-1] != ':')
        name--;
    if (!stub || name == end)
        return false;
    /* The stub's name holds the kernel's, mangled or, for a template, as it is. */
    char mangled[256];
    int length = (int)(end - name);
    snprintf(mangled, sizeof mangled, "%d%.*s", length, length, name);
    const char *plain = stub + strlen("__device_stub_");
    return strstr(stub, mangled) ||
           (strncmp(plain, name, length) == 0 && (plain[length] == '<' || !plain[length]));
}
