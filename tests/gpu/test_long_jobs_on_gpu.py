"""`attach` and `record --watch` with the real CUPTI."""

import os
import sys

import pytest
from gpu import SOURCES, needs_gpu, program, record, untimed
from harness import gapscope, report
from jobs import DORMANT, finish, line_of, running

pytestmark = needs_gpu
ROUNDS = int(os.environ.get("GAPSCOPE_TEST_ROUNDS", "50"))
SCRIPT = SOURCES / "long_job.py"
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
JOBS = {
    "threads": ([program("long_job"), "threads"], 1),
    "train": ([sys.executable, SCRIPT, "train"], 1),
    "decode": ([sys.executable, SCRIPT, "decode"], 1),
    "ranks": ([*TORCHRUN, SCRIPT, "ranks"], 2),
}


def attach(job, trace, duration):
    result = gapscope("attach", "--force", "-o", trace, f"--duration={duration}", job.pid)
    assert "could not safely be taken out" not in " ".join(result.stdout.split())
    assert "stays traced" not in result.stderr
    return report(trace)


@untimed
@pytest.mark.parametrize("prefix", [DORMANT, []], ids=["dormant", "late"])
@pytest.mark.parametrize("name", JOBS)
def test_a_job_survives_many_rounds_with_unchanged_results(tmp_path, name, prefix):
    command, processes = JOBS[name]
    with running([*prefix, *command], processes) as job:
        for _ in range(ROUNDS):
            result = attach(job, tmp_path / "round.gaps", "0.1s")
            assert len(result["processes"]) == processes
            assert result["counts"]["kernels"] > 0
            assert result["counts"]["untimed"] == result["counts"]["dropped"] == 0
        assert finish(job) == 0


@untimed
def test_a_kernel_that_waits_for_a_later_launch_does_not_hang_the_job(tmp_path):
    with running([program("long_job"), "handshake"]) as job:
        for _ in range(3):
            gapscope("attach", "--force", "-o", tmp_path / "a.gaps", "--duration=0.1s", job.pid)
        assert finish(job) == 0


@untimed
def test_a_stuck_thread_is_shown_in_its_call(tmp_path):
    with running([program("long_job"), "stuck"]) as job:
        (standstill,) = attach(job, tmp_path / "stuck.gaps", "1s")["standstills"]
    (waiter,) = (thread for thread in standstill["threads"] if thread["call"])
    assert (standstill["gpu"], waiter["call"]) == ("busy", "cudaStreamSynchronize")
    assert line_of(SOURCES / "long_job.cu", "stuck") in waiter["where"]


@untimed
def test_stuck_ranks_show_which_one_is_missing(tmp_path):
    with running([*DORMANT, *TORCHRUN, SCRIPT, "ranks_stuck"], 2) as job:
        gapscope("attach", "-o", tmp_path / "stuck.gaps", "--duration=6s", job.pid)
    standstills = report(tmp_path / "stuck.gaps")["standstills"]
    by_rank = {each["rank"]: each for each in standstills}
    assert (by_rank[0]["gpu"], by_rank[1]["gpu"]) == ("busy", "idle")
    places = [thread["where"] or "" for thread in by_rank[1]["threads"]]
    assert any(line_of(SCRIPT, "lost rank") in place for place in places)


@pytest.mark.parametrize("name, steps", [("train", 400), ("decode", 3000)])
def test_an_attached_trace_has_the_first_finding_of_a_recorded_one(tmp_path, name, steps):
    command, _ = JOBS[name]
    recorded = report(record(tmp_path, [*command, steps]).trace)["findings"][0]
    with running(command) as job:
        attach(job, tmp_path / "earlier.gaps", "0.1s")
        attached = attach(job, tmp_path / "attached.gaps", "1.5s")["findings"][0]
    assert (attached["kind"], attached["where"]) == (recorded["kind"], recorded["where"])


def test_a_watched_run_explains_its_slow_steps(tmp_path):
    run = record(tmp_path, [sys.executable, SCRIPT, "slow_steps", 3500], "--watch")
    assert run.returncode == 0, run.stderr
    slow = {step["index"]: step for step in report(run.trace)["watch"]["slow_steps"]}
    assert slow[1000]["reason"] == "gc"
    assert line_of(SCRIPT, "collect") in slow[1000]["where"]
    assert slow[1800]["reason"] == "checkpoint"
    assert line_of(SCRIPT, "save") in slow[1800]["where"]
    waits = slow.get(2600) or slow[2601]
    assert waits["difference"] == "gpu-wait"
    assert line_of(SCRIPT, "item") in waits["where"]
    assert slow[3100]["difference"] == "more-work"
    assert line_of(SCRIPT, "evaluate") in slow[3100]["where"]


def test_a_watched_jax_run_is_about_its_own_loop_and_not_the_compilers(tmp_path):
    script = SOURCES / "watched_jax.py"
    result = report(record(tmp_path, [sys.executable, script], "--watch").trace)
    slowest = max(result["watch"]["slow_steps"], key=lambda step: step["excess_ns"])
    assert slowest["index"] == pytest.approx(2500, abs=2)
    assert line_of(script, "save") in slowest["where"]
    assert result["findings"][0]["kind"] == "host-bound"
    assert line_of(script, "batch") in result["findings"][0]["where"]
