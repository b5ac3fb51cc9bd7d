"""Times the viewer's first frame from an index, in the page cache and as after a reboot."""

import os
import pty
import select
import statistics
import subprocess
import sys
import termios
import time
from pathlib import Path

TARGET_S = 0.3


def first_frame(gapscope: Path, trace: Path, cache: Path) -> float:
    """Seconds until the viewer has drawn a stream's lane."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 120))
    settings = {"XDG_CACHE_HOME": str(cache), "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
    began = time.monotonic()
    child = subprocess.Popen(
        [gapscope, trace], stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | settings
    )
    screen = b""
    while b"strm" not in screen:
        if not select.select([ours], [], [], 120)[0]:
            sys.exit(f"the viewer drew no frame: {screen!r}")
        screen += os.read(ours, 1 << 16)
    elapsed = time.monotonic() - began
    child.kill()
    child.wait()
    os.close(ours)
    os.close(theirs)
    return elapsed


def as_if_rebooted(cache: Path) -> int:
    """Has the index checksummed and read from disk on its next opening. Returns its size."""
    parts = list(cache.glob("gapscope/index-*/*"))
    for part in parts:
        part.touch()
        with part.open("rb") as file:
            os.fsync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return sum(part.stat().st_size for part in parts)


def measure_first_frame(gapscope: Path, trace: Path, cache: Path) -> bool:
    """`cache` holds the trace's index and no other. The target is for one in the page cache."""
    frames = sorted(first_frame(gapscope, trace, cache) for _ in range(5))
    met = statistics.median(frames) < TARGET_S
    size = as_if_rebooted(cache)
    print(
        f"  first frame from the index: {frames[0] * 1e3:.0f} to {frames[-1] * 1e3:.0f} ms,"
        f" under {TARGET_S * 1e3:.0f}: {'met' if met else 'MISSED'};"
        f" with its {size / 1e6:.0f} MB read from disk, {first_frame(gapscope, trace, cache):.2f} s"
    )
    return met
