"""Reads a trace's stacks through tests/stacks/dump_stacks."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from harness import BUILD


class Frame(NamedTuple):
    function: str
    file: str
    line: int
    module: str
    kind: str


class Hot(NamedTuple):
    function: str
    ns: int
    blocked_ns: int
    outermost: str


@dataclass
class Call:
    """The times and hot functions are those of the pause before the call."""

    name: str
    where: str
    computing: int
    blocked: int
    preempted: int
    unknown: int
    frames: list[Frame] = field(default_factory=list)
    hot: list[Hot] = field(default_factory=list)


@dataclass
class Dump:
    calls: list[Call] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def dump(trace: Path) -> Dump:
    program = BUILD / "tests" / "stacks" / "dump_stacks"
    output = subprocess.check_output([program, trace], encoding="utf-8", timeout=120)
    result = Dump()
    for kind, *row in (line.split("\t") for line in output.splitlines()):
        if kind == "warning":
            result.warnings.append(row[0])
        elif kind == "call":
            computing, blocked, preempted, unknown = map(int, row[2:])
            result.calls.append(Call(row[0], row[1], computing, blocked, preempted, unknown))
        elif kind == "frame":
            result.calls[-1].frames.append(Frame(row[0], row[1], int(row[2]), row[3], row[4]))
        else:
            result.calls[-1].hot.append(Hot(row[0], int(row[1]), int(row[2]), row[3]))
    return result


def marked(function: str, source: Path, mark: str) -> str:
    """The label of the line of `source` whose comment says `at: MARK`."""
    lines = source.read_text(encoding="utf-8").splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if f"at: {mark} " in line + " ")
    return f"{function} ({source.name}:{number})"
