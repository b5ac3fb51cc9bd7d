"""For overhead.py: runs as many training steps as each line asks, and answers in seconds each."""

import contextlib
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch


def training_step(width: int, batch: int, length: int) -> Callable[[], float]:
    layer = torch.nn.TransformerEncoderLayer(width, 8, 4 * width, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 6).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    inputs = torch.randn(batch, length, width, device="cuda")

    def step() -> float:
        optimizer.zero_grad()
        loss = model(inputs).square().mean()
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return step


def graph_replay() -> Callable[[], float]:
    values, graph = torch.zeros(1 << 18, device="cuda").add_(1), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(400):
            values.add_(1)

    def step() -> float:
        graph.replay()
        torch.cuda.synchronize()
        return 0.0

    return step


CORES = sorted(os.sched_getaffinity(0))


def pin(is_on: bool) -> float:
    """Cores differ in speed, so processes that take turns can be given the same two."""
    for task in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):
            runs_backward = (task / "comm").read_text().startswith("pt_autograd")
            if runs_backward or int(task.name) == os.getpid():
                own = [CORES[(len(CORES) // 2 + 2 * runs_backward) % len(CORES)]]
                os.sched_setaffinity(int(task.name), own if is_on else CORES)
    return 0.0


WORKLOADS: dict[str, Callable[[], Callable[[], float]]] = {
    "launch-bound": lambda: training_step(256, 8, 64),
    "gpu-bound": lambda: training_step(1024, 32, 512),
    "graph": graph_replay,
}


def main() -> None:
    names = os.environ.get("WORKLOADS", "launch-bound,gpu-bound").split(",")
    steps = {name: WORKLOADS[name]() for name in names}
    steps |= {"pin": lambda: pin(True), "unpin": lambda: pin(False)}
    if os.environ.get("WITH_TORCH_PROFILER"):
        profiler = torch.profiler.profile()
        profiler.start()
    with open(sys.argv[1]) as requests, open(sys.argv[2], "w") as answers:
        for line in requests:
            name, count = line.split()
            start = time.perf_counter()
            for _ in range(int(count)):
                steps[name]()
            print((time.perf_counter() - start) / int(count), file=answers, flush=True)


if __name__ == "__main__":
    main()
