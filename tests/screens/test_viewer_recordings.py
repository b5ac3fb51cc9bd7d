"""What only a recording has, through the real shim and the fake driver: live, stacks, races."""

import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import made_gaps
import pytest
from fake import environment, record
from harness import BUILD, FIXTURES, GAPSCOPE, ROOT
from tmux import ruler

STEPPER = BUILD / "tests" / "screens" / "stepper"
SOURCE = ROOT / "tests" / "screens" / "stepper.c"


def line_of(text):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def recorded(folder, steps, *flags):
    (folder / "steps").write_text(steps)
    recording = record(folder, [STEPPER, folder / "steps"], *flags)
    assert recording.returncode == 3, recording.stderr
    return recording.trace


@pytest.fixture
def orders(tmp_path):
    """Each byte written to it makes the program take a step; closing it ends the program."""
    os.mkfifo(tmp_path / "orders")
    with open(os.open(tmp_path / "orders", os.O_RDWR), "wb", buffering=0) as pipe:
        yield pipe


def start_live(terminal):
    fake = {name: value for name, value in environment().items() if os.environ.get(name) != value}
    before = shlex.join(["env", *(f"{name}={value}" for name, value in fake.items())])
    arguments = ["record", "--live", "-o", "run.gaps", "--", STEPPER, "orders"]
    terminal.open(*arguments, before=before, until="LIVE")


def kernels(count):
    return re.compile(rf"forward +[\d.]+ m?s +100% +{count} ")


def test_live_grows_pauses_and_keeps_the_log(terminal, orders, tmp_path):
    start_live(terminal)
    orders.write(b"ss")
    terminal.expect("strm", "forward")
    terminal.after("4", kernels(2))
    held = ruler(terminal.after("P", "PAUSED"))
    orders.write(b"sss")
    assert ruler(terminal.expect(kernels(5))) == held
    assert ruler(terminal.after("P", "LIVE")) != held
    terminal.after("L", "\n step 5 done\n")
    orders.close()
    terminal.expect("exited 3")
    terminal.type("q")
    terminal.expect_shell(3)
    assert "step 5 done" in (tmp_path / "run.gaps.log").read_text()


def test_a_long_run_shows_its_newest_events_and_reads_the_past_on_request(terminal, orders):
    start_live(terminal)
    orders.write(b"sms")
    terminal.expect(re.compile(r"LIVE, <?\d+ s old"), "F loads all of it")
    terminal.after("4", re.compile(r"forward .* 2 "))
    terminal.after("F", "PAUSED", re.compile(r"forward .* 3 "), re.compile(r"tiny .* 250,000 "))
    terminal.after("P", "LIVE", re.compile(r"forward .* 2 "))
    orders.close()
    terminal.expect("exited 3", re.compile(r"tiny .* 250,000 "))


def test_quitting_asks_whether_to_stop_the_program(terminal, orders):
    start_live(terminal)
    orders.write(b"s")
    terminal.expect("forward")
    terminal.after("q", "Stop the program?")
    terminal.after("\x1b", "q quit")
    terminal.type("qy")
    terminal.expect_shell(128 + signal.SIGTERM)


def test_quitting_can_let_the_program_finish(terminal, orders):
    start_live(terminal)
    terminal.after("qn", "waiting for the end of the run")
    orders.close()
    terminal.expect_shell(3)


def test_follow_waits_for_a_file_and_tails_it(terminal, orders, tmp_path):
    terminal.open("view", "--follow", "run.gaps", until="Waiting for events in run.gaps")
    command = [GAPSCOPE, "record", "-o", "run.gaps", "--", STEPPER, "orders"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment()):
        try:
            orders.write(b"s")
            terminal.expect("forward")
            terminal.after("l", "PAUSED", "forward   kernel 20.0 ms")
            orders.write(b"ss")
            terminal.after("4", kernels(3))
            terminal.after("1", "forward   kernel 20.0 ms")
        finally:
            orders.close()
    terminal.expect("ENDED with status 3")
    terminal.quit()


@pytest.mark.parametrize("with_record", [False, True])
def test_follow_says_that_a_job_was_killed(terminal, orders, tmp_path, with_record):
    terminal.open("view", "--follow", "run.gaps", until="Waiting for events in run.gaps")
    command = [GAPSCOPE, "record", "-o", "run.gaps", "--", STEPPER, "orders"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment()) as launcher:
        try:
            orders.write(b"s")
            terminal.expect("LIVE", "forward")
        finally:
            children = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text()
            if with_record:
                launcher.kill()
            for child in children.split():
                os.kill(int(child), signal.SIGKILL)
    os.utime(tmp_path / "run.gaps", (0, 0))  # an old file is given up on sooner
    ending = "CUT OFF" if with_record else "KILLED by signal 9"
    terminal.expect(ending, "did not end cleanly", "incomplete", absent=["LIVE"])
    terminal.quit()


