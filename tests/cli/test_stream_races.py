"""`--check-sync=device`, in real recordings of tests/gpu/programs/stream_races.{cu,py}."""

import made_gaps as made
import pytest
from fake import program, record
from harness import FIXTURES, gapscope, report
from jobs import line_of
from memory_expectations import PROGRAMS, assert_exactly_the_planted_races, place, stream_races

SOURCES = {"c": "stream_races.cu", "pytorch": "stream_races.py"}


def fixture(name):
    return FIXTURES / f"h200_streams_{name}.gaps"


def finding_of(name, case):
    line = line_of(PROGRAMS / SOURCES[name], f"{case} second")
    return next(each for each in stream_races(report(fixture(name))) if line in each["where"])


@pytest.mark.parametrize("name", SOURCES)
def test_each_race_is_an_error_at_its_lines(name):
    assert_exactly_the_planted_races(report(fixture(name)), SOURCES[name])
    gapscope("report", "--fail-on=stream-race", fixture(name), status=1)


@pytest.mark.parametrize("name", SOURCES)
def test_a_fixed_twin_has_no_finding_and_says_what_was_not_checked(name):
    result = report(fixture(f"{name}_fixed"))
    assert result["findings"] == []
    assert result["sync_check"]["checked"] == ["pinned-copies", "stream-races"]
    text = " ".join(gapscope("report", fixture(f"{name}_fixed")).stdout.split())
    assert text.startswith("The check found no error.")
    assert "Not checked: textures" in text


def test_a_race_has_its_bytes_and_its_accesses():
    race = finding_of("c", "one_element")["stream_race"]
    assert (race["bytes"], race["earlier"]["access"], race["later"]["access"]) == (
        4,
        "write",
        "write",
    )
    race = finding_of("c", "atomic_and_plain")["stream_race"]
    assert (race["bytes"], race["earlier"]["access"], race["later"]["name"]) == (
        1024,
        "atomic",
        "add",
    )


def test_the_advice_is_the_narrowest_wait():
    source = PROGRAMS / SOURCES["c"]
    assert place(finding_of("c", "default_stream")["advice"]) == line_of(
        source, "default_stream event"
    )
    assert place(finding_of("c", "early_event")["advice"]) == line_of(source, "early_event first")
    assert "record_stream" in finding_of("pytorch", "reused_block")["advice"]
    assert "wait_stream" in finding_of("pytorch", "upload")["advice"]


def test_a_race_within_a_graph_names_its_kernels_and_the_missing_edge():
    finding = finding_of("c", "branches")
    assert "add in branch 2 of a graph reads" in finding["evidence"]
    assert (finding["stream_race"]["earlier"]["name"], finding["count"]) == ("fill", 1)
    assert "dependencies" in finding_of("c", "built_graph")["advice"]
    assert place(finding["advice"]) == line_of(PROGRAMS / SOURCES["c"], "branches first")


def test_a_half_precision_product_is_suspected_from_its_tensor_map():
    (finding,) = stream_races(report(fixture("half")))
    source = PROGRAMS / SOURCES["pytorch"]
    assert (finding["severity"], finding["certainty"]) == ("note", "suspected")
    assert place(finding["where"]) == line_of(source, "half_precision sum")
    assert place(finding["advice"]) == line_of(source, "half_precision product")


def test_an_order_through_a_flag_is_only_suspected():
    found = stream_races(report(fixture("flags")))
    assert {(each["certainty"], each["severity"]) for each in found} == {("suspected", "note")}
    assert all("change nothing" in each["advice"] for each in found)
    assert "a wait could deadlock" in found[0]["advice"]
    gapscope("report", "--fail-on=error", fixture("flags"))


@pytest.mark.parametrize(
    "flags, doubt, sharers, words",
    [
        (0, "", (7, 99), "Nothing makes either wait for the other."),
        (8, "", (), "guessed from a tensor map"),
        (0, "cuNewCall", (), "through cuNewCall"),
        (0, "", (13, 7), "may be a flag"),
    ],
)
def test_the_records_as_the_manual_describes_them(tmp_path, flags, doubt, sharers, words):
    later, earlier = (6, 0, 1, 13, 1), (6, made.signed(-9_000), 1, 7, 2)
    race = made.record(102, flags, 4096, 64, *later, *earlier, 0, 0, 0, doubt, at=19_000)
    lasting = made.SYSTEM + made.STACKS + ([made.record(103, *sharers)] if sharers else [])
    data = made.run([*made.WORK, race, made.record(104, 3, 2, 1)], lasting=lasting)
    (tmp_path / "run.gaps").write_bytes(data)
    result = report(tmp_path / "run.gaps")
    (finding,) = result["findings"]
    assert words in finding["evidence"]
    assert (finding["severity"] == "error") == words.startswith("Nothing")
    assert finding["stream_race"]["earlier"]["name"] == "gemm"
    assert list(result["sync_check"]["streams"].values()) == [3, 2, 1, 1]


def test_where_the_check_cannot_run_the_rest_is_recorded(tmp_path):
    run = record(tmp_path, [program("steady")], "--check-sync=host,device")
    assert "races between streams are not being checked" in run.stderr
    result = report(run.trace)
    assert result["counts"]["kernels"] == 20
    assert "stream-races" in result["sync_check"]["not_checked"]


def test_a_run_that_was_not_checked_neither_passes_the_gate_nor_ends_a_race():
    plain = FIXTURES / "h200_access_patterns.gaps"
    assert "not checked" in gapscope("report", "--fail-on=stream-race", plain, status=1).stderr
    gapscope("report", "--fail-on=stream-race", fixture("c_fixed"))
    text = gapscope("diff", fixture("c"), plain).stdout
    assert text.startswith("Nothing can be compared") and "gone" not in text


def test_no_gate_judges_the_distorted_times():
    plain, checked = FIXTURES / "h200_access_patterns.gaps", fixture("c_fixed")
    assert "distorted" in gapscope("report", "--fail-on=idle=100%", checked, status=1).stderr
    assert "distorted" in gapscope("diff", "--fail-on=slowdown=5%", checked, plain, status=1).stderr


def test_a_diff_compares_errors_and_no_times():
    lines = gapscope("diff", fixture("pytorch"), fixture("pytorch_fixed")).stdout.splitlines()
    assert lines[0].startswith("Errors: 6 before, and 0 after.")
    assert [line.split()[:2] for line in lines[1:]] == [["gone", "stream-race:"]] * 6
