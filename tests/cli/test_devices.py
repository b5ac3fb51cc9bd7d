"""Device parameters, memory, migrations and --counters, recorded from the fake driver."""

import re

import pytest
from fake import environment, program, record
from harness import gapscope, report
from utilisation import MIB, kernels_of, memory_levels, query

SAMPLED = {
    "sm_active": 0.5,
    "achieved_occupancy": 0.25,
    "tensor_active": 0.1,
    "dram_bytes_per_second": 1e12,
    "dram_share": 0.3,
}


def record_use(folder, *flags, mode="", faults=""):
    result = record(folder, [program("device_use"), mode], *flags, faults=faults)
    if "build gapscope with CUDA 12.8" in result.stderr:
        pytest.skip("built with a toolkit that has no PM sampling")
    return result


def sample_lengths(trace, folder):
    sql = "SELECT DISTINCT duration_ns FROM counters WHERE name = 'sm_active'"
    return [length for (length,) in query(trace, folder, sql)]


def test_a_plain_recording_describes_the_gpu_and_samples_nothing(tmp_path):
    trace = record_use(tmp_path).trace
    device = report(trace)["devices"][0]
    assert None not in device["parameters"].values()
    assert device["parameters"]["peak_memory_bytes_per_second"] == 2 * 2619e6 * 5120 / 8
    assert device["parameters"]["peak_fp32_flops"] == 2 * 132 * 128 * 1980e6
    assert (device["parameters"]["pcie_generation"], device["parameters"]["pcie_lanes"]) == (4, 8)
    assert device["peak_memory_bytes"] == 64 * MIB
    assert set(device["counters"].values()) == {None}
    assert device["unified_memory"] is None


def test_memory_in_use_follows_every_way_to_allocate_and_free(tmp_path):
    trace = record_use(tmp_path, mode="allocate").trace
    assert memory_levels(trace, tmp_path) == [64, 80, 64, 68, 72, 73, 69, 65, 0, 2, 0]


def test_a_killed_process_gives_its_memory_back(tmp_path):
    result = record_use(tmp_path, mode="killed")
    assert memory_levels(result.trace, tmp_path) == [64, 0]


def test_the_tail_of_a_recording_knows_what_was_allocated_before_it(tmp_path):
    recorded = report(record_use(tmp_path, "--keep-last=500ms", mode="long").trace)
    assert recorded["counts"]["kernels"] < 3
    assert recorded["devices"][0]["peak_memory_bytes"] == 64 * MIB
    assert recorded["devices"][0]["parameters"]["sm_count"] == 132


def test_migrations_and_faults(tmp_path):
    trace = record_use(tmp_path, "--unified-memory").trace
    assert report(trace)["devices"][0]["unified_memory"] == {
        "host_to_device_bytes": 3 * MIB,
        "device_to_host_bytes": MIB,
        "peer_bytes": 0,
        "faults": 2,
    }
    assert report(trace)["counts"]["copies"] == 0


def test_counters_reach_the_device_and_the_kernels_that_are_long_enough(tmp_path):
    result = record_use(tmp_path, "--counters")
    kernels = kernels_of(result.trace)
    assert kernels["work"]["counters"] == pytest.approx(SAMPLED, rel=1e-4)
    assert set(kernels["short"]["counters"].values()) == {None}
    means = {
        key: row["mean"] for key, row in report(result.trace)["devices"][0]["counters"].items()
    }
    assert means == pytest.approx(SAMPLED, rel=1e-4)
    assert sample_lengths(result.trace, tmp_path) == [200_000]


def test_the_interval_can_be_chosen(tmp_path):
    result = record_use(tmp_path, "--counters-interval=2ms")
    assert sample_lengths(result.trace, tmp_path) == [2_000_000]
    assert "'s counters" not in result.stderr


def test_sampling_outlives_a_device_reset(tmp_path):
    trace = record_use(tmp_path, "--counters", mode="allocate").trace
    assert kernels_of(trace)["work"]["counters"] == pytest.approx(SAMPLED, rel=1e-4)


def test_only_the_recorded_window_is_sampled(tmp_path):
    trace = record_use(tmp_path, "--counters", "--range=profiler-api", mode="window").trace
    sql = "SELECT count(*), max(start_ns) FROM counters WHERE name = 'sm_active'"
    [(count, last_sample)] = query(trace, tmp_path, sql)
    [(last_event,)] = query(trace, tmp_path, "SELECT max(start_ns + duration_ns) FROM events")
    assert count >= 25
    assert last_sample < last_event + 140e6  # the program goes on for 150 ms
    assert report(trace)["devices"][0]["peak_memory_bytes"] == 64 * MIB


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        ("counters-denied", "NVreg_RestrictProfilingToAdminUsers=0"),
        ("counters-busy", "dcgmi profile --pause"),
        ("counters-unknown-chip", "compute capability 7.5"),
        ("cupti-12.6", "CUDA 12.8"),
    ],
)
def test_refused_counters_are_explained_and_the_rest_is_recorded(tmp_path, fault, remedy):
    result = record_use(tmp_path, "--counters", faults=fault)
    assert result.returncode == 0
    assert remedy in result.stderr
    recorded = report(result.trace)
    assert any(remedy in warning for warning in recorded["warnings"])
    assert recorded["counts"]["kernels"] == 3
    assert set(recorded["devices"][0]["counters"].values()) == {None}


def test_a_gpu_that_cannot_sample_everything_samples_what_it_can(tmp_path):
    result = record_use(tmp_path, "--counters", faults="counters-one-per-pass")
    expected = SAMPLED | {"achieved_occupancy": None, "tensor_active": None, "dram_share": None}
    assert kernels_of(result.trace)["work"]["counters"] == pytest.approx(expected, rel=1e-4)
    assert "only some of the counters" in result.stderr


def test_the_sample_that_spans_an_overflow_is_left_out_and_reported(tmp_path):
    result = record_use(tmp_path, "--counters", faults="counters-overflow")
    assert set(sample_lengths(result.trace, tmp_path)) <= {200_000}
    assert "counters were lost" in result.stderr


def test_a_failure_while_sampling_ends_only_the_sampling(tmp_path):
    result = record_use(tmp_path, "--counters", faults="counters-break")
    assert report(result.trace)["counts"]["kernels"] == 3
    assert "counters stopped early" in result.stderr


def test_refused_unified_memory_is_explained(tmp_path):
    result = record_use(tmp_path, "--unified-memory", faults="mps")
    assert "run without MPS" in result.stderr
    assert report(result.trace)["counts"]["kernels"] == 3


def test_doctor_lists_and_measures_each_gpu():
    text = gapscope("doctor", "--measure", env=environment("two-gpus")).stdout
    assert len(re.findall(r"Peak memory bandwidth +3.35 TB/s", text)) == 2
    assert len(re.findall(r"Launch latency +\d", text)) == 2
    # The fake's copies take at least their bytes over these speeds.
    for label, limit in [("pageable", 10), ("pinned", 25)]:
        speeds = re.findall(label + r" +([\d.]+) GB/s", text)
        assert len(speeds) == 4
        assert all(0 < float(speed) <= limit for speed in speeds)


def test_a_gpu_that_cannot_be_measured_is_still_listed():
    result = gapscope("doctor", "--measure", env=environment("out-of-memory"), status=None)
    assert result.returncode != 0
    assert re.search(r"SMs +132", result.stdout)
    assert "cuMemAlloc gave CUDA_ERROR_OUT_OF_MEMORY" in result.stdout + result.stderr
