"""`gapscope record --live` in a real terminal."""

import os
import shlex

from fake import environment, program
from harness import gapscope, report


def start(terminal):
    added = environment().items() - os.environ.items()
    before = shlex.join(["env", *(f"{name}={value}" for name, value in added)])
    terminal.open("record", "--live", "-o", "run.gaps", program("steady"), "stop", before=before)


def test_the_timeline_follows_the_program_to_its_end(terminal, tmp_path):
    try:
        start(terminal)
        terminal.expect("(steady.c:")
    finally:
        (tmp_path / "stop").touch()
    terminal.expect("exited")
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


def test_without_a_terminal_nothing_is_run(tmp_path):
    arguments = ["record", "--live", "touch", "ran"]
    assert "terminal" in gapscope(*arguments, status=2, cwd=tmp_path, env=environment()).stderr
    assert list(tmp_path.iterdir()) == []
