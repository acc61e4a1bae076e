"""Builds and runs emitted programs. Their speed is measured in bench/, so a time is checked only from below."""

import csv
import json

import pytest

from conftest import ROOT, needs_plain_build, plain
from overlapsim.program import find_program
from real_mpi import LIBRARIES, call

EXAMPLES = sorted((ROOT / "examples").rglob("*.json"))
STRICT = ["-std=c11", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-fopenmp"]
FOUR_RANKS = ["job.nodes=4", "job.ranks_per_node=1", "job.shape=null", "job.mapping=null"]
SMALL = {
    "stencil": ["schedule.split=null", "schedule.grid=null", "schedule.cells=[8,8,8]"],
    "gkv": ["schedule.split=[2,2,1,1]", "schedule.grid=[16,16,4,4,4]"],
    "fft3d": ["schedule.split=null", "schedule.grid=16"],
    "pf3d": ["schedule.split=[2,1,2]", "schedule.cells=[8,8,2]"],
    "multigrid": ["schedule.parameters.n=256", "schedule.parameters.levels=6"],
    **{name: ["schedule.parameters.n=16"] for name in ("cg", "starter", "turbulence", "wavefront")},
    "unstructured": ["schedule.parameters.cells=1000", "schedule.parameters.neighbours=2"],
}


def build(program, scenario, *settings, library="openmpi"):
    program.text("emit", scenario, "--format", "mpi", "-o", "schedule.c", *(f"--set={each}" for each in settings))
    call(f"mpicc.{library}", *STRICT, "schedule.c", "-o", "schedule", cwd=program.folder)


def launch(program, ranks, library="openmpi", status=0, before=()):
    words = [*before, f"mpirun.{library}", "-np", ranks, "./schedule", 1]
    return call("env", "OMP_WAIT_POLICY=passive", *words, cwd=program.folder, status=status)


def row_of(done):
    (row,) = csv.DictReader(done.stdout.splitlines())
    return {title: float(cell) for title, cell in row.items()}


@needs_plain_build
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_builds_and_runs_small(program, path):
    text = path.read_text()
    settings = next((small for kind, small in SMALL.items() if f'"kind": "{kind}"' in text or kind == path.stem), [])
    if path.stem not in ("overlap", "nonblocking", "latency", "imbalance", "ring"):  # These are small already.
        threads = 1 if "pf3d" in path.stem else 2
        settings = [*FOUR_RANKS, f"job.threads={threads}", "schedule.steps=2", *settings]
    if path.stem.startswith("gpu-"):
        settings += ["schedule.device=cpu"]
    if "checkpoint" in path.stem:
        settings += ["schedule.checkpoint.every=2", "schedule.checkpoint.bytes=1 MB"]
    result = program.json("run", path, *(f"--set={each}" for each in settings))
    build(program, path, *settings)
    row = row_of(launch(program, result["ranks"]))
    assert {f"stage.{stage['name']}_s" for stage in result["tasks"]} <= row.keys()
    assert row["time_per_step_s"] >= 0.9 * result["compute_s"] / result["steps"]


EVERY_CALL = [
    {"id": "shift", "op": "exchange", "axis": 1, "bytes": "100 B * (1 + rank)", "periodic": False},
    {"id": "post", "op": "exchange", "bytes": "70 kB", "blocking": False, "every": 2},
    {"id": "sweep", "op": "compute", "work": "1 ms * (1 + rank)", "poll_every": "0.1 ms"},
    {"op": "wait", "for": "post", "every": 2},
    {"op": "send", "to": "rank + 1", "tag": "1e8 + rank", "bytes": "30 kB", "only": "rank < 3", "buffered": True},
    {"op": "recv", "from": "rank - 1", "tag": "1e8 + rank - 1", "only": "rank > 0"},
    {"op": "alltoallv", "bytes": "1 kB * (1 + peer)", "axes": [0]},
    {"op": "neighbours", "edges": [[0, 3, 5000], [2, 1, 16]]},
    *({"op": op, "bytes": "4 kB", "axes": [1], "root": 1} for op in ("bcast", "reduce", "gather", "scatter")),
    *({"op": op, "bytes": "4 kB", "group": "rank < 2"} for op in ("alltoall", "allgather", "reduce_scatter")),
    {"id": "sum", "op": "allreduce", "bytes": "4 B", "blocking": False},
    {"op": "wait", "for": "sum"},
]


def on_four_ranks(tasks, **schedule):
    return plain(tasks, ranks=[2, 2], **schedule) | {"job": {"threads": 2}}


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_real_calls_are_those_of_the_schedule(program, library):
    """The recorder sees the calls that the program really makes."""
    program.write("all.json", on_four_ranks(EVERY_CALL, steps=4, rank_order="mpi-cart"))
    build(program, "all.json", library=library)
    launch(program, 4, library, before=[find_program(), "record", "-o", "seen", "--"])
    program.text("import", "seen", "-o", "seen.json")
    seen = program.json("run", "seen.json", "--set=job.ranks_per_node=1")["traffic"]["bytes"]
    # The program's own reductions of its timings add a few kilobytes.
    assert 0 <= seen - program.json("run", "all.json")["traffic"]["bytes"] < 5000


def test_fit_reads_the_table(program):
    tasks = [
        {"id": "halo", "op": "exchange", "bytes": "1 kB"},
        {"id": 'odd, "name" */', "op": "compute", "work": "cost", "on": "workers", "after": []},
        {"id": "edge", "op": "compute", "work": "1 ms", "on": "master"},
    ]
    program.write("mine.json", plain(tasks, parameters={"cost": "5 ms"}, steps=2) | {"job": {"nodes": 2, "threads": 2}})
    build(program, "mine.json")
    done = launch(program, 2)
    row = row_of(done)
    assert (row["job.nodes"], row["job.ranks_per_node"], row["job.threads"]) == (1, 2, 2)
    assert row["time_per_step_s"] >= 6e-3 and row["stage.edge_s"] >= 1e-3
    assert "stage.edge" in program.text("fit", "mine.json", program.write("times.csv", done.stdout))
    assert "another number of ranks" in launch(program, 1, status=1).stderr


def test_a_write_leaves_no_file(program):
    scenario = on_four_ranks([{"op": "write", "bytes": "1 kB"}, {"op": "write", "bytes": "1 kB", "store": "memory"}])
    scenario["platform"] = "fat-tree"
    build(program, program.write("dump.json", scenario))
    before = set(program.folder.iterdir())
    assert row_of(launch(program, 4))["communication_s"] > 0
    assert set(program.folder.iterdir()) == before


def test_what_a_program_cannot_do_is_refused(program):
    huge = program.write("huge.json", plain([{"id": "vast", "op": "exchange", "bytes": "3 GB"}]))
    assert "vast" in program.refusal("emit", huge, "--format", "mpi")
    hangs = program.write("hangs.json", plain([{"op": "recv", "from": "1 - rank"}]))
    assert "deadlock" in program.refusal("emit", hangs, "--format", "mpi").lower()


@needs_plain_build
def test_sweep_and_compare_take_the_engine(program):
    program.write("shift.json", plain([{"op": "exchange", "bytes": "face"}], parameters={"face": "1 MB"}))
    sweep = ["sweep", "shift.json", "--vary", "schedule.parameters.face=1 MB,2 MB", "--engine", "smpi"]
    # Only SMPI adds an envelope of 16 bytes.
    assert [row["time_per_step_s"] for row in program.json(*sweep)["rows"]] == pytest.approx([1.000016e-3, 2.000016e-3])
    program.write("ours.json", json.dumps(program.json("run", "shift.json")))
    comparison = program.json("compare", "ours.json", "shift.json", "--engine", "smpi")
    assert comparison["slowdown"] == pytest.approx(16e-6, rel=1e-3) and "engine" in comparison["notes"][0]
    assert "timeline" in program.refusal("run", "shift.json", "--engine", "smpi", "--timeline")
