"""What recordings of three programs in gpu/programs must show, fresh or kept as fixtures."""

import contextlib
import csv
import io
import sqlite3

import pytest
from harness import gapscope, report

MIB = 1 << 20
COPIED_BYTES = 8 << 30
LIMITERS = {
    "limited_by_registers": "registers",
    "limited_by_shared_memory": "shared memory",
    "limited_by_block_count": "block count",
}
NCU_OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"


def kernels_of(trace):
    return {kernel["short_name"]: kernel for kernel in report(trace)["kernels"]}


def query(trace, folder, sql):
    database = folder / "exported.sqlite"
    database.unlink(missing_ok=True)
    gapscope("export", "--format", "sqlite", "-o", database, trace)
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


def memory_levels(trace, folder):
    sql = "SELECT value FROM counters WHERE name = 'memory_bytes' ORDER BY start_ns"
    return [value / MIB for (value,) in query(trace, folder, sql)]


def check_copy_bandwidth(trace):
    copy = kernels_of(trace)["streaming_copy"]
    moved_per_second = 2 * COPIED_BYTES / copy["total_ns"] * 1e9
    peak = report(trace)["devices"][0]["parameters"]["peak_memory_bytes_per_second"]
    assert copy["counters"]["dram_bytes_per_second"] == pytest.approx(moved_per_second, rel=0.1)
    assert copy["counters"]["dram_share"] == pytest.approx(moved_per_second / peak, rel=0.1)


def check_achieved_occupancy(trace, ncu_csv):
    lines = [line for line in io.StringIO(ncu_csv) if line.startswith('"')]
    ncu = {
        row["Kernel Name"].partition("(")[0]: float(row["Metric Value"]) / 100
        for row in csv.DictReader(lines)
        if row["Metric Name"] == NCU_OCCUPANCY
    }
    kernels = kernels_of(trace)
    for name, limiter in LIMITERS.items():
        assert kernels[name]["occupancy"]["limiter"] == limiter
        assert kernels[name]["counters"]["achieved_occupancy"] == pytest.approx(ncu[name], abs=0.1)


def check_activity(trace):
    kernels = kernels_of(trace)
    sm_count = report(trace)["devices"][0]["parameters"]["sm_count"]
    assert kernels["one_thread"]["counters"]["sm_active"] == pytest.approx(1 / sm_count, rel=0.1)
    assert kernels["matrix_product"]["counters"]["tensor_active"] > 0.01
    assert kernels["limited_by_registers"]["counters"]["tensor_active"] == 0
    assert set(kernels["too_short"]["counters"].values()) == {None}


def check_occupancy_sweep(trace, folder):
    """Each launch's grid is the runtime's own answer, in blocks per SM."""
    max_warps = report(trace)["devices"][0]["parameters"]["max_threads_per_sm"] // 32
    sql = "SELECT grid_x, block_x, occupancy, registers FROM events WHERE kind = 'kernel'"
    launches = query(trace, folder, sql)
    assert len(launches) > 2000
    for blocks, threads, share, registers in launches:
        warps = blocks * -(-threads // 32)
        assert share == pytest.approx(warps / max_warps, rel=1e-4), (threads, registers)


def check_memory_use(trace, folder):
    assert memory_levels(trace, folder) == [64, 80, 64, 96, 64, 0, 2, 0]
    traffic = report(trace)["devices"][0]["unified_memory"]
    assert traffic["host_to_device_bytes"] == traffic["device_to_host_bytes"] == 4 * MIB
    sql = "SELECT DISTINCT name FROM events WHERE name LIKE '% page fault' ORDER BY name"
    assert query(trace, folder, sql) == [("CPU page fault",), ("GPU page fault",)]
