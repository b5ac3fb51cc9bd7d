"""Where the tests find things, and how they run gapscope."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GAPSCOPE_BUILD", ROOT / "build"))
GAPSCOPE = BUILD / "gapscope"
SHIM = BUILD / "libgapscope.so"
FIXTURES = ROOT / "tests" / "fixtures"
PUBLIC_TRACES = ROOT.parent / "shared" / "traces"
SANITIZED = bool(os.environ.get("GAPSCOPE_SANITIZE"))


def gapscope(*arguments, status=0, **options):
    """Runs gapscope, checks its exit code (unless `status` is None) and returns the result."""
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 300, **options}
    result = subprocess.run([GAPSCOPE, *map(str, arguments)], check=False, **options)
    assert status is None or result.returncode == status, result.stderr
    return result


def report(*arguments, **options):
    return json.loads(gapscope("report", "--json", *arguments, **options).stdout)


def public_trace(name):
    """A real trace from another tool. They are kept beside the checkout, not in it."""
    if not PUBLIC_TRACES.is_dir():
        pytest.skip("the public traces are not in ../shared/traces")
    return PUBLIC_TRACES / name
