/*
 * A small training loop with a common fault: it waits for the GPU after every step, so the GPU
 * sits idle while the next batch is prepared. `demo fixed` waits once, at the end.
 */
#include <cmath>
#include <cstdio>
#include <cstring>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

constexpr int STEPS = 20;
constexpr int BATCH = 1 << 18;
constexpr int BLOCK = 256;
constexpr size_t BATCH_BYTES = BATCH * sizeof(float);

__global__ void forward(const float *input, const float *weights, float *output)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = input[i];
    for (int layer = 0; layer < 12000; layer++)
        value = tanhf(value * weights[i] + input[i]);
    output[i] = value;
}

__global__ void backward(const float *input, const float *output, float *gradient)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = output[i] - input[i];
    for (int layer = 0; layer < 18000; layer++)
        value = tanhf(value + output[i] * input[i]);
    gradient[i] = value;
}

__global__ void update(float *weights, const float *gradient)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    weights[i] -= 0.01f * gradient[i];
}

struct Model {
    float *inputs, *weights, *output, *gradient;
    cudaStream_t upload, compute;
    cudaEvent_t uploaded;
};

static void load_batch(float *batch, int step)
{
    nvtxRangePushA("load_batch");
    for (int i = 0; i < BATCH; i++)
        batch[i] = sinf(step + i * 0.001f);
    nvtxRangePop();
}

static void train_step(const Model &model, const float *batch, float *input)
{
    cudaMemcpyAsync(input, batch, BATCH_BYTES, cudaMemcpyHostToDevice, model.upload);
    cudaEventRecord(model.uploaded, model.upload);
    cudaStreamWaitEvent(model.compute, model.uploaded);
    forward<<<BATCH / BLOCK, BLOCK, 0, model.compute>>>(input, model.weights, model.output);
    backward<<<BATCH / BLOCK, BLOCK, 0, model.compute>>>(input, model.output, model.gradient);
    update<<<BATCH / BLOCK, BLOCK, 0, model.compute>>>(model.weights, model.gradient);
}

static void train(const Model &model, float *batches, bool fixed)
{
    for (int step = 0; step < STEPS; step++) {
        char name[16];
        snprintf(name, sizeof name, "step %d", step);
        nvtxRangePushA(name);
        load_batch(batches + step * BATCH, step);
        train_step(model, batches + step * BATCH, model.inputs + step * BATCH);
        if (!fixed)
            cudaDeviceSynchronize();
        nvtxRangePop();
    }
}

int main(int argc, char **argv)
{
    Model model;
    float *batches;
    cudaError_t status = cudaMallocHost(&batches, STEPS * BATCH_BYTES);
    if (status == cudaSuccess) {
        cudaMalloc(&model.inputs, STEPS * BATCH_BYTES);
        cudaMalloc(&model.weights, BATCH_BYTES);
        cudaMalloc(&model.output, BATCH_BYTES);
        cudaMalloc(&model.gradient, BATCH_BYTES);
        cudaStreamCreateWithFlags(&model.upload, cudaStreamNonBlocking);
        cudaStreamCreateWithFlags(&model.compute, cudaStreamNonBlocking);
        cudaEventCreateWithFlags(&model.uploaded, cudaEventDisableTiming);
        cudaMemsetAsync(model.weights, 0, BATCH_BYTES, model.compute);

        train(model, batches, argc > 1 && strcmp(argv[1], "fixed") == 0);
        cudaMemcpyAsync(batches, model.weights, sizeof(float), cudaMemcpyDeviceToHost,
                        model.compute);
        cudaStreamSynchronize(model.compute);
        status = cudaGetLastError();
    }
    if (status != cudaSuccess) {
        fprintf(stderr, "demo: %s\n", cudaGetErrorString(status));
        return 1;
    }
    printf("%d steps; the first weight is %g\n", STEPS, batches[0]);
}
