"""Counters, occupancy, memory and doctor's measurements, on a real GPU."""

import re
import shutil
import subprocess
import sys

import pytest
import utilisation
from gpu import needs_gpu, program, record
from harness import gapscope

pytestmark = needs_gpu

MATRIX_PRODUCT = """
import torch
a = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
for _ in range(10):
    a @ a
torch.cuda.synchronize()
"""


def record_counters(folder, command):
    result = record(folder, command, "--counters")
    if "counters are not sampled" in result.stderr:
        pytest.skip(result.stderr)
    return result.trace


@pytest.fixture(scope="module")
def counters(tmp_path_factory):
    return record_counters(tmp_path_factory.mktemp("counters"), [program("counter_kernels")])


def test_dram_bandwidth_is_a_copys_bytes_over_its_time(counters):
    utilisation.check_copy_bandwidth(counters)


def test_sm_and_tensor_activity(counters):
    utilisation.check_activity(counters)


@pytest.mark.skipif(not shutil.which("ncu"), reason="no ncu")
def test_achieved_occupancy_agrees_with_ncu(counters):
    command = ["ncu", "--clock-control", "none", "--csv", "--metrics", utilisation.NCU_OCCUPANCY]
    ncu_csv = subprocess.check_output([*command, program("counter_kernels")], text=True, timeout=60)
    utilisation.check_achieved_occupancy(counters, ncu_csv)


def test_a_librarys_matrix_product_keeps_the_tensor_cores_busy(tmp_path):
    pytest.importorskip("torch")
    kernels = utilisation.kernels_of(
        record_counters(tmp_path, [sys.executable, "-c", MATRIX_PRODUCT])
    )
    product = max(kernels.values(), key=lambda kernel: kernel["total_ns"])
    assert product["counters"]["tensor_active"] > 0.5


def test_theoretical_occupancy_equals_the_runtimes(tmp_path):
    trace = record(tmp_path, [program("occupancy_sweep")]).trace
    utilisation.check_occupancy_sweep(trace, tmp_path)


def test_memory_in_use_and_migrations(tmp_path):
    trace = record(tmp_path, [program("memory_use")], "--unified-memory").trace
    utilisation.check_memory_use(trace, tmp_path)


def test_measured_bandwidths_are_in_order_and_under_the_peak():
    text = gapscope("doctor", "--measure").stdout

    def bandwidth(label):
        value, prefix = re.search(label + r" +([\d.]+) ([GT])B/s", text).groups()
        return float(value) * {"G": 1, "T": 1000}[prefix]

    assert bandwidth("Host to device, pageable") < bandwidth("Host to device, pinned")
    assert bandwidth("Device to host, pageable") < bandwidth("Device to host, pinned")
    assert 0.5 < 2 * bandwidth("Device to device") / bandwidth("Peak memory bandwidth") < 1
    assert bandwidth("Host to device, pinned") < bandwidth("Peak PCIe, each way")
    assert re.search(r"Launch latency +[\d.]+ [uµ]s", text)
