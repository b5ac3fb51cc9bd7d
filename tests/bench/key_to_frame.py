#!/usr/bin/env python3
"""Measures the viewer on a pseudo-terminal: from a key to the last byte of its frame, the bytes
that a selection step sends, what it does when idle, and its lag behind a held key on a slow link.
Exits with 1 where a target is missed.
"""

import argparse
import contextlib
import fcntl
import getpass
import os
import select
import shlex
import socket
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from pathlib import Path

# As xterm answers: for its status, and for where the cursor is after the viewer's test of REP.
ANSWERS = {b"\x1b[6n": b"\x1b[2;4R", b"\x1b[5n": b"\x1b[0n"}
ZOOMS = 14  # each 4 times the last
QUIET_S = 0.012  # without output for this long, a frame is over
NO_FRAME_S = 0.25  # a key that has changed nothing by now changes nothing
TOUR = b"lllllllhhhjjjjkkkkddddaaaaccswnN["  # made at every zoom
SLOW_LINK_BYTES_PER_S = 16_000
KEY_REPEAT_S = 1 / 30
TARGET_MS, TARGET_BYTES, TARGET_BYTES_COLUMNS = 16, 2048, 120


class Viewer:
    def __init__(self, command: list[str], columns: int, lines: int) -> None:
        self.fd, far = os.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
        environment = {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command], stdin=far, stdout=far, stderr=far, env=environment
        )
        os.close(far)
        self.columns = columns
        self.recent = b""
        seen = b""
        while b"busy" not in seen:
            seen = seen[-8:] + self.receive(3600)
        while self.receive(0.5):
            pass

    def arrive(self, data: bytes) -> None:
        """What a terminal does with output."""
        self.recent = self.recent[-3:] + data
        for question, answer in ANSWERS.items():
            os.write(self.fd, answer * self.recent.count(question))

    def read(self, wait_s: float) -> bytes:
        return os.read(self.fd, 1 << 20) if select.select([self.fd], [], [], wait_s)[0] else b""

    def receive(self, wait_s: float) -> bytes:
        data = self.read(wait_s)
        self.arrive(data)
        return data

    def press(self, keys: bytes) -> tuple[float, int]:
        """Milliseconds to the frame's last byte, and its size."""
        start = end = time.perf_counter()
        os.write(self.fd, keys)
        size = 0
        while data := self.receive(QUIET_S if size else NO_FRAME_S):
            end = time.perf_counter()
            size += len(data)
        return (end - start) * 1000, size

    def cpu_ms(self) -> float:
        process_clock = ~self.process.pid << 3 | 2  # what clock_getcpuclockid() gives
        return time.clock_gettime(process_clock) * 1000

    def close(self) -> None:
        os.write(self.fd, b"q")
        with contextlib.suppress(OSError):
            while self.receive(5):
                pass
        self.process.wait()
        os.close(self.fd)


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def spread(values: list[float], digits: int) -> str:
    marks = {"median": 0.5, "p99": 0.99, "max": 1.0}
    return ", ".join(f"{name} {percentile(values, at):.{digits}f}" for name, at in marks.items())


def measure_keys(viewer: Viewer) -> tuple[list[float], list[float], list[float]]:
    """Milliseconds and CPU milliseconds for each frame, and bytes for each selection step."""
    times: list[float] = []
    cpu_times: list[float] = []
    steps: list[float] = []
    for zoom in range(ZOOMS):
        viewer.press(b"\x1b")
        viewer.press(b"F" + b"w" * (3 * zoom))
        for key in TOUR:
            cpu_before = viewer.cpu_ms()
            milliseconds, size = viewer.press(bytes([key]))
            if size:
                times.append(milliseconds)
                cpu_times.append(viewer.cpu_ms() - cpu_before)
            if size and key in b"hjkl":
                steps.append(size)
    return times, cpu_times, steps


def measure_edge(viewer: Viewer) -> list[float]:
    """Bytes for the costliest steps: those that start at the screen's edge, and so scroll it."""
    steps: list[float] = []
    for zoom in range(2, ZOOMS - 2):
        viewer.press(b"\x1bF" + b"w" * (3 * zoom))
        for line in range(5, 11):
            viewer.press(b"\x1b[<0;%d;%dM\x1b[<0;%d;%dm" % ((viewer.columns - 1, line) * 2))
            steps += [size for _ in range(3) if (size := viewer.press(b"l")[1])]
    return steps


def report_steps(what: str, steps: list[float]) -> bool:
    over = sum(size >= TARGET_BYTES for size in steps)
    print(f"  {what}, bytes: {spread(steps, 0)}; {over} of {len(steps)} over 2 KB")
    return over == 0


