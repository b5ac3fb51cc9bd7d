"""What --counters adds to a recording. Needs a GPU.

nvcc -O2 -arch=native tests/gpu/programs/counters_load.cu -o build/counters_load
python3 tests/bench/counters_overhead.py build/gapscope build/counters_load
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

VARIANTS = {
    "record": [],
    "--counters": ["--counters"],
    "--counters-interval=1ms": ["--counters-interval=1ms"],
}


def measure(gapscope: str, program: str, flags: list[str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [gapscope, "record", "-o", str(Path(folder, "load.gaps")), *flags, "--", program]
        result = subprocess.run(command, check=True, capture_output=True, text=True, timeout=60)
    if "'s counters" in result.stderr:
        raise SystemExit(result.stderr)
    figures: dict[str, float] = json.loads(result.stdout)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gapscope")
    parser.add_argument("program")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    runs: dict[str, list[dict[str, float]]] = {name: [] for name in VARIANTS}
    for _ in range(arguments.rounds):
        for name, flags in VARIANTS.items():
            runs[name].append(measure(arguments.gapscope, arguments.program, flags))
    for name, rounds in runs.items():
        print(name)
        for figure in rounds[0]:
            values = [run[figure] for run in rounds]
            spread = f"{min(values):.2f} to {max(values):.2f}"
            print(f"  {figure:26} {statistics.median(values):9.2f}  ({spread})")


if __name__ == "__main__":
    main()
