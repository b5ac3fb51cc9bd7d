"""Small made-up traces in other tools' formats."""

import sqlite3

from harness import ROOT


def kineto(kernels=3, name="gemm"):
    """Kernels of 10 µs, one every 100 µs, each launched 10 µs before it starts."""
    events = [{"ph": "X", "cat": "cpu_op", "name": "step", "pid": 9, "tid": 9, "ts": 1, "dur": 999}]
    for i in range(1, kernels + 1):
        launch = {"cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 9, "tid": 9}
        kernel = {"cat": "kernel", "name": name, "pid": 0, "tid": 7}
        place = {"correlation": i, "device": 0, "stream": 7, "occupancy": 50}
        events.append({"ph": "X", **launch, "ts": i * 100, "dur": 5, "args": {"correlation": i}})
        events.append({"ph": "X", **kernel, "ts": i * 100 + 10, "dur": 10, "args": place})
    return {"schemaVersion": 1, "traceEvents": events}


def nsys_database(path, change=""):
    database = sqlite3.connect(path)
    database.execute("PRAGMA synchronous = OFF")
    database.executescript((ROOT / "tests/fuzz/nsys.sql").read_text() + change)
    database.close()
    return path
