"""Python's frames, for each interpreter on PATH, under pyenv, or in GAPSCOPE_TEST_PYTHONS."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from fake import record
from harness import BUILD, SHIM
from stack_dump import dump

SCRIPT = Path(__file__).parent / "python_sites.py"
RUNTIME = BUILD / "tests" / "fake" / "libcudart.so.13"

pytestmark = pytest.mark.skipif(not SHIM.exists(), reason="built without CUDA's headers")


def interpreters():
    listed = filter(None, os.environ.get("GAPSCOPE_TEST_PYTHONS", "").split(":"))
    candidates = [
        *Path("/usr/bin").glob("python3.*"),
        *Path.home().glob(".pyenv/versions/3.*/bin/python3"),
        *map(Path, listed),
        Path(sys.executable),
    ]
    paths = {path.resolve() for path in candidates}
    found = ((re.fullmatch(r"python3\.(\d+)t?", path.name), path) for path in paths)
    return sorted((int(match[1]), path) for match, path in found if match)


KNOWN = [pytest.param(path, id=path.name) for minor, path in interpreters() if minor >= 10]
UNKNOWN = [path for minor, path in interpreters() if 7 <= minor < 10]


def run_scene(tmp_path, python, scene, *options):
    if subprocess.run([python, "-c", "import ctypes"], check=False).returncode:
        pytest.skip("this Python has no ctypes")
    run = record(tmp_path, [python, SCRIPT, RUNTIME, scene], *options)
    assert run.returncode == 0, run.stderr
    return run, dump(run.trace)


@pytest.mark.parametrize("python", KNOWN)
def test_stacks_are_those_that_python_reports(tmp_path, python):
    run, result = run_scene(tmp_path, python, "varied", "--stacks=all")
    expected = json.loads(run.stdout)
    stacks = [[list(f[:3]) for f in call.frames if f.kind == "python"] for call in result.calls]
    assert len(expected) > 100 and stacks == expected
    assert [call.where for call in result.calls] == [
        f"{function} ({Path(file).name}:{line})" for (function, file, line), *_ in expected
    ]
    assert result.warnings == []


@pytest.mark.parametrize("python", KNOWN)
def test_samples_name_python_functions(tmp_path, python):
    _, result = run_scene(tmp_path, python, "pauses", "--sample")
    _, computed, slept = result.calls
    assert computed.hot[0].function == "tokenize" and computed.hot[0].blocked_ns < 15e6
    assert slept.hot[0].function == "next_batch" and slept.hot[0].blocked_ns > 50e6


@pytest.mark.parametrize("python", KNOWN)
def test_exit_while_other_threads_are_in_calls(tmp_path, python):
    _, result = run_scene(tmp_path, python, "daemons", "--stacks=all", "--sample")
    assert "call_for_ever" in result.calls[0].where


def test_an_unknown_interpreter_gets_native_frames_and_a_note(tmp_path):
    if not UNKNOWN:
        pytest.skip("no Python older than 3.10 is installed")
    _, result = run_scene(tmp_path, UNKNOWN[-1], "pauses")
    (note,) = result.warnings
    assert "native frames only" in note
    assert {frame.kind for frame in result.calls[0].frames} == {"native"}