def measure_idle(viewer: Viewer) -> tuple[int, float]:
    while viewer.receive(1):
        pass
    cpu_before = viewer.cpu_ms()
    return len(viewer.receive(3)), viewer.cpu_ms() - cpu_before


def measure_slow_link(viewer: Viewer) -> float:
    """The link takes output at once, as SSH's buffers do, and delivers it slowly."""
    viewer.press(b"F" + b"w" * 12)
    backlog = b""
    keys = 90
    last_key = last_byte = next_key = time.perf_counter()
    while keys or backlog or time.perf_counter() - last_byte < 0.5:
        if keys and time.perf_counter() >= next_key:
            os.write(viewer.fd, b"d")
            keys -= 1
            last_key = time.perf_counter()
            next_key += KEY_REPEAT_S
        time.sleep(0.01)
        backlog += viewer.read(0)
        if backlog:
            share = SLOW_LINK_BYTES_PER_S // 100
            viewer.arrive(backlog[:share])
            backlog = backlog[share:]
            last_byte = time.perf_counter()
    return last_byte - last_key


def measure(viewer: Viewer, *, local: bool) -> bool:
    """Prints the figures, and says whether they meet the targets. Over SSH, CPU time is ssh's."""
    times, cpu_times, steps = measure_keys(viewer)
    print(f"  key to frame, ms ({len(times)} keys; target p99 {TARGET_MS}): {spread(times, 1)}")
    met = percentile(times, 0.99) < TARGET_MS
    if local:
        print(f"  CPU for a frame, ms: {spread(cpu_times, 1)}")
    idle_bytes, idle_ms = measure_idle(viewer)
    print(f"  idle for 3 s: {idle_bytes} bytes" + (f", {idle_ms:.2f} ms of CPU" if local else ""))
    lag = measure_slow_link(viewer)
    print(f"  after panning for 3 s at 16 kB/s, the last frame is {lag:.2f} s late")
    if viewer.columns == TARGET_BYTES_COLUMNS:
        met &= report_steps("selection step", steps)
        met &= report_steps("step from the screen's edge", measure_edge(viewer))
    return met and idle_bytes == 0 and (idle_ms == 0 or not local)


def measure_viewer(command: list[str], *, local: bool = True) -> bool:
    met = True
    for columns, lines in (TARGET_BYTES_COLUMNS, 40), (300, 80):
        print(f" {columns}x{lines}", flush=True)
        viewer = Viewer(command, columns, lines)
        met &= measure(viewer, local=local)
        viewer.close()
    print(" the viewer met its targets" if met else " the viewer MISSED a target", flush=True)
    return met


@contextlib.contextmanager
def loopback_ssh() -> Iterator[list[str]]:
    """Starts a private sshd, and gives the command that logs in to it."""
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        key = f"{folder}/key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        Path(folder, "hosts").write_text(f"[127.0.0.1]:{port} " + Path(f"{key}.pub").read_text())
        settings = [f"ListenAddress=127.0.0.1:{port}", f"AuthorizedKeysFile={key}.pub"]
        settings += ["StrictModes=no", "PidFile=none", "PasswordAuthentication=no"]
        server = subprocess.Popen(
            ["/usr/sbin/sshd", "-De", "-f", os.devnull, "-h", key, *(f"-o{s}" for s in settings)],
            stderr=subprocess.PIPE,
        )
        try:
            assert server.stderr
            if b"listening" not in (line := server.stderr.readline()):
                sys.exit(f"sshd did not start: {line.decode()}")
            login = ["ssh", "-tt", "-F", os.devnull, "-i", key, "-p", str(port)]
            yield [*login, f"-oUserKnownHostsFile={folder}/hosts", f"{getpass.getuser()}@127.0.0.1"]
        finally:
            server.terminate()
            server.wait()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    default = Path(__file__).resolve().parents[2] / "build" / "gapscope"
    parser.add_argument("--gapscope", type=Path, default=default)
    parser.add_argument("--no-rep", action="store_true", help="be a terminal that lacks REP")
    parser.add_argument("--ssh", action="store_true", help="go through an sshd on loopback")
    arguments = parser.parse_args()

    command = [str(arguments.gapscope.resolve()), "view", str(arguments.trace.resolve())]
    if arguments.no_rep:
        ANSWERS[b"\x1b[6n"] = b"\x1b[2;2R"
    with contextlib.ExitStack() as stack:
        if arguments.ssh:
            cache = f"XDG_CACHE_HOME={os.environ.get('XDG_CACHE_HOME', '')}"
            remote = shlex.join(["env", "LC_ALL=C.UTF-8", cache, *command])
            command = [*stack.enter_context(loopback_ssh()), remote]
        return 0 if measure_viewer(command, local=not arguments.ssh) else 1


if __name__ == "__main__":
    sys.exit(main())
