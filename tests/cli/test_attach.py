"""`gapscope attach`, on jobs that run on the stand-in driver and CUPTI."""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fake
import pytest
from harness import FIXTURES, GAPSCOPE, ROOT, SHIM, gapscope, report
from jobs import DORMANT, finish, line_of, running

JOB = fake.program("long_job")
SOURCE = ROOT / "tests" / "fake" / "long_job.c"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
both_ways = pytest.mark.parametrize("prefix", [DORMANT, []], ids=["dormant", "late"])
as_root = pytest.mark.skipif(os.getuid() != 0, reason="needs root, to be two users")


def job_of(scene, prefix=DORMANT, faults="", **options):
    environment = fake.environment(f"driver-thread,{faults}")
    processes = 2 if scene == "ranks" else 1
    return running([*prefix, JOB, scene], processes, env=environment, **options)


def attach(job, folder, duration="0.3s"):
    trace = folder / "attached.gaps"
    gapscope("attach", "--force", "-o", trace, f"--duration={duration}", job.pid)
    return report(trace)


def refusal(job, folder):
    result = gapscope("attach", "--duration=0.1s", job.pid, status=2, cwd=folder)
    assert list(folder.glob("*.gaps")) == []
    return result.stderr


def ask(job, line="state"):
    """The job's steps so far, and whether CUPTI is in it."""
    print(line, file=job.stdin, flush=True)
    steps, state = job.stdout.readline().split()
    return int(steps), state == "traced"


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def assert_runs_free(job):
    wait_until(lambda: not ask(job)[1])
    steps, _ = ask(job)
    wait_until(lambda: ask(job)[0] > steps)


@both_ways
def test_a_job_that_is_let_go_calls_the_driver_directly_again(tmp_path, prefix):
    with job_of("plain", prefix) as job:
        command = [GAPSCOPE, "attach", "--duration=100s", str(job.pid)]
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as attaching:
            try:
                wait_until(lambda: ask(job, "taps")[1])
            finally:
                attaching.send_signal(signal.SIGINT)
        wait_until(lambda: not ask(job, "taps")[1])


def start_attaching(job, folder, *flags):
    command = [GAPSCOPE, "attach", *flags, str(job.pid)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command, cwd=folder, **pipes)


@both_ways
@pytest.mark.parametrize("scene", ["plain", "decode", "threads"])
def test_each_of_several_traces_is_whole_and_cupti_leaves(tmp_path, scene, prefix):
    with job_of(scene, prefix) as job:
        assert not ask(job)[1]
        for _ in range(3):
            result = attach(job, tmp_path)
            assert not ask(job)[1]
            assert (result["complete"], result["windowed"], result["warnings"]) == (True, True, [])
            assert result["loop"]["steps"] > 10
            assert result["loop"]["startup_ns"] is None
            assert result["devices"][0]["name"] == "Fake GPU"
            assert any(line_of(SOURCE, "sync") in (row["where"] or "") for row in result["waits"])
        assert finish(job) == 0


def test_it_gives_the_first_finding_of_a_whole_recording(tmp_path):
    recorded = report(fake.record(tmp_path, [JOB, "plain", 400]).trace)["findings"][0]
    with job_of("plain", []) as job:
        result = gapscope("attach", "--duration=0.5s", job.pid, cwd=tmp_path)
    assert f"1. problem: {recorded['kind']}" in result.stdout
    assert f"Where: {recorded['where']}" in result.stdout
    assert f"long_job-{job.pid}.gaps" in result.stderr


def test_a_dormant_job_loads_no_cupti_and_writes_nothing(tmp_path):
    with job_of("plain", cwd=tmp_path, stderr=subprocess.STDOUT) as job:
        assert "libcupti" not in Path(f"/proc/{job.pid}/maps").read_text()
        (tmp_path / "elsewhere").mkdir()
        attach(job, tmp_path / "elsewhere")
        assert finish(job) == 0
        assert job.stdout.read() == ""
    assert [path.name for path in tmp_path.iterdir()] == ["elsewhere"]


def test_record_ignores_a_variable_that_makes_all_jobs_dormant(tmp_path):
    run = fake.record(tmp_path, [JOB, "plain", 5], env={"GAPSCOPE_DORMANT": "1"})
    assert report(run.trace)["counts"]["kernels"] == 40


@both_ways
def test_a_launcher_stands_for_its_ranks(tmp_path, prefix):
    with job_of("ranks", prefix) as job:
        rows = gapscope("attach").stdout.splitlines()
        result = attach(job, tmp_path)
    assert len([row for row in rows if f" {job.pid} " in row and "the next 2" in row]) == 1
    assert len({process["pid"] for process in result["processes"]} - {job.pid}) == 2


def test_a_forked_worker_is_left_alone(tmp_path):
    with job_of("forks") as job:
        assert [process["pid"] for process in attach(job, tmp_path)["processes"]] == [job.pid]


