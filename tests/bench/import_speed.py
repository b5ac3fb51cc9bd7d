"""Times importing against `nsys stats` and a bare yajl pass, and opening the same traces again.

Run by `make bench-import`. The inputs are real traces from ../shared/traces, repeated in time. Each
round runs the peer and gapscope in turn, with an empty cache. Exits with 1 if a target is missed.
"""

import argparse
import gzip
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from first_frame import measure_first_frame

SHARED = Path(__file__).resolve().parents[3] / "shared"
NSYS_TRACE = SHARED / "traces/nsys/2026.2_2gpu_2proc_nccl_nvtx.sqlite"
JSON_TRACE = SHARED / "traces/kineto/h100_transformer_train.json.gz"
NSYS_REPORTS = "cuda_gpu_kern_sum,cuda_api_sum,cuda_gpu_mem_time_sum,nvtx_sum"
MEGABYTE = 1e6

Command = list[str | Path]


@dataclass
class Cost:
    wall: float
    cpu: float
    peak_bytes: int


def run_cold(command: Command, folder: Path) -> Cost:
    with tempfile.TemporaryDirectory(dir=folder) as cache:
        environment = {**os.environ, "XDG_CACHE_HOME": cache}
        began = time.monotonic()
        child = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.monotonic() - began
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        sys.exit(f"{command[0]} exited with {child.returncode}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def race(commands: dict[str, Command], rounds: int, folder: Path) -> dict[str, Cost]:
    """Prints and returns each command's median times and largest memory."""
    runs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            runs[name].append(run_cold(command, folder))
    costs = {}
    for name, samples in runs.items():
        walls = [sample.wall for sample in samples]
        costs[name] = cost = Cost(
            statistics.median(walls),
            statistics.median(sample.cpu for sample in samples),
            max(sample.peak_bytes for sample in samples),
        )
        print(
            f"  {name:<22}{cost.wall:6.2f} s ({min(walls):.2f} to {max(walls):.2f}),"
            f" CPU {cost.cpu:5.2f} s, {cost.peak_bytes / MEGABYTE:4.0f} MB"
        )
    return costs


def check(what: str, value: float, limit: float) -> bool:
    print(f"  {what}: {value:.2f}, at most {limit:.2f}: {'met' if value <= limit else 'MISSED'}")
    return value <= limit


def bench_reopening(build: Path, trace: Path) -> bool:
    with tempfile.TemporaryDirectory(dir=trace.parent) as cache:
        environment = {**os.environ, "XDG_CACHE_HOME": cache}
        command: Command = [build / "gapscope", "report", trace]
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
        return measure_first_frame(build / "gapscope", trace, Path(cache))


def bench_nsys(build: Path, rounds: int, folder: Path) -> bool:
    source = Path(shutil.copyfile(NSYS_TRACE, folder / "source.sqlite"))
    trace = folder / "big.sqlite"
    print("Nsight Systems export, ", end="", flush=True)
    subprocess.run(
        [sys.executable, SHARED / "tools/tile-nsys.py", source, trace, "100"], check=True
    )
    commands: dict[str, Command] = {"gapscope report": [build / "gapscope", "report", trace]}
    if shutil.which("nsys"):
        commands["nsys stats"] = ["nsys", "stats", "-r", NSYS_REPORTS, trace]
    costs = race(commands, rounds, folder)
    ours = costs["gapscope report"]
    met = check("memory in MB", ours.peak_bytes / MEGABYTE, 400)
    met &= bench_reopening(build, trace)
    if "nsys stats" not in costs:
        print("  nsys is not on the PATH, so there is no time to compare with")
        return met
    return check("time against nsys stats", ours.wall / costs["nsys stats"].wall, 1 / 3) and met


def tile_json(path: Path, times: int, padding: str = "") -> None:
    """Repeats the events as Kineto laid them out, each time 1 s and a million ids later."""
    head, opening, rest = (
        gzip.decompress(JSON_TRACE.read_bytes()).decode().partition('"traceEvents"')
    )
    first, last = rest.index("[") + 1, rest.rindex("]")
    events = rest[first:last].replace('"args": {', '"args": {' + padding)
    parts = re.split(r'(?:(?<="ts": )|(?<="correlation": ))(\d+)', events)
    numbers = [int(number) for number in parts[1::2]]
    with path.open("w") as file:
        file.write(head + opening + rest[:first])
        for tile in range(times):
            parts[1::2] = [str(number + tile * 1_000_000) for number in numbers]
            file.write(("," if tile else "") + "".join(parts))
        file.write(rest[last:])


def bench_json(build: Path, rounds: int, folder: Path) -> bool:
    trace, padded = folder / "big.json", folder / "padded.json"
    # Made elsewhere, since a child's peak memory starts from this process's.
    with ProcessPoolExecutor(1) as maker:
        maker.submit(tile_json, trace, 60).result()
        maker.submit(tile_json, padded, 60, f'"Call stack": "{"x" * 600}", ').result()
    size = trace.stat().st_size / MEGABYTE
    print(f"PyTorch JSON, {size:.0f} MB; padded, {padded.stat().st_size / MEGABYTE:.0f} MB")
    json_pass = build / "tests/bench/json_pass"
    commands: dict[str, Command] = {
        "bare yajl pass": [json_pass, "bare", trace],
        "import": [json_pass, "import", trace],
        "gapscope report": [build / "gapscope", "report", trace],
        "import, padded": [json_pass, "import", padded],
    }
    costs = race(commands, rounds, folder)
    bare, ours = costs["bare yajl pass"], costs["import"]
    print(f"  yajl reads {size / bare.wall:.0f} MB/s, and the import {size / ours.wall:.0f} MB/s")
    growth = costs["import, padded"].peak_bytes / ours.peak_bytes
    met = check("memory with the same events in more text", growth, 1.1)
    return check("import time against the bare pass", ours.wall / bare.wall, 2) and met


def bench_json_again(build: Path, _rounds: int, folder: Path) -> bool:
    plain, packed = folder / "big.json", folder / "big.json.gz"
    tile_json(plain, 150)
    subprocess.run(["gzip", "-1", "--keep", plain], check=True)
    events = int(subprocess.check_output([build / "tests/bench/json_pass", "import", plain]))
    met = True
    for trace in plain, packed:
        print(f"PyTorch {trace.name}, {events} events in {trace.stat().st_size / MEGABYTE:.0f} MB")
        met &= bench_reopening(build, trace)
    return met


def main() -> int:
    benches = {"nsys": bench_nsys, "json": bench_json, "json-again": bench_json_again}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=benches)
    options = parser.parse_args()
    if not NSYS_TRACE.exists():
        sys.exit(f"the public traces are not in {SHARED}")
    met = True
    for name in [options.only] if options.only else benches:
        with tempfile.TemporaryDirectory(dir=options.build.resolve()) as folder:
            met &= benches[name](options.build.resolve(), options.rounds, Path(folder))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
