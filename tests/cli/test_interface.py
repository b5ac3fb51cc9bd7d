"""What scripts depend on: JSON keys and types, tables and exit codes. They may only be added to."""

import json
import sqlite3
from contextlib import closing

import pytest
from harness import FIXTURES, ROOT, gapscope, report
from made_gaps import every_record, watched
from sample_loop import host, write_loop, write_trace

# By parent, its keys: each an integer, unless a type follows. Any of them may be null.
CAUSES = "host launch sync copy alloc load api queue dependency profiler unknown"
COUNTS = """kernels copies memsets graphs api_calls dropped untimed unfinished ranges operators
    migrations"""
COUNTERS = "sm_active achieved_occupancy tensor_active dram_bytes_per_second dram_share".split()
WAIT_KINDS = "explicit poll copy pageable hidden queue-full".split()
DURATIONS = "name:text count total_ns min_ns median_ns:real p95_ns max_ns"
LAUNCHER = f"{DURATIONS} operations gpu_ns early_ends overhang_ns timer_misleads:bool"
DEVICE = "id name:text host:text peak_memory_bytes"
PARAMETERS = """compute_capability:real sm_count fp32_cores core_clock_khz peak_fp32_flops:real
    memory_bytes memory_bus_bits memory_clock_khz peak_memory_bytes_per_second:real l2_bytes
    copy_engines pcie_generation pcie_lanes peak_pcie_bytes_per_second:real warp_size
    max_threads_per_block max_threads_per_sm max_blocks_per_sm registers_per_block
    registers_per_sm shared_bytes_per_block shared_bytes_per_block_opt_in shared_bytes_per_sm"""
RACING_SIDE = "where:text name:text stream branch access:text"
EFFICIENCIES = "load_efficiency:real store_efficiency:real shared_efficiency:real"
DIFFERENCE = "pid rank difference:text reason:text evidence:text where:text"
WATCHED_LOOP = {
    "": "steps step_ns duration_ns step_ends_at:text slow_step_count slow_excess_ns",
    ".slow_steps[]": f"index start_ns duration_ns excess_ns {DIFFERENCE}",
    ".slowdowns[]": f"first_step start_ns end_ns before_ns after_ns {DIFFERENCE}",
    ".stretches[]": "start_ns end_ns first_step steps step_ns longest_ns slow_steps",
}
REPORT = {
    "": "schema complete:bool windowed:bool warnings[]:text kernel_ns",
    "counts": COUNTS,
    "bounds": """span_ns recorded_ns replayed_ns without_idle_ns with_instant_kernels_ns
        without_waiting_ns sampled:bool""",
    "processes[]": "pid rank name:text host:text command:text tracer:text ending:text",
    "sync_check": "watched_copies unwatched_copies races checked[]:text not_checked[]:text",
    "sync_check.streams": "checked_operations partly_checked_operations unchecked_operations races",
    "findings[].stream_race": "buffer:text bytes",
    **{f"findings[].stream_race.{side}": RACING_SIDE for side in ("earlier", "later")},
    "kernels[].memory": f"{EFFICIENCIES} launches worst_where:text ncu_command:text",
    "kernels[].memory.lines[]": f"{EFFICIENCIES} where:text",
    **{f"watch{part}": keys for part, keys in WATCHED_LOOP.items() if part},
    "watch": f"pid rank step_parts elsewhere_ns {WATCHED_LOOP['']}",
    **{f"watch.other_loop{part}": keys for part, keys in WATCHED_LOOP.items()},
    "standstills[]": "pid rank duration_ns gpu:text evidence:text",
    "standstills[].threads[]": "tid name:text state:text call:text where:text via:text",
    "findings[]": """kind:text severity:text certainty:text count saving_ns saving_alone_ns idle_ns
        reason:text via:text stage:text saving_per_step_ns only_after later_saving_per_step_ns
        gaps worst_at_ns call:text where:text evidence:text advice:text rank""",
    "loop": """pid rank steps warm_up_steps step_ns mean_step_ns spread_ns uneven:bool
        idle_share:real startup_ns steady_ns no_work_ns teardown_ns recording_cost_per_step_ns
        marked:bool drift_ns slow_period slow_excess_ns""",
    "loop.outer": "steps step_ns",
    "loop.slow_steps[]": """index start_ns duration_ns excess_ns difference:text reason:text
        evidence:text where:text""",
    "findings[].stack[]": "function:text file:text line module:text user:bool",
    "findings[].race": "access:text copy_where:text buffer:text bytes offset",
    "breakdown[]": """phase:text module:text operator:text region:text where:text launches host_ns
        gpu_ns idle_ns inferred_launches""",
    "breakdown[].per_step": "launches:real host_ns gpu_ns idle_ns",
    "step_phases_ns": "data forward backward optimizer other unknown",
    "gaps[]": """device start_ns duration_ns cause:text previous:text next:text where:text
        explanation:text finding reason:text""",
    "gaps[].causes": CAUSES,
    "devices[]": f"""{DEVICE} span_ns busy_ns idle_ns unrecorded_ns gaps operations start_ns
        waiting_ns startup_ns tail_ns sms_filled:real sm_fill:real max_queue_depth""",
    "devices[].causes": CAUSES,
    "devices[].parameters": PARAMETERS,
    **{f"devices[].counters.{name}": "mean:real max:real" for name in COUNTERS},
    "devices[].unified_memory": "host_to_device_bytes device_to_host_bytes peer_bytes faults",
    "unused_devices[]": f"{DEVICE} unified_memory",
    "unused_devices[].parameters": PARAMETERS,
    "unused_devices[].counters": " ".join(COUNTERS),
    **{f"wait_totals.{kind}": "count waited_ns idle_ns" for kind in WAIT_KINDS},
    "waits[]": """call:text kind:text start_ns duration_ns waited_ns idle_ns waited_for:text
        where:text""",
    "hot": "computing_ns blocked_ns preempted_ns",
    "hot.functions[]": "name:text where:text total_ns blocked_ns",
    "kernels[]": f"{DURATIONS} short_name:text kind:text grid[] block[] registers shared_bytes",
    "kernels[].occupancy": """limiter:text share:real blocks_per_sm warps_per_sm max_warps_per_sm
        waves:real sms sm_share:real better_block_size better_share:real""",
    "kernels[].counters": " ".join(f"{name}:real" for name in COUNTERS),
    "calls[]": DURATIONS,
    "copies[]": f"{DURATIONS} direction:text memory:text bytes bytes_per_second:real",
    "ranges[]": LAUNCHER,
    "operators[]": LAUNCHER,
    "streams[]": """id device pid rank name:text kind:text priority operations busy_ns queue_ns
        max_queue_depth""",
    "streams[].held": "host launch event default-stream callback other-work queue unknown",
    "overlap[]": "device compute_ns copy_ns copy_hidden_ns collective_ns collective_hidden_ns",
    "steps[]": """name:text pid rank index warm_up:bool start_ns duration_ns operations gpu_ns
        gpu_end_ns idle_ns""",
    "steps[].causes": CAUSES,
    "ranks[]": """pid rank device compute_ns collective_ns collectives paired waited_ns came_last
        others_waited_ns straggler:bool exposed_ns clock_ahead_ns""",
    "collectives[]": """name:text group:text group_size bytes count paired transfer_ns waited_ns
        bus_bytes_per_second:real median_ns longest_ns unusually_long unusual_ns""",
}

