"""Prints each planted fault's predicted saving beside the measured one, as a Markdown table.

usage: accuracy.py GAPSCOPE FOLDER, where FOLDER holds what record.sh wrote.
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Comparison:
    kind: str
    span_ns: int
    predicted_ns: int | None
    measured_ns: int

    @property
    def error(self) -> float:
        assert self.predicted_ns is not None
        return self.predicted_ns / self.measured_ns - 1


def compare(gapscope: Path, fault: Path) -> Comparison:
    before, after = (
        json.loads(subprocess.check_output([gapscope, "report", "--json", trace]))
        for trace in (fault, fault.with_suffix(".fixed.gaps"))
    )
    finding = before["findings"][0]
    span_ns, fixed_ns = (report["devices"][0]["span_ns"] for report in (before, after))
    return Comparison(finding["kind"], span_ns, finding["saving_ns"], span_ns - fixed_ns)


def table(gapscope: Path, folder: Path) -> str:
    rows = [
        "| Program | Finding | Span | Predicted | Measured | Error |",
        "|---|---|--:|--:|--:|--:|",
    ]
    for twin in sorted(folder.glob("*.fixed.gaps")):
        name = twin.name.removesuffix(".fixed.gaps")
        found = compare(gapscope, folder / f"{name}.gaps")
        if found.predicted_ns is not None:
            times = (found.span_ns, found.predicted_ns, found.measured_ns)
            cells = " | ".join(f"{time / 1e6:.1f} ms" for time in times)
            rows.append(f"| `{name}` | `{found.kind}` | {cells} | {found.error:+.1%} |")
    return "\n".join(rows)


if __name__ == "__main__":
    print(table(Path(sys.argv[1]), Path(sys.argv[2])))
