"""A constructed training loop in PyTorch's JSON, whose every figure is known. Times are in µs."""

import json

STEPS = 10
HOSTILE_NAME = '=cmd|"x",\x1b[2J\x9b31m\n\'); DROP TABLE events;-- 核é'
H100 = {
    "id": 0,
    "name": "NVIDIA H100",
    "computeMajor": 9,
    "computeMinor": 0,
    "numSms": 132,
    "warpSize": 32,
    "maxThreadsPerBlock": 1024,
    "maxThreadsPerMultiprocessor": 2048,
    "regsPerBlock": 65536,
    "regsPerMultiprocessor": 65536,
    "sharedMemPerBlock": 49152,
    "sharedMemPerMultiprocessor": 233472,
}


def host(category, name, start, duration, tid=11, **arguments):
    event = {"ph": "X", "cat": category, "name": name, "ts": start, "dur": duration}
    return {**event, "pid": 10, "tid": tid, "args": arguments}


def gpu(category, name, start, duration, stream=7, **arguments):
    event = host(category, name, start, duration, tid=stream, device=0, stream=stream, **arguments)
    return {**event, "pid": 0}


def write_trace(path, events):
    path.write_text(json.dumps({"deviceProperties": [H100], "traceEvents": events}))
    return path


def write_loop(path, kernel="gemm", label="forward", load=1000, compute=2000):
    """Each step loads for `load`, copies 1 MB in 100, computes for `compute`, and waits."""
    events = []
    period = load + compute + 150
    shape = {"grid": [1, 1, 1], "block": [256, 1, 1], "registers per thread": 64}
    shape["shared memory"] = 0
    for step in range(STEPS):
        begin = step * period
        now = begin + load
        copy, launch, sync = ({"correlation": 3 * step + n} for n in (1, 2, 3))
        events += [
            host("user_annotation", f"ProfilerStep#{step}", begin, period),
            host("user_annotation", "load_batch", begin, load),
            host("cuda_runtime", "cudaMemcpyAsync", now, 5, **copy),
            host("user_annotation", label, now + 10, 10),
            host("cuda_runtime", "cudaLaunchKernel", now + 12, 5, **launch),
            host("cuda_runtime", "cudaDeviceSynchronize", now + 30, compute + 85, **sync),
            gpu("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", now + 10, 100, bytes=10**6, **copy),
            gpu("kernel", kernel, now + 110, compute, **shape, **launch),
        ]
    return write_trace(path, events)