SIDES = "before", "after"
TIMES = ["span", "busy", "idle", "kernel_time", *(f"causes.{cause}" for cause in CAUSES.split())]
DIFF = {
    "": "schema",
    **dict.fromkeys(SIDES, "path:text complete:bool windowed:bool warnings[]:text"),
    **{f"{side}.counts": COUNTS for side in SIDES},
    **dict.fromkeys(TIMES, "before_ns after_ns change_ns"),
    "findings[]": "kind:text where:text stage:text status:text change_ns change_per_step_ns",
    "step": """before_ns after_ns change_ns before_steps after_steps before_spread_ns
        after_spread_ns exceeds_spread:bool""",
    **{f"findings[].{side}": "count severity:text saving_ns" for side in SIDES},
    "kernels[]": "name:text short_name:text status:text change_ns change_per_step_ns",
    **{f"kernels[].{side}": "count total_ns median_ns:real" for side in SIDES},
    "modules[]": "module:text phase:text is_per_step:bool change_ns",
    **{f"modules[].{side}": "launches host_ns gpu_ns idle_ns" for side in SIDES},
}

TABLES = {
    "events": """id kind name start_ns duration_ns process pid tid depth device stream launch
        in_call_ns in_queue_ns in_driver_ns event_record waited_for idle_ns bytes direction
        source_memory destination_memory kernel grid_x grid_y grid_z block_x block_y block_z
        registers shared_bytes occupancy flags stack site""",
    "kernels": "id name count total_ns median_ns p95_ns max_ns full_name",
    "gaps": f"""device start_ns duration_ns cause previous next finding
        {CAUSES.replace(" ", "_ns ")}_ns site""",
    "findings": "id kind severity certainty count saving_ns call site evidence advice reason via",
    "devices": "id name host start_ns span_ns idle_ns unrecorded_ns",
    "processes": "id pid rank name host command ending",
    "threads": "process tid name",
    "streams": "process device stream context name kind priority",
    "frames": "stack depth function file line module is_user is_python is_inlined",
    "samples": "process tid start_ns duration_ns stack is_blocked state holder_tid holder_stack",
    "counters": "device name start_ns duration_ns value",
    "info": "schema complete windowed epoch_ns dropped untimed",
}

STALL = FIXTURES / "faults/sync_stall.gaps"
FIXED = FIXTURES / "faults/sync_stall.fixed.gaps"
TYPES = {"": {int}, "real": {int, float}, "text": {str}, "bool": {bool}}


