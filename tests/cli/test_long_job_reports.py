"""What the report makes of the records of `--watch` and `attach`, in traces with known times."""

import made_gaps as made
import pytest
from harness import FIXTURES, gapscope, report

MS, SECOND = 10**6, 10**9
GPU_BUSY = made.record(92, 2)


def watched(path, paces, slow_steps=()):
    """A stretch of a second for each (mean, longest) in ms. `slow_steps` are in the first."""
    records, first = [], 0
    for i, (mean, longest) in enumerate(paces):
        slow = [len(slow_steps), sum(ms - 5 for ms in slow_steps) * MS] if i == 0 else [0, 0]
        fields = SECOND, first, 1000 // mean, mean * MS, longest * MS, *slow, 0, 1, 1
        records.append(made.record(95, *fields, at=(i + 1) * SECOND))
        first += 1000 // mean
    for i, ms in enumerate(slow_steps):
        fields = ms * MS, 5 * i, 6, 5 * MS, (ms - 5) * MS, *[0] * 8, ""
        records.append(made.record(96, *fields, at=SECOND + i * 200 * MS))
    first_call = [made.call("cudaLaunchKernel"), made.event(0, 0, 4_000)]
    path.write_bytes(made.run(first_call, lasting=[*made.SYSTEM, *made.STACKS, *records]))
    return path


def headline(*arguments):
    return " ".join(gapscope(*arguments).stdout.split())


def test_the_stretch_in_which_the_pace_changed_is_no_pace_of_its_own(tmp_path):
    paces = [(ms, ms) for ms in (10, 10, 10, 14, 20, 20, 20, 13, 10)]
    trace = watched(tmp_path / "a.gaps", paces)
    slowdowns = report(trace)["watch"]["slowdowns"]
    assert [(each["before_ns"], each["after_ns"]) for each in slowdowns] == [(10 * MS, 20 * MS)]
    assert "they slowed down for a while" in headline("report", trace)


def test_steps_that_take_turns_are_uneven_and_only_a_longer_one_stands_out(tmp_path):
    trace = watched(tmp_path / "a.gaps", [(10, 300), *[(10, 35)] * 4], slow_steps=[35, 35, 300])
    assert headline("report", trace).startswith(
        "Watched 500 uneven steps of 10.0 ms on average for 5.00 s: 1 was slow, which cost 295 ms."
    )


def test_the_first_slow_steps_of_a_slowdown_give_its_start(tmp_path):
    paces = [(5, 40), (12, 40), *[(20, 40)] * 3]
    run = report(watched(tmp_path / "a.gaps", paces, slow_steps=[6, 40, 40]))["watch"]
    assert [each["first_step"] for each in run["slowdowns"]] == [5]
    assert [each["index"] for each in run["slow_steps"]] == [0]


def test_a_window_has_only_its_own_steps(tmp_path):
    trace = watched(tmp_path / "a.gaps", [(ms, ms) for ms in (10, 10, 14, 20, 20, 20)])
    assert headline("report", "--from=3.5s", trace).startswith(
        "Watched 150 steps of 20.0 ms for 3.00 s: none was slow. Too few steps were recorded"
    )


TRAIN, EVALUATE, TRIALS = (3, 1, 10), (4, 2, 2), (5, 0, 1)  # number, stack, ms a step


def with_loops(path, loops, slow_at=(), frame=("evaluate", "train.py")):
    """A stretch of a second for each. The work that is recorded in full is in the first."""
    records = [made.record(34, 4, *frame, 9), made.record(35, 2, 4, 3)]
    for i, (number, stack, ms) in enumerate(loops):
        steps, slow = 1000 // ms, int(i in slow_at)
        fields = SECOND, steps * loops[:i].count(loops[i]), steps, ms * MS, ms * MS, slow
        records.append(made.record(95, *fields, 490 * MS * slow, 0, number, stack, at=i * SECOND))
    for i in slow_at:
        fields = 500 * MS, 7, 6, 10 * MS, 490 * MS, 0, 0, 0, 0, 900, 9, 0, 0, "", 2
        records.append(made.record(96, *fields, at=i * SECOND + MS))
    work = [made.call("cudaLaunchKernel"), made.kernel(), made.call("cudaDeviceSynchronize")]
    for step in range(12):
        at, launch = step * 10 * MS, 2 * step + 1
        work += [
            made.event(0, at, 4_000, correlation=launch),
            made.event(1, at + 8_000, MS, correlation=launch),
        ]
        work.append(made.event(2, at + 5_000, MS + 5_000, correlation=launch + 1))
    path.write_bytes(made.run(work, lasting=[*made.SYSTEM, *made.STACKS, *records]))
    return path


