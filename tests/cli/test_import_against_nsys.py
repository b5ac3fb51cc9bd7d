"""Where nsys is installed, our summaries equal its own."""

import csv
import re
import shutil
import sqlite3
import subprocess

import pytest
from harness import PUBLIC_TRACES, report

pytestmark = pytest.mark.skipif(not shutil.which("nsys"), reason="nsys is not on the PATH")


def merged(rows):
    """By name: count, total, minimum and maximum. Versions of one call are one call to us."""
    table = {}
    for name, count, total, least, most in rows:
        old = table.get(name, (0, 0, least, most))
        table[name] = (old[0] + count, old[1] + total, min(old[2], least), max(old[3], most))
    return table


def theirs(path, name, count_column):
    command = ["nsys", "stats", "--quiet", "--format", "csv", "--report", name, path]
    lines = subprocess.check_output(command, text=True).splitlines()
    columns = (count_column, "Total Time (ns)", "Min (ns)", "Max (ns)")
    return merged(
        (re.sub(r"(_v\d+|_ptsz|_ptds)+$", "", row["Name"]), *(int(row[key]) for key in columns))
        for row in csv.DictReader(line for line in lines if line)
    )


def ours(rows):
    return merged(
        (row["name"], row["count"], row["total_ns"], row["min_ns"], row["max_ns"])
        for row in rows
        if row.get("kind") != "graph"
    )


@pytest.mark.parametrize("source", sorted(PUBLIC_TRACES.glob("nsys/*")), ids=lambda path: path.name)
def test_kernel_and_call_summaries_equal_nsys_stats(source, tmp_path):
    result = report("--top", "100000", source)
    path = shutil.copyfile(source, tmp_path / "copy.sqlite")
    # nsys stats lists a call that has a backtrace twice.
    database = sqlite3.connect(path, isolation_level=None)
    database.execute("DELETE FROM CUPTI_ACTIVITY_KIND_RUNTIME WHERE eventClass = 67")
    database.close()
    assert ours(result["kernels"]) == theirs(path, "cuda_gpu_kern_sum", "Instances")
    assert ours(result["calls"]) == theirs(path, "cuda_api_sum", "Num Calls")