def leaves(value, path=""):
    """Each value that is no object or list, with its keys joined by dots."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, f"{path}[]")
    else:
        yield path, value


def assert_pinned(documents, pinned):
    expected = {}
    for parent, keys in pinned.items():
        for key, _, kind in (entry.partition(":") for entry in keys.split()):
            expected[f"{parent}.{key}" if parent else key] = TYPES[kind]
    found = [leaf for document in documents for leaf in leaves(document)]
    null_parents = {path for path, value in found if value is None} - set(expected)
    assert {path for path, _ in found} - null_parents == set(expected)
    for path in null_parents:
        assert any(key.startswith((f"{path}.", f"{path}[]")) for key in expected), path
    for path, value in found:
        assert value is None or type(value) in expected[path], path


def reports(folder):
    names = "counter_kernels", "memory_use", "races_c", "races_pytorch"
    names += "streams_c", "access_patterns"
    ranks = [write_loop(folder / f"{load}.json", load=load) for load in (500, 900)]
    (folder / "every.gaps").write_bytes(every_record())
    (folder / "watched.gaps").write_bytes(watched())
    return [
        report(folder / "watched.gaps"),
        report(FIXTURES / "h100_stuck.gaps"),
        *(report(FIXTURES / f"h200_{name}.gaps") for name in names),
        report(FIXTURES / "faults/missing_sync.gaps"),
        report(*ranks),
        *(report(FIXTURES / f"loops/{name}.gaps") for name in ("generation", "checkpoints")),
        report(FIXTURES / "ranks/graph_slow.gaps"),
        report(write_trace(folder / "host.json", [host("cpu_op", "aten::add", 0, 5)])),
        report(folder / "every.gaps"),
    ]


def diffs():
    pairs = (STALL, FIXED), (FIXED, STALL), [FIXTURES / "faults/missing_sync.gaps"] * 2
    pairs += ([FIXTURES / "origins_train.gaps"] * 2,)
    return [json.loads(gapscope("diff", "--json", *pair).stdout) for pair in pairs]


def test_the_keys_of_a_report(tmp_path):
    assert_pinned(reports(tmp_path), REPORT)


def test_the_keys_of_a_diff():
    assert_pinned(diffs(), DIFF)


def test_the_manual_names_every_key():
    pages = "report.md", "findings.md", "causes.md", "utilisation.md", "breakdown.md", "steps.md"
    pages += "long-jobs.md", "stream-races.md", "inspect.md"
    manual = "".join((ROOT / "docs" / page).read_text() for page in pages)
    entries = " ".join([*REPORT.values(), *DIFF.values()]).split()
    keys = {entry.partition(":")[0].removesuffix("[]") for entry in entries}
    assert sorted(key for key in keys if f"`{key}`" not in manual) == []


def test_the_tables_of_an_export(tmp_path):
    gapscope("export", "-o", tmp_path / "out.db", STALL)
    with closing(sqlite3.connect(tmp_path / "out.db")) as database:
        names = [name for (name,) in database.execute("SELECT name FROM sqlite_master")]
        found = {
            name: [row[1] for row in database.execute(f"PRAGMA table_info({name})")]
            for name in names
        }
    views = dict.fromkeys(["operations", "calls", "ranges"], TABLES["events"])
    assert found == {name: columns.split() for name, columns in {**TABLES, **views}.items()}


@pytest.mark.parametrize(
    "arguments, status",
    [
        (["report", STALL], 0),
        (["report", "--fail-on=problem", FIXED], 0),
        (["report", "--fail-on=problem", STALL], 1),
        (["report", "--json", "--fail-on=problem", STALL], 1),
        (["report"], 2),
        (["report", "--no-such-option", STALL], 2),
        (["report", "--fail-on=problem", ROOT / "LICENSE"], 2),
        (["diff", STALL, FIXED], 0),
        (["diff", "--fail-on=slowdown=5%", STALL, FIXED], 0),
        (["diff", "--fail-on=slowdown=5%", FIXED, STALL], 1),
        (["diff", STALL], 2),
        (["diff", STALL, ROOT / "absent.gaps"], 2),
        (["export", "--format=csv", "-o", "-", STALL], 0),
        (["export", "--format=csv", "-o", "-"], 2),
        (["export", "--format=csv", "-o", "-", ROOT / "LICENSE"], 2),
        (["export", "--format=csv", "-o", "/dev/full", STALL], 2),
    ],
)
def test_exit_codes(arguments, status):
    result = gapscope(*arguments, status=status)
    assert bool(result.stderr) == bool(status)


@pytest.mark.parametrize("arguments", [["report", STALL], ["diff", "--json", STALL, FIXED]])
def test_output_that_cannot_be_written_is_an_error(arguments):
    with open("/dev/full", "w") as full:
        gapscope(*arguments, status=2, capture_output=False, stdout=full)
