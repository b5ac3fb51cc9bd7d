"""What --check-sync costs a training loop with a pinned DataLoader. Needs a GPU and PyTorch."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TRAINING = [sys.executable, str(ROOT / "tests/gpu/programs/sync_training.py")]
TARGET = 2.0


def ms_per_step(command: list[str]) -> float:
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return float(json.loads(output)["ms_per_step"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gapscope", default=str(ROOT / "build/gapscope"))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    plain, checked = [], []
    for _ in range(arguments.rounds):
        plain.append(ms_per_step(TRAINING))
        with tempfile.TemporaryDirectory() as folder:
            record = [arguments.gapscope, "record", "--check-sync", "-o", f"{folder}/run.gaps"]
            checked.append(ms_per_step([*record, "--", *TRAINING]))
        print(f"{plain[-1]:.2f} ms a step alone, {checked[-1]:.2f} ms checked", flush=True)
    ratio = statistics.median(checked) / statistics.median(plain)
    print(f"--check-sync takes {ratio:.2f} times as long; the target is under {TARGET:.0f}")
    return 0 if ratio < TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