def test_on_a_terminal_one_picks_from_the_list(tmp_path):
    terminal, other_end = os.openpty()
    with job_of("plain") as job:
        os.write(terminal, f"nonsense\n{job.pid}\n".encode())
        command = [GAPSCOPE, "attach", "-o", tmp_path / "picked.gaps", "--duration=0.1s"]
        picker = subprocess.Popen(command, stdin=other_end, stdout=other_end, stderr=other_end)
        os.close(other_end)
        screen = b""
        with pytest.raises(OSError):
            while True:
                screen += os.read(terminal, 4096)
        assert picker.wait() == 0
    assert screen.count(b"Attach to which?") == 2 and b"dormant" in screen
    assert report(tmp_path / "picked.gaps")["processes"][0]["pid"] == job.pid


@both_ways
def test_killing_attach_at_any_moment_leaves_the_job_running_free(tmp_path, prefix):
    delays = random.Random(1)
    for longest in 0.02, 0.7:
        with job_of("decode", prefix) as job:
            for _ in range(4):
                with start_attaching(job, tmp_path, "--duration=0.2s") as attacher:
                    time.sleep(delays.uniform(0, longest))
                    attacher.kill()
            assert_runs_free(job)
            assert attach(job, tmp_path)["complete"]
            assert finish(job) == 0


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGSTOP])
def test_the_job_lets_go_of_an_attach_that_has_died_or_stopped(tmp_path, stop):
    with job_of("graph") as job, start_attaching(job, tmp_path, "--duration=1h") as attacher:
        wait_until(lambda: ask(job)[1])
        attacher.send_signal(stop)
        assert_runs_free(job)
        attacher.kill()


def test_an_interrupt_ends_it_early_with_a_report(tmp_path):
    with job_of("plain") as job, start_attaching(job, tmp_path, "--duration=1h") as attacher:
        wait_until(lambda: ask(job)[1])
        second = refusal(job, Path(tempfile.mkdtemp(dir=tmp_path)))
        attacher.send_signal(signal.SIGINT)
        assert "A step takes" in attacher.communicate()[0]
        assert (attacher.returncode, ask(job)[1]) == (0, False)
    assert "another `gapscope attach` is recording it" in second


def test_a_job_that_ends_meanwhile_has_a_whole_trace(tmp_path):
    flags = "--duration=1h", "-o", "a.gaps"
    with job_of("plain", []) as job, start_attaching(job, tmp_path, *flags) as attacher:
        wait_until(lambda: ask(job)[1])
        steps, _ = ask(job)
        wait_until(lambda: ask(job)[0] > steps + 50)
        assert finish(job) == 0
        attacher.communicate()
    result = report(tmp_path / "a.gaps")
    assert (result["complete"], result["processes"][0]["ending"]) == (True, "clean")


def test_a_host_that_is_far_ahead_is_held_until_its_gpu_runs_dry(tmp_path):
    with job_of("ahead") as job:
        result = attach(job, tmp_path)
        assert_runs_free(job)
    assert result["counts"]["kernels"] > 0 and result["warnings"] == []


def test_a_persistent_kernel_is_not_waited_for(tmp_path):
    with job_of("persistent") as job:
        result = attach(job, tmp_path, "0.1s")
        assert_runs_free(job)
    assert "persistent kernel" in result["warnings"][0]


def test_calls_that_cannot_be_held_keep_cupti_in(tmp_path):
    with job_of("untapped") as job:
        result = attach(job, tmp_path, "0.6s")
        assert finish(job) == 0
    assert result["counts"]["kernels"] > 0 and result["standstills"] == []
    assert "could not safely be taken out" in result["warnings"][0]


def test_an_open_capture_is_not_spoiled(tmp_path):
    with job_of("capturing", []) as job, start_attaching(job, tmp_path) as attacher:
        steps, _ = ask(job)
        wait_until(lambda: ask(job)[0] > steps + 5)
        attacher.terminate()
        attacher.communicate()
        assert finish(job) == 0


def main_thread(standstill):
    (thread,) = (each for each in standstill["threads"] if each["tid"] == standstill["pid"])
    return thread


@both_ways
def test_a_stuck_job_shows_its_call_and_line(tmp_path, prefix):
    with job_of("plain", prefix) as job:
        ask(job, "hang")
        (standstill,) = attach(job, tmp_path)["standstills"]
        assert not ask(job)[1]
    assert (standstill["gpu"], main_thread(standstill)["call"]) == ("busy", "cudaStreamSynchronize")
    text = gapscope("report", tmp_path / "attached.gaps").stdout
    assert text.startswith("The job has launched nothing for at least")
    assert f"is in cudaStreamSynchronize: step ({line_of(SOURCE, 'sync')})" in text


def test_a_job_that_gets_stuck_names_its_kernel_and_can_be_looked_at_again(tmp_path):
    flags = "--duration=4s", "-o", "a.gaps"
    with job_of("plain") as job, start_attaching(job, tmp_path, *flags) as attacher:
        wait_until(lambda: ask(job)[1])
        ask(job, "hang")
        text, complaints = attacher.communicate()
        (again,) = attach(job, tmp_path, "1.5s")["standstills"]
    assert "Its GPU has not finished endless." in text
    assert "stays traced until its GPU has finished" in complaints
    assert main_thread(again)["call"] == "cudaStreamSynchronize"


