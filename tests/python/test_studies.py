import json
import shlex
import subprocess

import pytest

from conftest import plain, strong_scaling


def test_explain_gives_the_path_the_gains_and_the_bound(program):
    answer = program.json("explain", program.write("s.json", strong_scaling()))
    assert {row["stage"]: row["share"] for row in answer["critical_path"]} == pytest.approx({"sweep": 0.8, "halo": 0.2})
    assert [row["time_per_step_s"] for row in answer["what_if"]] == pytest.approx([4.5e-3, 5e-3, 3e-3])
    assert answer["bounds"]["with_thread_s"] == pytest.approx(4e-3 + 1e-3 / 8)


def test_no_bound_passes_a_free_network(program):
    tasks = [
        {"op": "compute", "work": "800 ms", "only": [0]},
        {"op": "write", "bytes": "20 MB", "only": [0]},
        {"op": "allgather", "bytes": "0.1 MB"},
    ]
    name = program.write("s.json", {**plain(tasks), "job": {"nodes": 11}})
    storage = "--set=platform.storage.bandwidth=1 GB/s"
    bounds = program.json("explain", name, storage)["bounds"]
    assert [bounds[key] for key in ("free_network_s", "without_thread_s", "with_thread_s")] == pytest.approx([0.12] * 3)
    assert "waits 109.1 ms a step" in program.text("explain", name, storage)  # Ten ranks of eleven wait 120 ms.
    summary = [line.split() for line in program.text("run", name, storage).splitlines()]
    assert ["load", "imbalance", "109.1", "ms"] in [words[:4] for words in summary]
    assert "imbalance" in program.text("sweep", name, storage)


@pytest.mark.parametrize(
    ("task", "setting", "change", "times"),
    [
        ({"op": "exchange", "bytes": "1 MB"}, "mpi.node_bandwidth=1 GB/s", "copies within a node", (2e-3, 1e-3)),
        ({"op": "compute", "memory_traffic": "1 MB"}, "node.memory_bandwidth=1 GB/s", "memory", (2e-3, 1e-3)),
        ({"op": "write", "bytes": "1 MB", "store": "memory"}, "node.memory_bandwidth=1 GB/s", "memory", (2e-3, 1e-3)),
        ({"op": "write", "bytes": "1 MB"}, "storage.bandwidth=1 GB/s", "storage", (2e-3, 1e-3)),
        ({"op": "compute", "work": "4 ms"}, "node.fork_join=2 ms", "threads fork", (3e-3, 1e-3)),
        ({"op": "compute", "work": "12 ms"}, "mpi.progress=thread", "messages progress", (4e-3, 3e-3)),
    ],
)
def test_a_what_if_covers_each_thing_that_limits(program, task, setting, change, times):
    name = program.write("s.json", {**plain([task]), "job": {"nodes": 1, "ranks_per_node": 2}})
    answer = program.json("explain", name, f"--set=platform.{setting}")
    (row,) = [row for row in answer["what_if"] if row["change"].startswith(change)]
    assert (answer["result"]["time_s"], row["time_per_step_s"]) == pytest.approx(times)


def test_explain_says_around_which_calls_overlap_would_pay(program):
    """Compute takes 2 ms on 8 threads, which can hide all of the small exchange, and a part of the large one."""
    tasks = [
        {"id": "small", "op": "exchange", "bytes": "1 MB"},
        {"id": "sweep", "op": "compute", "work": "16 ms"},
        {"id": "large", "op": "exchange", "bytes": "5 MB"},
    ]
    rows = program.json("explain", program.write("s.json", plain(tasks)))["overlap"]
    assert [row["stage"] for row in rows] == ["large", "small"]
    assert [row["time_per_step_s"] for row in rows] == pytest.approx([6e-3, 7e-3], rel=1e-4)


def test_messages_that_are_overlapped_already_gain_no_more(program):
    tasks = [{"op": "exchange", "bytes": "5 MB"}, {"op": "compute", "work": "7 ms", "after": []}]
    (row,) = program.json("explain", program.write("s.json", plain(tasks)))["overlap"]
    assert row["gain"] == pytest.approx(1)


def test_explain_shows_what_progress_would_gain(program):
    best = max(program.json("explain", "nonblocking")["what_if"], key=lambda row: row["gain"])
    assert "progress" in best["change"] and best["gain"] == pytest.approx(5 / 3)


