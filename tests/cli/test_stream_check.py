"""`record --check-sync=device`, on the stand-in driver and Sanitizer API."""

import shutil
import sys

import pytest
from fake import FAKE, program, record
from harness import ROOT, report
from jobs import line_of
from memory_expectations import stream_races

SANITIZER = FAKE / "libsanitizer-fake.so"
SCENES = program("stream_scenes")
pytestmark = pytest.mark.skipif(not SANITIZER.exists(), reason="built without the Sanitizer API")

# The earlier and the later operation, and the bytes that both touch.
RACES = {
    "kernels": ("fill write", "sum read", 4096),
    "upload": ("copy HtoD write", "sum read", 4096),
    "clearing": ("sum read", "memset write", 4096),
    "neighbours": ("fill write", "fill write", 16),
    "default_stream": ("fill write", "copy DtoH read", 4096),
    "host_function": ("fill write", "sum read", 4096),
    "graph": ("graph write", "sum read", 4096),
    "branches": ("memset write", "sum read", 4096),
    "copied_branches": ("memset write", "sum read", 4096),
    "forking": ("fill write", "sum read", 4096),
}
GUESSES = {
    "packed_map": ("nvjet_product write", "sum read", 16),
    "map_in_a_struct": ("cudnn_generated_product write", "sum read", 16),
}


def check(tmp_path, *arguments, faults=""):
    options = {"env": {"GAPSCOPE_SANITIZER": str(SANITIZER)}, "faults": faults}
    run = record(tmp_path, [SCENES, *arguments], "--check-sync=host,device", **options)
    assert run.returncode == 0, run.stderr
    return report(run.trace)


@pytest.mark.parametrize("scene", [*RACES, *GUESSES])
def test_a_race_is_an_error_and_a_guess_is_a_note(tmp_path, scene):
    (finding,) = stream_races(check(tmp_path, scene))
    race = finding["stream_race"]
    sides = [f"{race[side]['name']} {race[side]['access']}" for side in ("earlier", "later")]
    assert (*sides, race["bytes"]) == (RACES | GUESSES)[scene]
    assert finding["severity"] == ("error" if scene in RACES else "note")


@pytest.mark.parametrize("scene", [*RACES, *GUESSES])
def test_its_fixed_twin_has_no_finding(tmp_path, scene):
    result = check(tmp_path, scene, "fixed")
    assert (result["findings"], result["warnings"]) == ([], [])
    assert list(result["sync_check"]["streams"].values())[:3] == (
        [2, 0, 0] if scene in RACES else [1, 1, 0]
    )


@pytest.mark.parametrize("scene", ["branches", "copied_branches"])
def test_a_race_within_a_graph_is_placed_at_the_captured_calls(tmp_path, scene):
    (finding,) = stream_races(check(tmp_path, scene))
    earlier, later = (finding["stream_race"][side] for side in ("earlier", "later"))
    assert line_of(ROOT / "tests/fake/stream_scenes.c", "branches first") in earlier["where"]
    assert later["where"].startswith("launch (")
    assert (earlier["branch"], later["branch"]) == (1, 2)


def test_two_launches_by_one_helper_are_placed_at_its_callers(tmp_path):
    (finding,) = stream_races(check(tmp_path, "neighbours"))
    places = {finding["stream_race"][side]["where"] for side in ("earlier", "later")}
    assert len(places) == 2 and all(place.startswith("neighbours (") for place in places)


def test_threads_that_share_a_stream_are_all_checked(tmp_path):
    result = check(tmp_path, "threads")
    assert (result["findings"], result["counts"]["kernels"]) == ([], 400)
    assert result["sync_check"]["streams"]["checked_operations"] == 400


def test_kernels_that_cannot_be_patched_do_not_count_as_checked(tmp_path):
    result = check(tmp_path, "kernels", faults="patch-refused")
    assert "could not patch" in result["warnings"][0]
    assert result["sync_check"]["streams"]["checked_operations"] == 0


@pytest.mark.parametrize("place", ["cu13/compute-sanitizer", "cu13/lib", "cuda_sanitizer_api/lib"])
def test_the_library_is_found_where_pip_puts_it(tmp_path, place):
    (folder := tmp_path / "packages" / "nvidia" / place).mkdir(parents=True)
    shutil.copy(SANITIZER, folder / "libsanitizer-public.so")
    code = "import ctypes; ctypes.CDLL('libcudart.so.13').fake_launch(b'k', None, 0)"
    packages = {"PYTHONPATH": str(tmp_path / "packages")}
    run = record(tmp_path, [sys.executable, "-c", code], "--check-sync=device", env=packages)
    assert "stream-races" in report(run.trace)["sync_check"]["checked"]