def test_an_idle_job_shows_where_it_sleeps(tmp_path):
    with job_of("idle") as job:
        (standstill,) = attach(job, tmp_path)["standstills"]
        assert not ask(job)[1]
    assert (standstill["gpu"], main_thread(standstill)["state"]) == ("idle", "poll")
    assert line_of(SOURCE, "idle") in main_thread(standstill)["where"]


def test_another_profiler_is_named_and_left_alone(tmp_path):
    with job_of("plain", faults="other-subscriber") as job:
        assert "another profiler is already attached" in attach(job, tmp_path)["warnings"][0]
        assert_runs_free(job)


def test_without_a_safe_point_the_process_stays_as_it_was(tmp_path):
    with running([JOB, "restless", 1], env=fake.environment("driver-thread,restless")) as job:
        assert "none of its threads came to a point" in refusal(job, tmp_path)
        assert SHIM.name not in Path(f"/proc/{job.pid}/maps").read_text()


def test_a_stopped_process_stays_stopped(tmp_path):
    with job_of("plain", []) as job:
        job.send_signal(signal.SIGSTOP)
        os.waitpid(job.pid, os.WUNTRACED)
        assert "it is stopped" in refusal(job, tmp_path)
        assert ") T " in Path(f"/proc/{job.pid}/stat").read_text()


def test_a_job_that_is_being_recorded_names_its_trace(tmp_path):
    (tmp_path / "empty").mkdir()
    with job_of("plain", [GAPSCOPE, "record", "-o", tmp_path / "own.gaps", "--"]) as job:
        assert f"view --follow {tmp_path / 'own.gaps'}" in refusal(job, tmp_path / "empty")


def test_what_is_no_gpu_job_is_refused(tmp_path):
    assert "there is no process" in gapscope("attach", 2**31 - 1, status=2).stderr
    assert "is not a PID" in gapscope("attach", "python", status=2).stderr
    with running([sys.executable, "-uc", "print('ready'); input()"]) as job:
        assert "is using a GPU" in refusal(job, tmp_path)


def test_an_existing_file_is_kept(tmp_path):
    (tmp_path / "mine.gaps").write_text("mine")
    with job_of("plain", []) as job:
        assert (
            "exists" in gapscope("attach", "-o", tmp_path / "mine.gaps", job.pid, status=2).stderr
        )
    assert (tmp_path / "mine.gaps").read_text() == "mine"


@pytest.fixture
def public_copy():
    """gapscope and the job in a folder that any user can read and write."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        for path in [GAPSCOPE, SHIM, JOB, *fake.FAKE.glob("libcu*.so.*")]:
            shutil.copy(path, name)
        yield Path(name)


def attach_as(user, folder, job, output):
    command = [folder / "gapscope", "attach", "--duration=0.1s", "-o", output, str(job.pid)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **user)


def public_job(folder, dormant, user):
    prefix = [folder / "gapscope", "record", "--dormant", "--"] if dormant else []
    environment = fake.environment("driver-thread")
    environment.update(LD_LIBRARY_PATH=str(folder), GAPSCOPE_CUPTI=str(folder / "libcupti.so.13"))
    return running([*prefix, folder / "long_job", "plain"], env=environment, cwd=folder, **user)


@as_root
@pytest.mark.parametrize("dormant", [True, False])
def test_only_the_jobs_own_user_and_root_may_attach(public_copy, dormant):
    stranger = {**NOBODY, "user": 65533}
    with public_job(public_copy, dormant, NOBODY) as job:
        refused = attach_as(stranger, public_copy, job, public_copy / "stranger.gaps")
        assert (refused.returncode, ask(job)[1]) == (2, False)
        assert "only that user and root may attach" in refused.stderr
        assert not (public_copy / "stranger.gaps").exists()
        for user, name in (NOBODY, "own.gaps"), ({}, "root.gaps"):
            assert attach_as(user, public_copy, job, public_copy / name).returncode == 0
            assert report(public_copy / name)["counts"]["kernels"] > 0
            assert (public_copy / name).stat().st_uid == user.get("user", 0)


@as_root
def test_the_trace_is_written_with_the_askers_rights(public_copy):
    (public_copy / "roots").mkdir(0o700)
    with public_job(public_copy, True, NOBODY) as job:
        refused = attach_as(NOBODY, public_copy, job, public_copy / "roots" / "a.gaps")
        assert refused.returncode == 2 and "Permission denied" in refused.stderr
        assert attach_as({}, public_copy, job, public_copy / "roots" / "a.gaps").returncode == 0


def test_a_real_recording_of_a_stuck_job():
    (standstill,) = report(FIXTURES / "h100_stuck.gaps")["standstills"]
    (waiter,) = (thread for thread in standstill["threads"] if thread["call"])
    assert (standstill["gpu"], waiter["call"]) == ("busy", "cudaStreamSynchronize")
    assert "long_job.cu:" in waiter["where"]
