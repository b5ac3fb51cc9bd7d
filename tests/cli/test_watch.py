"""`record --watch`, on the stand-in driver and CUPTI."""

import json
import subprocess
import sys

import fake
import pytest
from harness import ROOT, SHIM, gapscope, report
from jobs import line_of

JOB = fake.program("long_job")
SOURCE = ROOT / "tests" / "fake" / "long_job.c"


def watch(folder, scene, steps, *flags):
    run = fake.record(folder, [JOB, scene, steps], *flags or ["--watch"])
    assert run.returncode == 0, run.stderr
    return run


def test_slow_steps_are_kept_and_explained_though_most_kernels_are_not(tmp_path):
    run = watch(tmp_path, "slow_steps", 2000)
    result = report(run.trace)
    slow = [step for step in result["watch"]["slow_steps"] if step["excess_ns"] > 250_000_000]
    assert [step["difference"] for step in slow] == ["gap", "gpu-wait", "gap"]
    assert [step["index"] for step in slow] == pytest.approx([500, 900, 1300], abs=2)
    for step, label in zip(slow, ["checkpoint", "sync", "checkpoint"], strict=True):
        assert line_of(SOURCE, label) in step["where"]
    assert 0 < result["counts"]["kernels"] < 2000 * 8 * 0.6
    assert result["complete"] and result["warnings"] == []
    assert result["loop"]["slow_steps"] == result["watch"]["slow_steps"]
    assert line_of(SOURCE, "sync") in result["watch"]["step_ends_at"]
    (slowest,) = report("--top=1", run.trace)["steps"]
    assert slowest["causes"]["unknown"] <= slowest["duration_ns"] / 2

    assert run.stderr.startswith("gapscope: Watched ")
    screen = gapscope("report", run.trace).stdout
    assert len(screen.splitlines()) < 30
    assert f"Where: write_checkpoint ({line_of(SOURCE, 'checkpoint')})" in screen


def test_an_evaluation_is_placed_at_its_launches(tmp_path):
    result = report(watch(tmp_path, "evaluates", 700).trace)["watch"]
    (slow,) = (step for step in result["slow_steps"] if step["difference"] == "more-work")
    assert line_of(SOURCE, "evaluate") in slow["where"]


def test_a_loop_in_the_start_up_gives_neither_steps_nor_findings(tmp_path):
    result = report(watch(tmp_path, "tuned", 3700).trace)
    (slow,) = (step for step in result["watch"]["slow_steps"] if step["excess_ns"] > 250_000_000)
    assert slow["index"] == pytest.approx(3500, abs=2)
    assert result["steps"][0]["start_ns"] < slow["start_ns"]
    places = {each["where"].split()[0] for each in result["findings"] if each["stage"] == "loop"}
    assert "load_batch" in places and "tune" not in places


def test_a_process_that_launches_nothing_is_not_asked_for_steps(tmp_path):
    code = "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0)"
    assert (
        "found no steps"
        not in fake.record(tmp_path, [sys.executable, "-c", code], "--watch").stderr
    )


def test_a_lasting_slowdown_has_its_time_and_its_kernel(tmp_path):
    result = report(watch(tmp_path, "slowdown", 1900).trace)["watch"]
    (slowdown,) = (
        each for each in result["slowdowns"] if each["after_ns"] > 1.5 * each["before_ns"]
    )
    assert 300 < slowdown["first_step"] < 1400
    assert slowdown["difference"] == "slower-kernel" and "multiply" in slowdown["evidence"]
    stretches = result["stretches"]
    assert stretches[-1]["first_step"] + stretches[-1]["steps"] == pytest.approx(1900, abs=2)


def test_a_diff_compares_all_the_steps_and_not_the_recorded_ones(tmp_path):
    traces = []
    for scene in "plain", "slow_steps":
        (tmp_path / scene).mkdir()
        traces.append(watch(tmp_path / scene, scene, 700).trace)
    step = json.loads(gapscope("diff", "--json", *traces).stdout)["step"]
    for side, trace in zip(("before", "after"), traces, strict=True):
        run = report(trace)["watch"]
        paces = [each["step_ns"] for each in run["stretches"] if each["step_ns"]]
        assert min(paces) <= step[f"{side}_ns"] - run["slow_excess_ns"] // run["steps"] + 1
    assert "Watched" in gapscope("diff", *traces).stdout


def test_a_higher_threshold_keeps_fewer_steps(tmp_path):
    result = report(watch(tmp_path, "slow_steps", 700, "--watch=1000x").trace)["watch"]
    assert (result["slow_step_count"], result["slow_steps"]) == (0, [])


def test_graphs_survive_the_samples_without_record(tmp_path):
    variables = {"LD_PRELOAD": str(SHIM), "GAPSCOPE_WATCH": "1", "GAPSCOPE_OUTPUT": "run.gaps"}
    environment = fake.environment(**variables)
    subprocess.run([JOB, "graph", "1500"], env=environment, cwd=tmp_path, check=True)
    result = report(tmp_path / "run.gaps")
    assert result["watch"]["steps"] > 1000 and result["counts"]["kernels"] > 0
    assert result["processes"][0]["ending"] == "clean"


def test_a_run_without_steps_says_so(tmp_path):
    result = report(watch(tmp_path, "plain", 2).trace)
    assert result["watch"] is None and "found no steps" in result["warnings"][0]


@pytest.mark.parametrize(
    "flags, complaint",
    [
        (["--watch=fast"], "is not a slowdown"),
        (["--watch=0.5x"], "is not a slowdown"),
        (["--watch", "--counters"], "--counters needs CUPTI from the start"),
        (["--graphs=graph", "--dormant"], "--graphs=graph needs CUPTI from the start"),
        (["--dormant", "-o", "a.gaps"], "--dormant records nothing until"),
    ],
)
def test_options_that_cannot_work_are_refused(tmp_path, flags, complaint):
    assert complaint in gapscope("record", *flags, "--", "true", status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
