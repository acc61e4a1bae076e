import json
from itertools import pairwise

import pytest

from conftest import needs_plain_build, plain


def on_gpus(tasks, **schedule):
    """A kernel's work is its time, a launch is free, and the link to the host moves 1 GB/s."""
    scenario = plain(tasks, **schedule)
    scenario["platform"]["node"]["gpus"] = {"count": 1, "speed": "1 Tflop/s", "host_bandwidth": "1 GB/s"}
    scenario["platform"]["node"]["gpus"]["memory_bandwidth"] = "1 TB/s"
    scenario["job"]["threads"] = 1
    return scenario


IN_TURN = [
    {"id": "sweep", "op": "compute", "on": "gpu", "work": "3 ms", "stream": 1},
    {"op": "sync"},
    {"id": "halo", "op": "exchange", "bytes": "2 MB", "buffer": "gpu"},
]


def test_explain_asks_about_kernels_and_not_about_cores_or_threads(program):
    answer = program.json("explain", program.write("s.json", on_gpus(IN_TURN)))
    what_if = {row["change"]: row["time_per_step_s"] for row in answer["what_if"]}
    assert what_if["kernels twice as fast"] == pytest.approx(3.5e-3) and "cores twice as fast" not in what_if
    assert answer["bounds"]["without_thread_s"] == pytest.approx(3e-3) and "with_thread_s" not in answer["bounds"]


def test_a_free_network_has_free_copies_too(program):
    copy = {"op": "copy", "direction": "to-host", "bytes": "1 MB", "stream": 1}
    answer = program.json("explain", program.write("s.json", on_gpus([IN_TURN[0], copy, *IN_TURN[1:]])))
    assert answer["result"]["time_per_step_s"] == pytest.approx(6e-3)
    assert answer["bounds"]["free_network_s"] == pytest.approx(3e-3)


def test_explain_doubles_two_equal_limits_together(program):
    name = program.write("s.json", on_gpus(IN_TURN))
    answer = program.json("explain", name, "--set=platform.mpi.rank_bandwidth=1 GB/s")
    what_if = {row["change"]: row["time_per_step_s"] for row in answer["what_if"]}
    assert what_if["links twice as fast"] == pytest.approx(5e-3)
    assert what_if["that, with links twice as fast"] == pytest.approx(4e-3)


def test_a_fit_starts_from_the_efficiency_that_gpus_have_by_default(program):
    scenario = on_gpus([{"op": "compute", "flops": "1 Gflop", "memory_traffic": "1 GB"}], device="gpu")
    times = program.write("t.csv", "job.nodes,time_per_step_s\n2,0.002\n4,0.002\n8,0.002\n")
    program.text("fit", program.write("s.json", scenario), times, "--free=auto", "-o", "fitted.json")
    assert json.loads(program.read("fitted.json"))["schedule"]["efficiency"] == pytest.approx(0.5, rel=1e-4)


def test_a_trace_has_the_kernel_on_a_lane_of_its_stream(program):
    program.text("run", program.write("s.json", on_gpus(IN_TURN)), "--ranks=0", "--trace=trace.json")
    events = json.loads(program.read("trace.json"))["traceEvents"]
    lanes = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    kernels = [event for event in events if event["name"] == "sweep" and event.get("dur", 0) > 0]
    assert [(lanes[event["tid"]], event["dur"]) for event in kernels] == [("stream 1", pytest.approx(3000))]


def test_advise_drops_staging_where_the_library_takes_gpu_buffers(program):
    scenario = on_gpus([])
    scenario["schedule"] = {"kind": "stencil", "device": "gpu", "staging": True, "cells": 100}
    scenario["schedule"] |= {"bytes_per_cell": "8 B", "cell_work": "0.01 ns"}  # Too little to hide the copies.
    assert "schedule.staging=false" in program.text("advise", program.write("s.json", scenario))


@needs_plain_build
def test_turbulence_on_lumi_g_gains_with_each_doubling_and_never_more_than_twice(program):
    settings = ["platform=lumi-g", "schedule.device=gpu", "job.ranks_per_node=8", "job.threads=1"]
    rows = program.json("sweep", "turbulence", *(f"--set={text}" for text in settings), "--vary=job.nodes=16..2048*2")
    gains = [one["time_per_step_s"] / other["time_per_step_s"] for one, other in pairwise(rows["rows"])]
    assert len(gains) == 7 and all(1 < gain <= 2 for gain in gains), gains
