/* The short tables, and the list of all. */
#include "model/frameworks/communication.h"
#include "model/frameworks/signs.h"

static const struct sign cuda_signs[] = {
    CALL("cudaDeviceReset|cuDevicePrimaryCtxReset|cuCtxDestroy", ROLE(RESET)),
    NATIVE("libc.so*|libc-*.so",
           "fread|fwrite|fgets|fflush|fsync|fdatasync|pread|pread64|pwrite|pwrite64|_IO_fread|_IO_"
           "fwrite|_IO_file_read|_IO_file_write",
           ROLE(IO)),
    NATIVE("libc.so*|libc-*.so|libpthread*", "accept|accept4|__libc_accept", ROLE(REQUEST_WAIT)),
    NATIVE("libnvidia-ptxjitcompiler*", "*", ROLE(COMPILE)),
    {0},
};

static const struct sign mpi_signs[] = {
    NATIVE("libmpi*|libopen-pal*|libuc[mpst].so*", "*", ROLE(PLATFORM)),
    NATIVE("*", "MPI_[A-Z]*|PMPI_[A-Z]*", ROLE(MESSAGE_PASSING)),
    RANGE("MPI_[A-Z]*|MPI:MPI_[A-Z]*", ROLE(MESSAGE_PASSING)),
    {0},
};

static const struct sign nccl_signs[] = {
    NATIVE("libnccl*", "*", ROLE(PLATFORM)),
    KERNEL("nccl*|rccl*|msccl*", ROLE(COLLECTIVE)),
    KERNEL(CUSTOM_ALL_REDUCE_KERNELS "|" DEEP_EP_KERNELS "|" NVSHMEM_KERNELS, ROLE(COLLECTIVE)),
    {0},
};

static const struct sign cuda_library_signs[] = {
    KERNEL("cudnn::*::nchwToNhwcKernel<*|cudnn::*::nhwcToNchwKernel<*|nchwToNhwcKernel<*|"
           "nhwcToNchwKernel<*",
           ROLE(LAYOUT_CHANGE)),
    /* Older GPUs have no tensor cores for FP32. */
    KERNEL("ampere_sgemm_*|sm80_xmma_gemm_f32f32_f32f32_f32_*|sm90_xmma_gemm_f32f32_f32f32_f32_*|"
           "cutlass::Kernel*<cutlass_80_simt_sgemm_*|cutlass3x_sm1*_simt_sgemm_*",
           ROLE(FP32_PRODUCT)),
    NATIVE("nvidia/*|libcublas*|libcudnn*|libcufft*|libcurand*|libcusolver*|libcusparse*|"
           "libcutensor*|libcufile*|libnpp*|libnvrtc*|libnvJit*|libnvinfer*|libnvshmem*",
           "*", ROLE(PLATFORM)),
    NATIVE("libnvrtc*|libnvJitLink*", "*", ROLE(COMPILE)),
    {0},
};

/* A framework builds cuDNN's front end into its own library. */
static const struct sign cudnn_signs[] = {
    NATIVE("*", "cudnn_frontend::time_sorted_plan*|cudnnFind*", ROLE(AUTOTUNE)),
    NATIVE("*",
           "cudnn_frontend::ExecutionPlanBuilder*::build|cudnn::backend::ExecutionPlan::finalize*",
           ROLE(COMPILE)),
    {0},
};

static const struct sign lightning_signs[] = {
    PYTHON("lightning/*|pytorch_lightning/*|lightning_fabric/*", "*", 0),
    PYTHON("lightning_utilities/*|lightning/*/utilities/apply_func.py|lightning/*/trainer/call.py",
           "*", ROLE(PLUMBING)),
    PYTHON("lightning/*|pytorch_lightning/*", "transfer_batch_to_device", ROLE(BATCH_MOVE)),
    PYTHON("lightning/*/evaluation_loop.py|pytorch_lightning/*/evaluation_loop.py", "run",
           ROLE(EVALUATION)),
    PYTHON("lightning/*|pytorch_lightning/*", "save_checkpoint", ROLE(CHECKPOINT)),
    PYTHON("lightning/*|pytorch_lightning/*", "log|log_dict|log_metrics|progress_bar_metrics",
           ROLE(LOGGER)),
    {0},
};

static const struct sign transformers_signs[] = {
    PYTHON("transformers/*", "*", 0),
    PYTHON("*/transformers_modules/*", "*", ROLE(PLATFORM)),
    PYTHON("transformers/utils/*|accelerate/utils/operations.py", "*", ROLE(PLUMBING)),
    PYTHON("transformers/trainer.py", "train", ROLE(TRAINER)),
    PYTHON("transformers/trainer.py", "_run_epoch|_inner_training_loop", ROLE(NAN_FILTER)),
    PYTHON("transformers/trainer.py", "evaluate", ROLE(EVALUATION)),
    PYTHON("accelerate/data_loader.py", "__iter__", ROLE(BATCH_MOVE)),
    PYTHON("transformers/generation/utils.py", "generate", ROLE(GENERATION)),
    PYTHON("transformers/*|accelerate/*", "_save_checkpoint|save_model|save_pretrained|save_state",
           ROLE(CHECKPOINT)),
    {0},
};

static const struct sign rocm_signs[] = {
    CALL("hip[A-Z]*", 0),
    {0},
};

static const struct sign triton_signs[] = {
    PYTHON("triton/*", "*", ROLE(PLATFORM)),
    PYTHON("triton/compiler/compiler.py|triton/runtime/build.py",
           "compile|_build|compile_module_from_src", ROLE(COMPILE)),
    PYTHON("triton/runtime/autotuner.py", "_bench|benchmark", ROLE(AUTOTUNE)),
    NATIVE("triton/*|__triton_launcher*", "*", ROLE(PLATFORM)),
    {0},
};

static const struct sign numba_signs[] = {
    PYTHON("numba/*|numba_cuda/*", "*", ROLE(PLATFORM)),
    PYTHON("numba*/dispatcher.py", "compile|_compile_for_args", ROLE(COMPILE)),
    {0},
};

static const struct sign tensorflow_signs[] = {
    PYTHON("tensorflow/*|*/__autograph_generated_file*", "*", ROLE(PLATFORM)),
    PYTHON("tensorflow/python/eager/*", "trace_function|_maybe_define_function", ROLE(COMPILE)),
    NATIVE("libtensorflow*", "*", ROLE(PLATFORM)),
    {0},
};

const struct sign *const framework_signs[FRAMEWORK_COUNT] = {
    [FRAMEWORK_NONE] = cuda_signs,
    [FRAMEWORK_INTERPRETER] = interpreter_signs,
    [FRAMEWORK_MPI] = mpi_signs,
    [FRAMEWORK_NCCL] = nccl_signs,
    [FRAMEWORK_CUDA_LIBRARIES] = cuda_library_signs,
    [FRAMEWORK_CUDNN] = cudnn_signs,
    [FRAMEWORK_ROCM] = rocm_signs,
    [FRAMEWORK_TRITON] = triton_signs,
    [FRAMEWORK_LIGHTNING] = lightning_signs,
    [FRAMEWORK_TRANSFORMERS] = transformers_signs,
    [FRAMEWORK_NUMBA] = numba_signs,
    [FRAMEWORK_CUPY] = cupy_signs,
    [FRAMEWORK_TENSORFLOW] = tensorflow_signs,
    [FRAMEWORK_JAX] = jax_signs,
    [FRAMEWORK_PYTORCH] = pytorch_signs,
};