def test_the_critical_path_crosses_to_the_slow_rank(program):
    tasks = [
        {"id": "slow", "op": "compute", "work": "24 ms", "only": [1]},
        {"id": "halo", "op": "exchange", "bytes": "1 MB"},
        {"id": "tail", "op": "compute", "work": "8 ms", "only": [0]},
    ]
    path = program.json("explain", program.write("s.json", plain(tasks)))["critical_path"]
    assert {row["stage"]: row["time_per_step_s"] for row in path} == pytest.approx(
        {"slow": 3e-3, "halo": 1e-3, "tail": 1e-3}
    )


def test_advice_finds_a_parameters_best_value_and_its_command_runs(program):
    tasks = [{"op": "compute", "work": "8 ms * (k + 16 / k)"}]
    name = program.write("it's.json", plain(tasks, ranks=2, parameters={"k": 1}, choices={"k": [1, 2, 4, 8]}))
    best = program.json("advise", name)["rows"][0]
    assert best["settings"] == ["schedule.parameters.k=4"] and best["gain"] == pytest.approx(17 / 8)
    command = shlex.split(program.text("advise", name).splitlines()[-1])
    assert program.json(*command[1:])["time_s"] == pytest.approx(8e-3)


@pytest.mark.parametrize("example", ["halo-thread-fx10", "gkv-fx10", "fft-k"])
def test_advice_keeps_the_nodes_and_the_problem(program, example):
    small = {"fft-k": ["--set", "job.nodes=32"], "halo-thread-fx10": ["--set", "schedule.cell_flops=1 flop"]}.get(
        example, []
    )
    advice = program.json("advise", example, *small)
    best = program.json("run", example, *small, *(f"--set={setting}" for setting in advice["rows"][0]["settings"]))
    assert best["time_per_step_s"] == advice["rows"][0]["time_per_step_s"] < advice["as_written"]["time_per_step_s"]
    assert best["nodes"] == advice["as_written"]["nodes"]
    assert best["flops"] == pytest.approx(advice["as_written"]["flops"], rel=0.05)


def flat_mpi(tasks):
    """Eight ranks a node, whose messages gain from fewer ranks, as they all share one link."""
    return {
        **plain([*tasks, {"op": "exchange", "shift": 8, "bytes": "1 MB"}]),
        "job": {"nodes": 3, "ranks_per_node": 8},
    }


@pytest.mark.parametrize(
    "tasks",
    [
        [],
        [{"op": "compute", "work": "10 ms"}],
        [{"op": "compute", "work": "240 ms / ranks + 1 ms"}],
        [{"op": "compute", "work": "240 ms / ranks"}, {"op": "alltoall", "bytes": "1 MB"}],
        [{"op": "compute", "work": "240 ms / ranks"}, {"op": "allgather", "bytes": "1 MB"}],
        [{"op": "compute", "work": "240 ms / ranks"}, {"op": "compute", "work": "2 ms", "only": "rank == 23"}],
    ],
)
def test_advice_does_not_win_by_dropping_work(program, tasks):
    advice = program.json("advise", program.write("s.json", flat_mpi(tasks)))
    assert {row["ranks_per_node"] for row in advice["rows"]} == {8} and advice["other_problems"] >= 3


def test_advice_changes_the_ranks_of_a_graph_that_shares_out_its_work(program):
    name = program.write("s.json", flat_mpi([{"op": "compute", "work": "240 ms / ranks"}]))
    best = program.json("advise", name)["rows"][0]
    assert best["ranks_per_node"] == 1 and best["time_per_step_s"] == pytest.approx(10e-3 + 1e-3)


def test_advice_leaves_gkvs_other_axes_alone_where_their_halos_are_not_simulated(program):
    advice = program.json(
        "advise", "gkv-fx10", "--set=schedule.split=[64,1,1,1]", "--set=platform.network.link_bandwidth=0.2 GB/s"
    )
    assert {row["split"].split("x", 1)[1] for row in advice["rows"]} == {"1x1x1"}


@pytest.mark.parametrize(("progress", "times"), [("on-call", [3, 4, 5]), ("thread", [3, 4]), ("async", [3])])
def test_advice_tries_polls_and_a_progress_thread(program, progress, times):
    # 12 ms of work on 4 threads or on 3, and 2 ms for the message.
    rows = program.json("advise", "nonblocking", "--set", f"platform.mpi.progress={progress}")["rows"]
    assert rows[0]["time_per_step_s"] == pytest.approx(3e-3)
    assert set(times) <= {round(1e3 * row["time_per_step_s"], 6) for row in rows}
    assert (progress == "async") != any("schedule.tasks.sweep.poll_every" in text for text in rows[0]["settings"])


