#include "model/user_code.h"

#include "model/stacks.h"

#include <fnmatch.h>
#include <string.h>

#define MATCHES(text, patterns) matches_any(text, patterns, COUNT_OF(patterns))

// clang-format off
static const char *const installed_packages[] = {"*/site-packages/*", "*/dist-packages/*"};

/* Frameworks are listed for editable installs, and for traces that shorten paths. */
static const char *const foreign_python_files[] = {
    "<frozen *", "<built-in*", "<eval_with_key>*", "<string>", "*/lib/python3*/*",
    "*/lib64/python3*/*", "*/torchinductor_*/*", "torch/*", "*/torch/*", "jax/*", "*/jax/_src/*",
    "triton/*", "*/triton/runtime/*", "*/cupy/_core/*", "numpy/*", "transformers/*",
    "threading.py", "runpy.py", "contextlib.py",
};

static const char *const system_folders[] = {
    "/lib/*", "/lib64/*", "/usr/lib/*", "/usr/lib64/*", "/usr/local/cuda*", "/opt/cuda/*",
    "/usr/local/nvidia/*", "*/lib-dynload/*", "*/nvidia/hpc_sdk/*",
};

static const char *const foreign_modules[] = {
    "libgapscope.so*", "linux-vdso*", "ld-*.so*", "libc.so*", "libc-*.so", "libm.so*",
    "libpthread*", "libdl.so*", "libstdc++*", "libc++*", "libgcc_s*", "libgomp*", "libomp*",
    "libiomp*", "libffi*", "libasan*", "libtsan*", "libcuda.so*", "libcudart*", "libcupti*",
    "libcublas*", "libcudnn*", "libcufft*", "libcurand*", "libcusolver*", "libcusparse*",
    "libcutensor*", "libcufile*", "libnccl*", "libnpp*", "libnvidia-*", "libnvrtc*", "libnvJit*",
    "libnvinfer*", "libnvshmem*", "libnvToolsExt*", "libtorch*", "libc10*", "libtensorflow*",
    "libonnxruntime*", "libmkl*", "libopenblas*", "libkokkos*", "libmpi*", "libopen-pal*",
    "libuc[mpst].so*", "libpython*", "python", "python3", "python3.*", "__triton_launcher*",
};

static const char *const foreign_native_files[] = {
    "/usr/include/*", "/usr/lib/*", "/usr/local/cuda*", "/opt/cuda/*", "*/include/c++/*",
    "*/targets/*-linux/include/*", "*/include/crt/*", "*/include/cuda*", "*/include/cccl/*",
    "*/thrust/*", "*/cub/*", "*/include/cutlass/*", "*/nvtx3/*", "*/pybind11/*", "*.stub.c",
    "*tmpxft_*", "*/sysdeps/*",
};

/* What static libraries and templates put in the user's binary. "__" is reserved in C and C++. */
static const char *const foreign_functions[] = {
    "__cuda*", "__device_stub*", "__wrapper__device_stub*", "__nv*", "__sti__*", "__libc_*",
    "__gnu_cxx::*", "__cxa_*", "_start", "cuda[A-Z]*", "cu[A-Z]*", "cublas[A-Z]*", "cudnn[A-Z]*",
    "cufft[A-Z]*", "curand[A-Z]*", "cusolver[A-Z]*", "cusparse[A-Z]*", "nccl[A-Z]*", "nvtx[A-Z]*",
    "libcudart_static_*", "cudart::*", "std::*", "thrust::*", "cub::*", "cuda::*", "cutlass::*",
    "Kokkos::*", "at::*", "c10::*", "torch::*", "pybind11::*",
};
// clang-format on

static bool matches_any(const char *text, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}

bool is_user_code(const struct frame_text *frame)
{
    if (MATCHES(frame->file, installed_packages) || MATCHES(frame->module, installed_packages))
        return false;
    if (frame->flags & FRAME_PYTHON)
        return *frame->file && !MATCHES(frame->file, foreign_python_files);
    if (MATCHES(frame->module, system_folders) || MATCHES(basename(frame->module), foreign_modules))
        return false;
    if (*frame->file)
        return !MATCHES(frame->file, foreign_native_files);
    /* A bare address may as well be in a static CUDA runtime as in the user's code. */
    return *frame->function && !MATCHES(frame->function, foreign_functions);
}
