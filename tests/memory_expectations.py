"""What the recordings of stream_races and access_patterns show, on a GPU and as fixtures."""

import re

import pytest
from harness import ROOT
from jobs import line_of

PROGRAMS = ROOT / "tests/gpu/programs"
# Load, store and shared efficiency. A sector holds eight floats, and a warp has 32 threads.
EFFICIENCIES = {
    "contiguous": (1, 1, None),
    "strided": (1 / 8, 1, None),
    "misaligned": (4 / 5, 1, None),
    "scattered": (1 / 8, 1, None),
    "transposed": (1, 1 / 8, None),
    "conflicting": (1, 1, 2 / 33),
}


def place(where):
    return re.search(r"\w+\.(cu|py):\d+", where)[0]


def stream_races(result):
    return [finding for finding in result["findings"] if finding["kind"] == "stream-race"]


def assert_exactly_the_planted_races(result, source):
    source = PROGRAMS / source
    names = re.findall(r"line: ([a-z_]+) first", source.read_text())
    planted = {(line_of(source, f"{n} first"), line_of(source, f"{n} second")) for n in names}
    found = stream_races(result)
    sides = [(each["stream_race"]["earlier"], each["stream_race"]["later"]) for each in found]
    assert {(place(first["where"]), place(second["where"])) for first, second in sides} == planted
    for first, second in sides:
        assert (first["stream"], first["branch"]) != (second["stream"], second["branch"])
    assert {finding["severity"] for finding in found} == {"error"}


def assert_known_efficiencies(result):
    memory = {kernel["short_name"]: kernel["memory"] for kernel in result["kernels"]}
    for name, expected in EFFICIENCIES.items():
        measured = [memory[name][f"{kind}_efficiency"] for kind in ("load", "store", "shared")]
        assert measured == pytest.approx(expected, abs=0.01), name
    source = PROGRAMS / "access_patterns.cu"
    for name in ("strided", "scattered", "transposed", "conflicting"):
        assert memory[name]["worst_where"] == line_of(source, name)
    assert memory["contiguous"]["worst_where"] is None
    found = [finding for finding in result["findings"] if finding["kind"] == "uncoalesced"]
    wasteful = {line_of(source, name) for name in ("strided", "scattered", "transposed")}
    assert {place(finding["where"]) for finding in found} == wasteful
