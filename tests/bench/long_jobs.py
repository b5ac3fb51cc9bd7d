"""Measures what --dormant, --watch and an earlier `attach` cost on a GPU, beside record and nsys.

It takes turns as overhead.py does. Two processes of one program differ by more than these costs, so
each cheap way runs in several processes. Exits with 1 if a target is missed.
"""

import argparse
import bisect
import contextlib
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from overhead import ORDER, Command, Worker, check

WARM_UP_STEPS = {"graph": 300, "launch-bound": 40}
ROUNDS = {"graph": 160, "launch-bound": 40}
SETTLING_SECONDS = 8
# --watch records 12 steps in full now and then, and here that would be a tenth of all its steps.
# So in every cheap way, a burst that is this far from its neighbours is left out.
OUTLYING = 0.12
TARGETS = {"dormant": 0.5, "let go": 1.0, "watch": 3.0}
Workers = dict[tuple[str, int], Worker]


def attach_once(gapscope: Path, workers: list[Worker], workload: str) -> None:
    attaches = [
        subprocess.Popen(
            [gapscope, "attach", "--duration=0.3s", str(worker.process.pid)],
            cwd=worker.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for worker in workers
    ]
    while any(attach.poll() is None for attach in attaches):
        for worker in workers:
            worker.burst(workload)
    assert not any(attach.returncode for attach in attaches)


def spend_allowances(workers: list[Worker], workload: str) -> None:
    """Waiting for a turn looks like a slow step, and --watch traces after the first few."""
    deadline = time.monotonic() + SETTLING_SECONDS
    while time.monotonic() < deadline:
        for worker in workers:
            worker.ask(workload, WARM_UP_STEPS[workload] // 2)
        for worker in workers:
            worker.answer()
        time.sleep(0.1)


def warm_burst(worker: Worker, workload: str) -> float:
    """The first step after a wait is not timed, since a real job does not wait for turns."""
    worker.ask(workload, 1)
    worker.answer()
    return worker.burst(workload)


def take_turns(workers: Workers, workload: str) -> dict[str, list[float]]:
    """For each way, each of its processes' median time over that of the bursts next to its own.

    The host's speed changes within a second. Only cheap ways serve as neighbours.
    """
    keys = [
        key for _ in range(ROUNDS[workload]) for key in ORDER.sample(list(workers), len(workers))
    ]
    times = [warm_burst(workers[key], workload) for key in keys]
    print(f"{workload}: {statistics.median(times) * 1e3:.3f} ms a step")
    cheap = [i for i, key in enumerate(keys) if key[0] in ("plain", *TARGETS)]
    own: dict[tuple[str, int], list[float]] = {key: [] for key in workers}
    for i, key in enumerate(keys):
        near = bisect.bisect_left(cheap, i)
        neighbours = [j for j in cheap[max(near - 1, 0) : near + 2] if j != i][:2]
        own[key].append(times[i] / statistics.mean(times[j] for j in neighbours))
    ratios: dict[str, list[float]] = {}
    for (way, _), values in own.items():
        kept = [value for value in values if abs(value - 1) < OUTLYING]
        is_cheap = way in ("plain", *TARGETS)
        ratios.setdefault(way, []).append(statistics.median(kept if is_cheap and kept else values))
    return ratios


def error_of_difference(*samples: list[float]) -> float:
    return math.sqrt(sum(statistics.variance(sample) / len(sample) for sample in samples))


def ask_all(workers: Workers, request: str, count: int) -> None:
    for worker in workers.values():
        worker.ask(request, count)
    for worker in workers.values():
        worker.answer()


def measure(gapscope: Path, workers: Workers, workload: str) -> bool:
    ask_all(workers, workload, WARM_UP_STEPS[workload])
    attach_once(gapscope, [w for key, w in workers.items() if key[0] == "let go"], workload)
    spend_allowances([w for key, w in workers.items() if key[0] == "watch"], workload)
    ask_all(workers, "pin", 1)
    ratios = take_turns(workers, workload)
    ask_all(workers, "unpin", 1)
    plain = ratios.pop("plain")
    base = statistics.mean(plain)
    added = {way: 100 * (statistics.mean(values) / base - 1) for way, values in ratios.items()}
    for way, values in ratios.items():
        error = f" ± {100 * error_of_difference(values, plain):.1f}" if len(values) > 1 else ""
        print(f"  {way:<9}{added[way]:+7.1f}%{error}", flush=True)
    return all([check(f"{workload}, {way}, % added", added[way], TARGETS[way]) for way in TARGETS])


@contextlib.contextmanager
def running(ways: dict[str, tuple[Command, int]], workload: str) -> Iterator[Workers]:
    os.environ["WORKLOADS"] = workload
    program: Command = [sys.executable, Path(__file__).resolve().with_name("training_steps.py")]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        keys = [(way, i) for way, (_, count) in ways.items() for i in range(count)]
        workers = {
            (way, i): Worker(ways[way][0], program, Path(folder, f"{way} {i}"))
            for way, i in ORDER.sample(keys, len(keys))
        }
        for worker in workers.values():
            worker.connect()
        yield workers
        for worker in workers.values():
            worker.abandon()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gapscope", type=Path)
    parser.add_argument("--nsys", default="nsys")
    parser.add_argument("--processes", type=int, default=13)
    parser.add_argument("--only", choices=ROUNDS)
    options = parser.parse_args()
    gapscope = options.gapscope.resolve()
    ways: dict[str, tuple[Command, int]] = {
        "plain": ([], options.processes),
        "dormant": ([gapscope, "record", "--dormant", "--"], options.processes),
        "let go": ([], options.processes),
        "watch": ([gapscope, "record", "--watch", "--"], options.processes),
        "record": ([gapscope, "record", "--"], 1),
        "nsys": ([options.nsys, "profile", "-t", "cuda", "-s", "none", "-o", "trace"], 1),
    }
    met = []
    for workload in [options.only] if options.only else ROUNDS:
        with running(ways, workload) as workers:
            met.append(measure(gapscope, workers, workload))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
