"""For tests that need a real GPU. tests/gpu/run builds their programs and runs them."""

import os
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, GAPSCOPE, gapscope

SOURCES = Path(__file__).resolve().parent / "programs"

needs_gpu = pytest.mark.skipif(
    not os.environ.get("GAPSCOPE_TEST_GPU"), reason="needs a GPU: run tests/gpu/run"
)
# Its result does not depend on having the GPU to itself, so it may run beside others.
untimed = pytest.mark.untimed


def program(name):
    return BUILD / "tests" / "gpu" / name


def run(command, **options):
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 180, **options}
    return subprocess.run(list(map(str, command)), check=False, **options)


def record(folder, command, *flags, **options):
    """The finished `gapscope record`, with the path of its file as `.trace`."""
    trace = folder / "run.gaps"
    result = run([GAPSCOPE, "record", "-o", trace, *flags, "--", *command], **options)
    result.trace = trace
    return result


def events(trace):
    """The rows of the SQLite export's events table, by id."""
    export = trace.with_suffix(".sqlite")
    gapscope("export", "--format", "sqlite", "-o", export, trace)
    database = sqlite3.connect(export)
    database.row_factory = sqlite3.Row
    rows = {row["id"]: dict(row) for row in database.execute("SELECT * FROM events")}
    database.close()
    export.unlink()
    return rows


def launches(rows):
    """The name of the call behind each kernel. Fails where a kernel has none."""
    kernels = [row for row in rows.values() if row["kind"] == "kernel"]
    assert [row["name"] for row in kernels if row["launch"] is None] == []
    return [rows[row["launch"]]["name"] for row in kernels]


def kernel_counts(result):
    return {row["short_name"]: row["count"] for row in result["kernels"]}


def find_nsys():
    """On the PATH, or the copy inside Nsight Compute."""
    bundled = sorted(Path("/opt/nvidia").glob("nsight-compute/*/host/target-linux-x64/nsys"))
    return shutil.which("nsys") or (bundled[-1] if bundled else None)
