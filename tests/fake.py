"""Recording programs that run on the stand-in driver and CUPTI of tests/fake."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import BUILD, SHIM, gapscope

FAKE = BUILD / "tests" / "fake"


@dataclass
class Recording:
    trace: Path
    stdout: str
    stderr: str
    returncode: int


def program(name):
    return FAKE / name


def environment(faults="", **variables):
    """An environment in which the driver and CUPTI are the fakes. fake_cuda.h lists the faults."""
    if not SHIM.exists():
        pytest.skip("built without CUDA's headers")
    return {
        **os.environ,
        "LD_LIBRARY_PATH": str(FAKE),
        "GAPSCOPE_CUPTI": str(FAKE / "libcupti.so.13"),
        "FAKE_CUDA_FAULTS": faults,
        # A sanitized program may have the shim preloaded ahead of its runtime.
        "ASAN_OPTIONS": "verify_asan_link_order=0:" + os.environ.get("ASAN_OPTIONS", ""),
        **variables,
    }


def record(folder, command, *flags, faults="", env=None, **options):
    """Runs `gapscope record FLAGS -- COMMAND`; `env` adds variables."""
    trace = folder / "recording.gaps"
    trace.unlink(missing_ok=True)
    arguments = ["record", "-o", trace, *flags, "--", *command]
    result = gapscope(*arguments, status=None, env=environment(faults, **env or {}), **options)
    return Recording(trace, result.stdout, result.stderr, result.returncode)
