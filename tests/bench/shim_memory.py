"""Measures the shim's memory under the loads that fill its buffers. Run by `make bench-memory`.

It uses the stand-in CUPTI, whose own few megabytes count against the shim. Exits with 1 over 64 MB.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET_BYTES = 64e6
LOADS = {
    "100,000 launches": ["plain", "100000"],
    "10 million launches": ["plain", "10000000"],
    "a host far ahead of the GPU": ["far_ahead", "500000"],
    "work behind an endless kernel": ["behind_a_long_kernel", "500000"],
    "64 threads far ahead of the GPU": ["many_threads", "10000"],
}


def peak_bytes(command: list[str | Path], variables: dict[str, str]) -> int:
    """Through time(1), since a child of Python starts with Python's peak."""
    with tempfile.TemporaryDirectory() as folder:
        settings = [f"{name}={value}" for name, value in variables.items()]
        timed = ["time", "-f", "%M", "-o", "peak", "env", *settings, *command]
        subprocess.run(timed, cwd=folder, check=True, stderr=subprocess.DEVNULL)
        return int(Path(folder, "peak").read_text()) * 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    build = parser.parse_args().build.resolve()
    fake = build / "tests/fake"
    plain = {"LD_LIBRARY_PATH": os.fspath(fake)}
    recorded = plain | {
        "LD_PRELOAD": os.fspath(build / "libgapscope.so"),
        "GAPSCOPE_CUPTI": os.fspath(fake / "libcupti.so.13"),
    }
    most = 0
    for name, arguments in LOADS.items():
        command = [fake / "workloads", *arguments]
        added = peak_bytes(command, recorded) - peak_bytes(command, plain)
        print(f"{name:<34}{added / 1e6:6.1f} MB", flush=True)
        most = max(most, added)
    print(f"under {TARGET_BYTES / 1e6:.0f} MB: {'met' if most < TARGET_BYTES else 'MISSED'}")
    return 0 if most < TARGET_BYTES else 1


if __name__ == "__main__":
    sys.exit(main())
