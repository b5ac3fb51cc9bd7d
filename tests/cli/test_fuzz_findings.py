"""The fuzzers' seeds and findings, taken every way with the fuzzers' checks."""

import json
import subprocess

import made_gaps as made
import pytest
from fuzz import seeds
from harness import BUILD, ROOT
from made_gaps import event, record, signed

FAR = 2**62 - 10**18 - 10  # nearly the latest time that a made process can have
EARLY = -(2**60) - 10**18 + 10


def replay(*paths):
    assert paths
    command = [BUILD / "tests/fuzz/replay", *paths]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert result.returncode == 0, result.stderr


def test_the_seeds(tmp_path):
    seeds.write(tmp_path)
    replay(*tmp_path.glob("*/*"))


def calls(*rows):
    """A PyTorch trace of calls: name, start, duration, correlation id, the awaited record's."""
    common = {"ph": "X", "cat": "cuda_runtime", "pid": 1, "tid": 1}
    keys = "correlation", "wait_on_cuda_event_record_corr_id"
    events = [
        {**common, "name": name, "ts": at, "dur": length, "args": dict(zip(keys, ids, strict=True))}
        for name, at, length, *ids in rows
    ]
    return json.dumps(events).encode()


FINDINGS = {
    "a pid in the range of words": json.dumps(
        [{"ph": "X", "cat": "kernel", "ts": 1, "dur": 1, "args": {"process": 10**9 - 2**63}}]
    ).encode(),
    "a wait for a record inside it": calls(
        ("cudaStreamWaitEvent", 1, 9, 1, 2), ("cudaEventRecord", 2, 1, 2, 0)
    ),
    "a wait for a later record": calls(
        ("cudaStreamWaitEvent", 1, 1, 1, 2), ("cudaEventRecord", 5, 1, 2, 1)
    ),
    "a loss that ends before it starts": made.run(made.WORK, [record(22, 2**63 - 1, at=10**6)]),
    "a loss long before the first event": made.run(made.WORK, [record(22, 1, at=EARLY)]),
    "a lost launch, and then one whose kernel ran before both": made.run(
        [
            made.call("cudaLaunchKernel"),
            made.kernel(),
            event(1, 20_000, 1_000, correlation=2),
            event(0, 10**9, 1_000, correlation=1),
            event(0, 2 * 10**9, 1_000, correlation=2),
            record(22, 1, 1, at=10_000),
        ],
        lasting=made.SYSTEM,
    ),
    "forgotten events at zero": (ROOT / "tests/fuzz/times_at_the_limit.bin").read_bytes(),
    "a submit time long before": made.run([made.kernel(), event(0, FAR, 1, signed(2**63 - 1), 0)]),
}


@pytest.mark.parametrize("name", FINDINGS)
def test_finding(name, tmp_path):
    (tmp_path / "input").write_bytes(FINDINGS[name])
    replay(tmp_path / "input")
