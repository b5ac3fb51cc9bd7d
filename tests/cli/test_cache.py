import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, SANITIZED, gapscope


def tile(path, events):
    command = [BUILD / "tests/bench/tile_trace", ROOT / "examples/demo.gaps", path, str(events)]
    subprocess.run(command, check=True)
    return path


@pytest.fixture
def trace(tmp_path):
    return tile(tmp_path / "large.gaps", 25000)


def entries():
    return sorted(Path(os.environ["XDG_CACHE_HOME"]).glob("gapscope/*"))


def inodes():
    """Holds the manifests open, so that a rebuilt one cannot get the same number."""
    handles = [os.open(entry / "manifest", os.O_RDONLY) for entry in entries()]
    return [os.fstat(handle).st_ino for handle in handles]


def diagnosis(trace, *options):
    return gapscope("report", "--json", *options, trace).stdout


def test_the_second_opening_uses_the_index_and_says_the_same(trace):
    cold, stored = diagnosis(trace), inodes()
    assert len(stored) == 1
    assert diagnosis(trace) == cold
    assert inodes() == stored


def test_a_window_is_the_same_from_the_index(trace):
    window = ["--from=1s", "--to=3s"]
    assert diagnosis(trace, *window) == diagnosis(trace, *window) != diagnosis(trace)


def test_a_changed_trace_is_read_again(trace):
    before, times = diagnosis(trace), trace.stat()
    tile(trace, 30000)
    os.utime(trace, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert diagnosis(trace) != before


def flip_a_byte(path):
    times, data = path.stat(), bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


@pytest.mark.parametrize("part", ["manifest", "1"])
@pytest.mark.parametrize("damage", [flip_a_byte, Path.unlink, lambda path: os.truncate(path, 9)])
def test_a_damaged_index_is_rebuilt(trace, part, damage):
    cold, stored = diagnosis(trace), inodes()
    damage(entries()[0] / part)
    assert diagnosis(trace) == cold
    assert len(inodes()) == 1 and inodes() != stored


def test_an_index_that_was_touched_but_is_sound_is_kept(trace):
    cold, stored = diagnosis(trace), inodes()
    (entries()[0] / "1").touch()
    assert diagnosis(trace) == cold and inodes() == stored


@pytest.mark.skipif(SANITIZED, reason="millions of events are too slow under sanitizers")
def test_a_large_index_that_is_damaged_is_rebuilt(tmp_path):
    trace = tile(tmp_path / "huge.gaps", 3500000)
    cold, stored = diagnosis(trace), inodes()
    [entry] = entries()
    assert sum(part.stat().st_size for part in entry.iterdir()) > 128 << 20
    flip_a_byte(entry / "1")
    assert diagnosis(trace) == cold and inodes() != stored


def test_a_large_file_of_few_events_is_cached(tmp_path):
    kernel = {"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": 1, "dur": 1}
    for padding, cached in (0, 0), (1 << 20, 1):
        trace = tmp_path / "padded.json"
        trace.write_text(json.dumps({"traceEvents": [kernel], "notes": "x" * padding}))
        assert diagnosis(trace) == diagnosis(trace)
        assert len(entries()) == cached


def test_an_unwritable_cache_is_done_without(trace, monkeypatch):
    cold = diagnosis(trace)
    monkeypatch.setenv("XDG_CACHE_HOME", str(trace))
    result = gapscope("report", "--json", trace)
    assert (result.stdout, result.stderr) == (cold, "")


def test_the_cache_keeps_what_was_used_last_within_its_limit(trace, monkeypatch):
    diagnosis(trace)
    [first] = entries()
    size = sum(part.stat().st_size for part in first.iterdir())
    monkeypatch.setenv("GAPSCOPE_CACHE_LIMIT", f"{size * 3 // 2}B")
    diagnosis(shutil.copy(trace, trace.with_name("other.gaps")))
    assert len(entries()) == 1 and entries() != [first]


def test_a_limit_of_zero_turns_the_cache_off(trace, monkeypatch):
    monkeypatch.setenv("GAPSCOPE_CACHE_LIMIT", "0")
    diagnosis(trace)
    assert entries() == []


def test_a_limit_that_is_no_size_is_named(trace, monkeypatch):
    monkeypatch.setenv("GAPSCOPE_CACHE_LIMIT", "lots")
    assert "GAPSCOPE_CACHE_LIMIT is 'lots'" in gapscope("report", trace, status=2).stderr
