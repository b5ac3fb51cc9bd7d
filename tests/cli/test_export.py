import collections
import csv
import gzip
import io
import json
import os
import re
import resource
import signal
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
from harness import PUBLIC_TRACES, ROOT, gapscope, public_trace, report
from sample_loop import HOSTILE_NAME, gpu, host, write_loop, write_trace

PUBLIC = sorted(str(path.relative_to(PUBLIC_TRACES)) for path in PUBLIC_TRACES.glob("*/*"))
MANUAL = ROOT / "docs" / "export.md"


@pytest.fixture
def loop(tmp_path):
    return write_loop(tmp_path / "loop.json")


def export(output, *arguments):
    gapscope("export", "-o", output, *arguments)
    return output


def query(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


def csv_rows(*arguments, **options):
    text = gapscope("export", "--format=csv", "-o", "-", *arguments, **options).stdout
    return list(csv.DictReader(io.StringIO(text)))


def chrome_events(path):
    return json.loads(path.read_text(), parse_float=Decimal)["traceEvents"]


def figures(path):
    result = report("--show=gaps", "--top=1", path)
    counts = [result["counts"][key] for key in ("kernels", "copies", "memsets", "graphs")]
    times = sorted((gpu["id"], gpu["span_ns"], gpu["idle_ns"]) for gpu in result["devices"])
    return counts, result["counts"]["api_calls"], result["kernel_ns"], times


def assert_slices_nest(events):
    tracks = collections.defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            tracks[event["pid"], event["tid"]].append((event["ts"], -event["dur"]))
    for slices in tracks.values():
        ends = []
        for start, negative_duration in sorted(slices):
            while ends and ends[-1] <= start:
                ends.pop()
            assert not ends or start - negative_duration <= ends[-1]
            ends.append(start - negative_duration)


def test_chrome_has_arrows_and_a_track_of_gaps(loop, tmp_path):
    events = chrome_events(export(tmp_path / "out.json", loop))
    slices = {(e["pid"], e["tid"], e["ts"]): e for e in events if e["ph"] == "X"}
    arrows = collections.defaultdict(dict)
    for event in events:
        if event["ph"] in "sf":
            arrows[event["id"]][event["ph"]] = slices[event["pid"], event["tid"], event["ts"]]
    assert collections.Counter((a["s"]["name"], a["f"]["cat"]) for a in arrows.values()) == {
        ("cudaLaunchKernel", "kernel"): 10,
        ("cudaMemcpyAsync", "gpu_memcpy"): 10,
    }
    gaps = [(e["name"], e["dur"]) for e in events if e.get("cat") == "idle"]
    assert gaps == [("host", 1050)] * 9


def test_chrome_imports_again_with_the_same_diagnosis(loop, tmp_path):
    exported = export(tmp_path / "out.json.gz", loop)
    assert json.loads(gzip.decompress(exported.read_bytes()))["traceEvents"]
    before, after = report(loop), report(exported)
    for key in "counts", "devices", "gaps", "findings", "kernels", "copies", "ranges":
        assert after[key] == before[key]


def test_slices_that_cross_get_tracks_of_their_own(tmp_path):
    events = [
        gpu("kernel", "left", 10, 20, correlation=1),
        gpu("kernel", "right", 15, 20, correlation=1),
        host("user_annotation", "ends in the call", 0, 3),
        host("cuda_runtime", "cudaGraphLaunch", 2, 5, correlation=1),
        host("user_annotation", "starts in the call", 5, 30),
    ]
    exported = chrome_events(export(tmp_path / "out.json", write_trace(tmp_path / "in", events)))
    assert_slices_nest(exported)
    tids = {event["name"]: event["tid"] for event in exported if event["ph"] == "X"}
    assert len(tids) == 5
    assert tids["cudaGraphLaunch"] == 11


@pytest.mark.parametrize("name", PUBLIC)
def test_real_traces_survive_chrome(name, tmp_path):
    exported = export(tmp_path / "out.json", public_trace(name))
    assert figures(exported) == figures(public_trace(name))
    assert_slices_nest(chrome_events(exported))


def test_a_recording_survives_chrome_and_keeps_its_source_lines_in_sqlite(tmp_path):
    demo = ROOT / "examples" / "demo.gaps"
    assert figures(export(tmp_path / "out.json", demo)) == figures(demo)
    assert query(
        export(tmp_path / "out.db", demo),
        "SELECT DISTINCT f.file LIKE '%demo.cu' FROM calls c JOIN frames f USING (stack)"
        " WHERE c.name = 'cudaDeviceSynchronize' AND f.function = 'main'",
    ) == [(1,)]


def test_sqlite_links_events_and_gaps(loop, tmp_path):
    database = export(tmp_path / "out.sqlite", loop)
    assert query(
        database,
        "SELECT DISTINCT c.name, c.tid, o.stream, o.block_x, o.occupancy, o.in_queue_ns, o.bytes"
        " FROM operations o JOIN calls c ON c.id = o.launch WHERE o.name = 'gemm'",
    ) == [("cudaLaunchKernel", 11, 7, 256, 0.5, 93_000, None)]
    assert query(
        database,
        "SELECT count(*), sum(g.duration_ns), o.direction, o.source_memory"
        " FROM gaps g JOIN operations o ON o.id = g.next",
    ) == [(9, 9_450_000, "HtoD", "pinned")]
    for cause, time in report(loop)["devices"][0]["causes"].items():
        assert query(database, f"SELECT sum({cause}_ns) FROM gaps") == [(time,)]


def test_the_manual_has_every_column_and_its_queries_run(loop, tmp_path):
    database = export(tmp_path / "out.db", loop)
    manual = MANUAL.read_text()
    usage = gapscope("export", "--help").stdout
    for (table,) in query(database, "SELECT name FROM sqlite_master WHERE type = 'table'"):
        assert table in usage
        columns = [row[1] for row in query(database, f"PRAGMA table_info({table})")]
        assert [name for name in [table, *columns] if f"`{name}`" not in manual] == []
        rows = csv_rows(f"--table={table}", loop)
        assert [(len(rows),)] == query(database, f"SELECT count(*) FROM {table}")
        assert all(list(row) == columns for row in rows)
    examples = re.findall(r"```sql\n(.*?)```", manual, re.S)
    assert examples
    assert all(query(database, example) for example in examples)


def test_a_window_is_cut_out(loop):
    rows = csv_rows("--from=3.2ms", "--to=9ms", loop)
    assert [row["start_ns"] for row in rows if row["kind"] == "kernel"] == ["4260000", "7410000"]


@pytest.mark.parametrize("name", [HOSTILE_NAME, "+1", "-1", "@SUM(A1)", " =1", "\t=1"])
def test_names_stay_text(tmp_path, name):
    path = write_loop(tmp_path / "in.json", kernel=name, label=name)
    assert query(export(tmp_path / "out.db", path), "SELECT full_name FROM kernels") == [(name,)]
    assert name in {event["name"] for event in chrome_events(export(tmp_path / "out.json", path))}
    (row,) = csv_rows("--table=kernels", path, env={**os.environ, "LC_ALL": "C"})
    assert row["full_name"].isprintable()
    assert row["full_name"].lstrip()[0] not in "=+-@"
    assert row["full_name"].endswith(name[-2:])


def test_nothing_is_overwritten_unasked(loop, tmp_path):
    output = tmp_path / "out.csv"
    output.write_text("precious")
    assert "--force" in gapscope("export", "-o", output, loop, status=2).stderr
    assert "absent" in gapscope("export", "-f", "-o", output, "absent", status=2).stderr
    assert "one of the inputs" in gapscope("export", "-f", "-o", loop, loop, status=2).stderr
    with loop.open() as piped:
        refusal = gapscope("export", "-f", "-o", loop, "-", stdin=piped, status=2)
    assert "one of the inputs" in refusal.stderr
    assert output.read_text() == "precious"
    assert export(output, "--force", loop).read_text().startswith("id,kind,name,")
    assert sorted(os.listdir(tmp_path)) == ["loop.json", "out.csv"]


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))


@pytest.mark.parametrize("name", ["out.json", "out.json.gz", "out.csv", "out.sqlite"])
def test_a_failed_write_leaves_no_file(loop, tmp_path, name):
    result = gapscope("export", "-o", tmp_path / name, loop, status=2, preexec_fn=limit_file_size)
    assert f"cannot write {tmp_path / name}" in result.stderr
    assert os.listdir(tmp_path) == ["loop.json"]


@pytest.mark.parametrize(
    "options, complaint",
    [
        ([], "name the output"),
        (["-o", "out"], "choose --format"),
        (["-o", "out", "--format=xml"], "no format 'xml'"),
        (["-o", "out.csv", "--table=nope"], "no table 'nope'"),
        (["-o", "out.json", "--table=gaps"], "--table is for csv"),
        (["-o", "-", "--format=sqlite"], "needs a file"),
        (["-o", "absent/out.csv"], "No such file or directory"),
        (["-o", ".", "--format=csv"], "is a folder"),
    ],
)
def test_bad_usage(loop, tmp_path, options, complaint):
    assert complaint in gapscope("export", *options, loop, status=2, cwd=tmp_path).stderr
