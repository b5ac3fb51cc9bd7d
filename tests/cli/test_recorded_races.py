"""Recordings of the racy programs and their twins, made with --check-sync on an H200."""

import re

import pytest
from harness import FIXTURES, gapscope, report
from sync_expectations import assert_wording_in_c, errors


def by_function(trace, *options):
    return {race["where"].split()[0]: race for race in errors(FIXTURES / trace, *options)}


def test_pytorch_races_name_both_lines():
    lines = {
        function: [int(n) for n in re.findall(r"\.py:(\d+)", race["where"] + race["evidence"])]
        for function, race in by_function("h200_races_pytorch.gaps").items()
    }
    # The access, the copy, and a wait that missed it.
    assert lines == {
        "early_sum": [26, 23],
        "early_parallel_sum": [34, 31],
        "early_item": [42, 39],
        "early_refill": [52, 53],
        "wrong_stream": [65, 61, 64],
        "event_before_copy": [77, 73, 76],
        "two_threads_writer": [83, 87],
    }


def test_the_stack_is_the_racing_access():
    finding = by_function("h200_races_pytorch.gaps")["early_refill"]
    assert next(frame["line"] for frame in finding["stack"] if frame["user"]) == 52
    assert finding["race"] == {
        "access": "write",
        "copy_where": "early_refill (sync_races.py:53)",
        "buffer": "0x7fc7f5a00000",
        "bytes": 4 << 20,
        "offset": 0,
    }


def test_advice_is_in_the_programs_language():
    races = by_function("h200_races_pytorch.gaps")
    assert "synchronize() on the event recorded at" in races["early_refill"]["advice"]
    races = by_function("h200_races_c.gaps")
    assert len(races) == 17
    assert_wording_in_c(races)


def test_a_window_keeps_the_races_in_it():
    window = ["--from", "440ms", "--to", "450ms"]
    assert list(by_function("h200_races_pytorch.gaps", *window)) == ["early_refill"]


@pytest.mark.parametrize("language", ["c", "pytorch"])
def test_the_gate_trips_on_races_only(language):
    fixed = FIXTURES / f"h200_races_{language}_fixed.gaps"
    gapscope("report", "--fail-on", "error", FIXTURES / f"h200_races_{language}.gaps", status=1)
    gapscope("report", "--fail-on", "missing-sync", fixed)
    assert report(fixed)["warnings"] == []
