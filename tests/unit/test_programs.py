"""Runs each cmocka program: tests/unit/test_NAME.c."""

import subprocess

import pytest
from harness import BUILD, ROOT, SHIM


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/unit/test_*.c")))
def test_unit(name, tmp_path):
    program = BUILD / "tests" / "unit" / name
    if not program.exists() and not SHIM.exists():
        pytest.skip("built without CUDA's headers")
    result = subprocess.run(
        [program], cwd=tmp_path, capture_output=True, errors="replace", timeout=300, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
