"""`record --inspect`, on the stand-in and on a real recording of access_patterns.cu."""

import made_gaps as made
import pytest
from fake import FAKE, program, record
from harness import FIXTURES, gapscope, report
from memory_expectations import assert_known_efficiencies

PATTERNS = FIXTURES / "h200_access_patterns.gaps"


def test_the_known_patterns_of_a_real_recording():
    result = report(PATTERNS)
    assert_known_efficiencies(result)
    assert result["counts"]["kernels"] == 600
    assert all(k["count"] + k["memory"]["launches"] == 100 for k in result["kernels"])
    assert all(k["max_ns"] < 2 * k["min_ns"] for k in result["kernels"])


def test_a_busy_gpu_saves_the_wasted_share_of_the_kernel():
    result = report(PATTERNS)
    kernels = {kernel["memory"]["worst_where"]: kernel for kernel in result["kernels"]}
    for finding in (each for each in result["findings"] if each["kind"] == "uncoalesced"):
        kernel = next(k for where, k in kernels.items() if where and where in finding["where"])
        assert 0.9 <= finding["saving_ns"] / (7 / 9 * kernel["total_ns"]) <= 1
        assert kernel["memory"]["ncu_command"] in finding["advice"]


def test_neither_measuring_nor_the_last_download_makes_a_slow_step():
    result = report(PATTERNS)
    assert result["loop"]["slow_steps"] == []
    assert [(each["kind"], each["stage"]) for each in result["findings"]] == [
        *[("uncoalesced", "loop")] * 3,
        ("hidden-sync", "teardown"),
    ]


def test_the_kernel_table_and_the_ncu_command():
    text = gapscope("report", "--show=kernels", PATTERNS).stdout
    assert "80%    100%" in text
    assert "ncu --set full -c 3 --kernel-name-base mangled -k _Z9scatteredPfPKf /" in text


def test_a_kernels_name_does_not_become_a_command(tmp_path):
    name = "k;reboot"
    lasting = [*made.SYSTEM, made.record(106, name), made.record(107, name, "", 0, 8, 1)]
    work = [made.kernel(name), made.event(0, 20_000, 30_000)]
    (tmp_path / "run.gaps").write_bytes(made.run(work, lasting=lasting))
    (kernel,) = report(tmp_path / "run.gaps")["kernels"]
    assert kernel["memory"]["load_efficiency"] == 1 / 8
    assert ";" not in kernel["memory"]["ncu_command"]


def test_a_few_launches_are_measured_and_stay_out_of_the_statistics(tmp_path):
    result = report(record(tmp_path, [program("steady")], "--inspect").trace)
    (kernel,) = result["kernels"]
    assert (result["counts"]["kernels"], kernel["count"], kernel["min_ns"]) == (20, 17, 1000)
    memory = kernel["memory"]
    assert (memory["load_efficiency"], memory["store_efficiency"]) == (1 / 8, 1)
    assert (memory["launches"], result["complete"]) == (3, True)


def test_a_pattern_that_matches_nothing_says_so(tmp_path):
    run = record(tmp_path, [program("steady")], "--inspect=^late$")
    assert "matched no kernel" in run.stderr
    assert report(run.trace)["kernels"][0]["count"] == 20


def test_without_permission_the_rest_is_recorded(tmp_path):
    run = record(tmp_path, [program("steady")], "--inspect", faults="counters-denied")
    assert "NVreg_RestrictProfilingToAdminUsers" in run.stderr
    (kernel,) = report(run.trace)["kernels"]
    assert (kernel["count"], kernel["memory"]) == (20, None)


def test_threads_lose_no_launch(tmp_path):
    result = report(record(tmp_path, [FAKE / "workloads", "threads", "500"], "--inspect").trace)
    assert (result["counts"]["kernels"], result["complete"]) == (2000, True)


@pytest.mark.parametrize(
    "flags, complaint",
    [
        (["--inspect=("], "not a regular expression"),
        (["--inspect", "--counters"], "a run of their own"),
        (["--inspect", "--check-sync=device"], "without CUPTI"),
        (["--inspect", "--watch"], "needs CUPTI from the start"),
        (["--check-sync=gpu"], "not host, device or host,device"),
    ],
)
def test_options_that_cannot_work_are_refused(flags, complaint):
    assert complaint in gapscope("record", *flags, "true", status=2).stderr


def test_measuring_is_left_out_of_the_steps_and_the_idle_share():
    loop = report(PATTERNS)["loop"]
    assert loop["idle_share"] < 0.1
    assert loop["mean_step_ns"] == pytest.approx(loop["step_ns"], rel=0.05)