def test_follow_reads_more_files_than_it_can_have_open(terminal, tmp_path):
    recording = recorded(tmp_path, "s").read_bytes()
    (tmp_path / "job").mkdir()
    for rank in range(1100):
        (tmp_path / "job" / f"{rank}.gaps").write_bytes(recording)
    terminal.open("view", "--follow", "job", before="ulimit -n 64;", until="ENDED")
    terminal.after("4", kernels("1,100"))
    terminal.quit()


def test_slow_steps_lead_to_their_cause(terminal):
    terminal.open(FIXTURES / "loops" / "checkpoints.gaps", size=(80, 24), until="A step takes")
    terminal.expect("step time", "^ goes to them")
    terminal.after("^", re.compile(r"Step \d+ takes .* against the usual"), "a gap of")
    terminal.after("%lj", "time▾", re.compile(r"▸ +\d+ .*a gap of"))


def test_source_lines_and_the_editor(terminal, tmp_path):
    trace = recorded(tmp_path, "sss")
    editor = tmp_path / "editor"
    editor.write_text('#!/bin/sh\necho "editing $1 ${2##*/}"\nread -r line\n')
    editor.chmod(0o755)
    line = line_of("the stall")
    terminal.open(trace, size=(120, 40), before="EDITOR=./editor")
    terminal.after("/cudaDeviceSync\r", f"train_step (stepper.c:{line})", "/* the stall */")
    terminal.after("0", "call stack", re.compile(r"▸ +\d+ +train_step"), "/* the stall */")
    terminal.after("j", re.compile(r"▸ +\d+ +train_step\(host, device"))
    terminal.after("1e", f"editing +{line} stepper.c")
    terminal.after("\r", "cudaDeviceSynchronize   call")
    terminal.quit()


def test_hot_functions_of_a_gap(terminal, tmp_path):
    terminal.open(recorded(tmp_path, "ssss", "--sample"), size=(120, 40))
    terminal.after("nH", "Samples of thread", re.compile(r"% +(parse_input|fake_now) "))


def test_an_observed_race_is_marked(terminal, tmp_path):
    terminal.open(recorded(tmp_path, "srs", "--check-sync"), size=(120, 40))
    terminal.expect("1 error", re.compile(r"races +!"))
    terminal.after("!", "Missing sync 1 of 1", f"stepper.c:{line_of('/* too early')}", "Fix: ")
    terminal.after("c", "DtoH 64 KiB   copy")
    terminal.after("2\r", "Missing sync 1 of 1")


def test_both_sides_of_a_stream_race_are_marked_and_linked(terminal):
    terminal.open(FIXTURES / "h200_streams_c.gaps", size=(120, 40))
    terminal.expect(re.compile(r"gaps +times distorted by the check +17 errors"))
    terminal.after("!", "Missing sync 1 of 17", "written by", "read by", "cudaStreamWaitEvent")
    terminal.after("c", "It races with add")
    terminal.after("!", "It races with fill", "!add")
    terminal.after("!", "It races with add", "!fill")


def test_a_stuck_job_opens_on_its_threads(terminal):
    terminal.open(FIXTURES / "h100_stuck.gaps")
    terminal.expect("It is stuck, or", "in cudaStreamSynchronize: shake_hands")


def test_a_watched_run_opens_on_its_news_and_goes_to_its_slow_step(terminal, tmp_path):
    (tmp_path / "watched.gaps").write_bytes(made_gaps.watched())
    terminal.open(tmp_path / "watched.gaps", size=(100, 40))
    terminal.expect("they slowed down from 10.0 ms to 20.0 ms", "Step 150, at ")
    terminal.after("^", "Step 150 took 90.0 ms: inlined (a.cu:3)")


def test_the_kernel_panel_has_what_inspect_measured(terminal):
    terminal.open(FIXTURES / "h200_access_patterns.gaps", size=(120, 40))
    terminal.after("4", "loads", re.compile(r"scattered .* 12% +100%"), "ncu --set full")


def test_counter_and_memory_lanes(terminal, tmp_path):
    terminal.open(recorded(tmp_path, "ss", "--counters"), size=(160, 50))
    terminal.expect(re.compile(r"SM active +100% .*[▁-█]"), re.compile(r"memory +64 KiB .*[▁-█]"))
    terminal.after("lj", "Counters describe the whole device")
    terminal.after("4", "tensor", re.compile(r"forward .*\d+% +\d+% .*B/s"))


def test_live_says_when_the_program_recorded_nothing(terminal):
    environment()  # skips where there is no recorder
    terminal.open("record", "--live", "--", "sh", "-c", "echo oops; exit 3", until="exited 3")
    terminal.expect("The program ended, and nothing was recorded.", "oops")