def test_the_longest_loop_is_counted_whole_and_the_other_is_told_too(tmp_path):
    trace = with_loops(tmp_path / "a.gaps", [TRAIN] * 3 + [EVALUATE] * 4 + [TRAIN] * 2, slow_at=[4])
    run = report(trace)["watch"]
    assert (run["steps"], run["duration_ns"], run["elsewhere_ns"]) == (500, 5 * SECOND, 4 * SECOND)
    assert (run["slow_steps"], len(run["stretches"])) == ([], 5)
    assert (run["other_loop"]["steps"], len(run["other_loop"]["slow_steps"])) == (2000, 1)
    text = headline("report", trace)
    assert "They end at inlined (a.cu:3). Another 4.00 s, between or after them," in text
    assert "Another loop had 2,000 steps of 2.00 ms for 4.00 s: 1 was slow" in text
    assert "Where: evaluate (train.py:9) Step 7, at 4.00 s" in text


def test_a_diff_compares_the_loop_that_both_runs_have(tmp_path):
    before = with_loops(tmp_path / "a.gaps", [TRAIN] * 3 + [EVALUATE] * 2)
    after = with_loops(tmp_path / "b.gaps", [EVALUATE] * 4 + [TRAIN] * 3)
    assert headline("diff", before, after).startswith(
        "The average step takes the same: 10.0 ms. Those times are of the loop that both"
    )


def test_a_compilers_trials_are_not_the_loop_though_they_take_longer(tmp_path):
    trace = with_loops(tmp_path / "a.gaps", [TRIALS] * 6 + [TRAIN] * 2, slow_at=[2])
    text = headline("report", "--fail-on=problem", trace)
    assert text.startswith("Watched 200 steps of 10.0 ms for 2.00 s: none was slow. Too few steps")
    assert "Where:" not in text
    assert report(trace)["findings"][0]["severity"] == "problem"


def test_a_slow_step_counts_though_its_stretch_was_never_written(tmp_path):
    frame = "evaluate", "/usr/lib/python3/site-packages/transformers/trainer.py"
    run = report(with_loops(tmp_path / "a.gaps", [TRAIN] * 2, [2], frame))["watch"]
    assert (run["slow_step_count"], run["slow_excess_ns"]) == (1, 490 * MS)
    assert run["slow_steps"][0]["evidence"] == "An evaluation: 900 launches, against the usual 9."


def test_a_real_watched_run_keeps_its_figures():
    result = report(FIXTURES / "h200_watched.gaps")
    slow = [
        (step["index"], step["reason"] or step["difference"])
        for step in result["watch"]["slow_steps"]
    ]
    assert slow == [(1000, "gc"), (1800, "checkpoint"), (2601, "gpu-wait"), (3100, "more-work")]
    assert (result["watch"]["steps"], result["watch"]["step_parts"]) == (3499, 1)
    assert result["findings"][0]["kind"] == "launch-bound"


def test_an_export_does_not_turn_unrecorded_time_into_idle_time(tmp_path):
    gapscope("export", "-o", tmp_path / "a.json", FIXTURES / "h200_watched.gaps")
    own, again = report(FIXTURES / "h200_watched.gaps"), report(tmp_path / "a.json")
    assert again["bounds"]["recorded_ns"] == own["bounds"]["recorded_ns"] < SECOND
    assert again["findings"][0]["kind"] == "launch-bound"


def stuck(path, standing, work=made.WORK, other_rank=False):
    """Rank 0 has launched nothing for `standing`, which is since about the start of the trace."""
    records = [made.record(90, standing, at=standing + 10 * SECOND), GPU_BUSY]
    data = made.run(work, lasting=[*made.SYSTEM, *made.STACKS, *records], ended=False)
    path.write_bytes(data + (made.announce(2) if other_rank else b""))
    return path


def test_one_stuck_rank_is_the_headline(tmp_path):
    trace = stuck(tmp_path / "a.gaps", 5 * SECOND, other_rank=True)
    assert headline("report", trace).startswith("Rank 0 alone stands still")


@pytest.mark.parametrize(
    "kernel, is_stuck",
    [
        ([made.event(1, 20_000, MS, correlation=1)], True),
        ([made.event(1, 20_000, 14 * SECOND, correlation=1)], False),  # it has just ended
        ([made.event(1, 20_000, 4 * SECOND, correlation=1)], False),  # and is running again
    ],
)
def test_a_long_step_is_no_standstill(tmp_path, kernel, is_stuck):
    again = [made.record(20, 0, at=15 * SECOND), made.record(21, 1, at=14 * SECOND, correlation=2)]
    work = [made.call("cudaLaunchKernel"), made.kernel(), made.event(0, 10_000, 4_000), *kernel]
    text = headline("report", stuck(tmp_path / "a.gaps", 5 * SECOND, work + again))
    assert text.startswith("The job stands still") == is_stuck
    assert ("launched nothing in the last 5.00 s" in text) != is_stuck


def test_a_standstill_is_a_problem_to_the_gates_unless_it_may_be_a_long_queue(tmp_path):
    trace = stuck(tmp_path / "a.gaps", 5 * SECOND, made.WORK[:2] + made.WORK[10:12])
    gapscope("report", "--fail-on=error", trace)
    assert "stands still" in gapscope("report", "--fail-on=problem", trace, status=1).stderr
    text = headline("report", "--fail-on=problem", FIXTURES / "h100_stuck.gaps")
    assert "It is stuck, or has queued that much work" in text