def test_advice_chooses_each_collectives_algorithm_in_a_graph(program):
    tasks = [{"op": "allreduce", "bytes": "8 MB"}, {"repeat": 1, "tasks": [{"op": "allreduce", "bytes": "0 B"}]}]
    scenario = {**plain(tasks, ranks=8), "job": {}}
    best = program.json("advise", program.write("s.json", scenario), "--set", "platform.mpi.latency=100 us")["rows"][0]
    # Halving and doubling move 14 MB in 6 rounds for the large one, and the small goes to one rank and back.
    assert best["time_per_step_s"] == pytest.approx(14e-3 + 6 * 0.1e-3 + 2 * 0.1e-3)


def test_compare_fails_past_the_limit(program):
    slower = strong_scaling()
    slower["schedule"]["parameters"]["face"] = "1.15 MB"
    program.write("old.json", program.text("run", program.write("s.json", strong_scaling()), "--json"))
    compare = ["compare", "old.json", program.write("new.json", slower), "--max-slowdown"]
    comparison = program.json(*compare, "3%")
    assert [row["change"] for row in comparison["rows"]] == pytest.approx([0.03, 0, 0.15]) and comparison["notes"] == []
    assert program.call(*compare, "2%").returncode == 3
    assert "percent" in program.refusal(*compare, "2")
    assert "different platforms" in program.text("compare", "old.json", "s.json", "--set", "platform.mpi.latency=1 us")
    assert "5 seeds" in program.text("compare", "s.json", "new.json", "--set", "job.noise.jitter=0.1")
    assert "not a whole result" in program.refusal(
        "compare", program.write("cut.json", {"format": 1, "time_s": 1}), "s.json"
    )


def test_emitted_files_replay_and_draw(program):
    program.text("emit", "gkv-fx10", "--set", "job.mapping=auto", "-o", "g.json")
    assert program.json("run", "g.json")["time_s"] == pytest.approx(
        program.json("run", "gkv-fx10", "--set", "job.mapping=auto")["time_s"]
    )
    name = program.write("s.json", plain([{"id": 'a"];\\', "op": "barrier"}, {"op": "barrier"}]))
    drawn = subprocess.run(
        ["dot", "-Tjson"],
        input=program.text("emit", name, "--format", "dot"),
        capture_output=True,
        text=True,
        check=True,
    )
    assert len(json.loads(drawn.stdout)["edges"]) == 1


def test_a_written_map_gives_the_same_time(program):
    program.text("map", "pf3d-intrepid", "--set", "job.mapping=ZYXT", "--format", "blue-gene", "-o", "map.txt")
    from_file = program.json("run", "pf3d-intrepid", "--set", 'job.mapping={"file": "map.txt", "format": "blue-gene"}')
    assert from_file["time_s"] == program.json("run", "pf3d-intrepid", "--set", "job.mapping=ZYXT")["time_s"]


def test_a_trace_of_a_million_ranks_is_small_and_has_arrows(program):
    machine = [
        "--set",
        "platform.network.shape=[128,128,64]",
        "--set",
        "schedule.split=[128,128,64]",
        "--set",
        "job.ranks_per_node=1",
    ]
    program.text("run", "halo-thread-fx10", *machine, "--trace", "t.json", "--ranks", "777777,777778")
    events = json.loads(program.read("t.json"))["traceEvents"]
    assert len(events) < 1000 and {event["pid"] - 1 for event in events} == {777777, 777778}
    starts, ends = ({event["id"]: event for event in events if event["ph"] == phase} for phase in "sf")
    assert len(starts) == 2 * 2 * 2  # Steps, stages and directions.
    assert all(ends[key]["ts"] > start["ts"] and ends[key]["pid"] != start["pid"] for key, start in starts.items())


def test_the_terminal_timeline_has_a_lane_for_each_thread(program):
    lanes = program.text("run", "overlap", "--timeline", "--ranks", "0").splitlines()
    master = next(line for line in lanes if "master" in line).split()[-1]
    assert master.count("A") / len(master) == pytest.approx(2 / 3.5, abs=0.02) and master.endswith("a")
    assert any("threads 1-3" in line for line in lanes)


def test_advice_judges_a_deep_halo_over_whole_cycles(program):
    stencil = {"kind": "stencil", "split": [2], "cells": [100], "bytes_per_cell": "0 B", "cell_work": "0 s"}
    scenario = {"platform": {**plain([])["platform"], "mpi": {"latency": "1 ms"}}, "schedule": stencil}
    scenario["platform"]["node"]["cores"] = 1
    best = program.json("advise", program.write("s.json", scenario))["rows"][0]
    assert best["time_per_step_s"] == pytest.approx(1e-3 / 4)  # One latency, for four steps.
