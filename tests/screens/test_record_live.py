"""`gapscope record --live` in a real terminal."""

import os
import select
import shlex
import signal

import pytest
from fake import environment, program
from harness import gapscope, report


def start(terminal, *wrapper):
    added = environment().items() - os.environ.items()
    before = shlex.join(["env", *(f"{name}={value}" for name, value in added)])
    command = [*wrapper, program("steady"), "stop"]
    terminal.open("record", "--live", "-o", "run.gaps", *command, before=before)


def test_the_timeline_follows_the_program_to_its_end(terminal, tmp_path):
    try:
        start(terminal)
        terminal.expect("(steady.c:")
    finally:
        (tmp_path / "stop").touch()
    terminal.expect("exited")
    assert report(tmp_path / "run.gaps")["complete"]  # or the viewer would say "incomplete"
    terminal.type("q")
    terminal.expect_shell(0)
    assert (tmp_path / "run.gaps.log").read_text() == "ready\n0 interrupts\n"
    assert report(tmp_path / "run.gaps")["complete"]


def test_quitting_can_stop_the_program(terminal, tmp_path):
    try:
        start(terminal)
        terminal.after("q", "top the program")
        terminal.type("y")
        terminal.expect_shell(143)
    finally:
        (tmp_path / "stop").touch()
    assert report(tmp_path / "run.gaps")["counts"]["kernels"] >= 20


WRAPPER = ["bash", "-c", '"$@"; true', "wrapper"]


def test_ctrl_c_after_quitting_reaches_a_wrapped_program(terminal, tmp_path):
    (tmp_path / "run.gaps.log").write_text("an earlier run")
    try:
        start(terminal, *WRAPPER)
        terminal.after("q", "top the program")
        terminal.after("n", "waiting for the end")
        terminal.press("C-c")
        terminal.expect_shell(0)
    finally:
        (tmp_path / "stop").touch()
    assert (tmp_path / "run.gaps.1.log").read_text() == "ready\n1 interrupts\n"
    assert (tmp_path / "run.gaps.log").read_text() == "an earlier run"


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_to_the_viewer_ends_a_wrapped_program(terminal, tmp_path, number):
    try:
        start(terminal, *WRAPPER)
        steady = os.pidfd_open(report(tmp_path / "run.gaps")["processes"][0]["pid"])
        os.kill(terminal.child(), number)
        terminal.expect_shell(128 + number)
        assert select.select([steady], [], [], 60)[0] == [steady]
        os.close(steady)
    finally:
        (tmp_path / "stop").touch()


def test_without_a_terminal_nothing_is_run(tmp_path):
    arguments = ["record", "--live", "touch", "ran"]
    assert "terminal" in gapscope(*arguments, status=2, cwd=tmp_path, env=environment()).stderr
    assert list(tmp_path.iterdir()) == []
