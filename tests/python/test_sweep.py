import csv
import io
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from conftest import plain, strong_scaling
from overlapsim.program import find_program


def test_strong_scaling_gives_speedup_efficiency_and_node_hours(program):
    rows = program.json("sweep", program.write("s.json", strong_scaling()), "--vary", "job.nodes=2..8*2")["rows"]
    assert [row["time_per_step_s"] for row in rows] == pytest.approx([5e-3, 3e-3, 2e-3])
    assert [row["speedup"] for row in rows] == pytest.approx([1, 5 / 3, 2.5])
    assert [row["efficiency"] for row in rows] == pytest.approx([1, 5 / 6, 0.625])
    assert rows[2]["node_hours"] == pytest.approx(8 * 2e-3 / 3600)


def test_settings_that_move_together_make_weak_scaling(program):
    rows = program.json(
        *["sweep", program.write("s.json", strong_scaling()), "--vary", "job.nodes=2,8"],
        *["--with", "schedule.parameters.cost=16 ms,64 ms", "--vary", "schedule.parameters.face=3 MB,1 MB"],
    )["rows"]
    assert [(row["scaling"], round(row["efficiency"], 9), round(row["gain"], 9)) for row in rows] == [
        ("weak", 1, 1),
        ("weak", 1, 2),
    ] * 2


def test_an_impossible_point_is_a_row_with_its_reason(program):
    name = program.write("s.json", strong_scaling())
    rows = program.json("sweep", name, "--vary", "job.nodes=2,65")["rows"]
    assert "reason" not in rows[0] and "has 64" in rows[1]["reason"]
    assert "unknown key" in program.refusal("sweep", name, "--vary", "job.nodse=2,4")
    assert "--with" in program.refusal("sweep", name, "--vary", "job.nodes=2,4", "--with", "job.threads=1")


def test_seeds_give_the_mean_and_the_spread(program):
    name = program.write("s.json", plain([{"op": "compute", "work": "8 s", "only": [0]}]))
    (row,) = program.json("sweep", name, "--set", "job.noise.jitter=1", "--seeds", 150)["rows"]
    assert row["time_per_step_s"] == pytest.approx(1.5, abs=0.07)
    assert row["spread_s"] == pytest.approx(12**-0.5, rel=0.12)


def test_measured_costs_need_their_threads_to_sweep_threads(program):
    sweep = ["sweep", "gkv-fx10", "--set", "schedule.costs.rsc=1 s", "--vary", "job.threads=4,8"]
    assert "costs.threads" in program.refusal(*sweep)
    assert "costs.threads" in program.refusal(
        *sweep[:-1], "platform=fx10,fugaku", "--set", "schedule.costs.threads=null"
    )
    rows = program.json(*sweep, "--set", "schedule.costs.threads=8", "--set", "schedule.overlap=none")["rows"]
    # Each of the four stages also forks its threads: 1 us, and 0.2 us for each doubling.
    assert [row["stage.rsc_s"] for row in rows] == pytest.approx([2 + 4 * 1.4e-6, 1 + 4 * 1.6e-6])


def test_text_in_csv_is_no_formula(program):
    name = program.write("s.json", strong_scaling())
    table = program.text(
        "sweep", name, "--csv", "--vary", r'description="=1+1","a,\"b\"",@x', "--vary", "schedule.tasks.halo.shift=-1"
    )
    assert [row[:2] for row in csv.reader(io.StringIO(table))][1:] == [["'=1+1", "-1"], ['a,"b"', "-1"], ["'@x", "-1"]]


ENDLESS = ["s.json", "--set", "job.noise.jitter=0.1", "--jobs", "1", "-o", "out.csv"]


def start_endless_sweep(program):
    """Returns once the first point is saved, and the second, which would take hours, is running."""
    program.write("s.json", strong_scaling())
    command = [find_program(), "sweep", *ENDLESS, "--vary", "schedule.steps=1,1000000000"]
    process = subprocess.Popen(command, cwd=program.folder, stderr=subprocess.PIPE, text=True)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while process.poll() is None and not ((program.folder / "out.csv.partial").exists() and children.read_text()):
        time.sleep(0.01)
    return process, int(children.read_text())


def test_an_interrupted_sweep_resumes(program):
    process, worker = start_endless_sweep(program)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)  # The worker holds the pipe too, so this also waits for its end.
    assert process.returncode == -signal.SIGINT and worker and not (program.folder / "out.csv").exists()

    key, saved = json.loads(program.read("out.csv.partial"))
    program.write("out.csv.partial", json.dumps([key, {**saved, "time_per_step_s": 42}]) + '\n["torn')
    rows = program.json("sweep", *ENDLESS, "--vary", "schedule.steps=1,2")["rows"]
    assert rows[0]["time_per_step_s"] == 42 and rows[1]["time_per_step_s"] < 1
    assert len(program.read("out.csv").splitlines()) == 3 and not (program.folder / "out.csv.partial").exists()

    program.write("out.csv.partial", json.dumps([key, {**saved, "time_per_step_s": 42}]))
    changed = program.json("sweep", *ENDLESS, "--vary", "schedule.steps=1,2", "--set", "job.threads=4")["rows"]
    assert changed[0]["time_per_step_s"] < 1


def test_a_killed_worker_is_an_error(program):
    process, worker = start_endless_sweep(program)
    os.kill(worker, signal.SIGKILL)
    assert "worker" in process.communicate(timeout=60)[1]
    assert process.returncode == 1 and not (program.folder / "out.csv").exists()


@pytest.mark.parametrize(
    ("written", "settings", "split"),
    [
        ({"split": [2, 2, 2], "cells": 100}, [], "3x3x3"),
        ({"split": [2, 2, 2], "cells": 100}, ["schedule.split=null"], "3x3x3"),
        ({"split": [2, 2, 2], "cells": [9, 9, 9]}, ["schedule.cells=100"], "3x3x3"),
        ({"split": [1, 1, 1], "cells": 100}, [], "3x3x3"),
        ({"cells": [9, 9, 9]}, ["schedule.cells=100"], "3x3x3"),
        ({"cells": [9, 9, 9]}, ["schedule.cells=null", "schedule.grid=300"], "3x3x3"),
        ({"split": [1, 1, 8], "cells": 100}, [], "1x1x27"),
        ({"split": [0, 3, 0], "cells": 100}, [], "3x3x3"),
    ],
)
def test_a_stencil_keeps_its_axes_on_other_nodes(program, written, settings, split):
    stencil = {"kind": "stencil", "bytes_per_cell": "8 B", "cell_work": "8 ns", **written}
    name = program.write("s.json", {"platform": plain([])["platform"], "schedule": stencil})
    (row,) = program.json("sweep", name, "--vary=job.nodes=27", *(f"--set={setting}" for setting in settings))["rows"]
    faces = 2 * sum(side != "1" for side in split.split("x"))
    assert row["split"] == split and row["time_per_step_s"] == pytest.approx(1e-3 + faces * 8 * 100**2 / 1e9)


@pytest.mark.parametrize(
    ("tasks", "scaling", "speedup"),
    [
        ([{"op": "compute", "work": "8 s"}, {"op": "compute", "work": "8 s / ranks"}], "strong", 2 / (1 + 1 / 64)),
        ([{"op": "compute", "work": "8 s"}, {"op": "compute", "work": "8 s", "only": [0]}], "weak", 64),
    ],
)
def test_a_serial_part_does_not_make_strong_scaling_weak(program, tasks, scaling, speedup):
    row = program.json("sweep", program.write("s.json", plain(tasks)), "--vary", "job.nodes=1,64")["rows"][1]
    assert row["scaling"] == scaling and row["speedup"] == pytest.approx(speedup)


def test_a_row_with_more_ranks_of_the_same_work_is_marked_as_another_problem(program):
    sweep = ["sweep", program.write("s.json", strong_scaling()), "--vary", "job.ranks_per_node=1,4"]
    assert "times the work" not in program.text(*sweep)
    assert "4 times the work" in program.text(*sweep, "--set", "schedule.tasks.sweep.work=1 s")


@pytest.mark.parametrize("size", [{"cells": [64, 64, 1]}, {"grid": [512, 512, 1]}])
def test_a_flat_stencil_stays_flat(program, size):
    stencil = {"kind": "stencil", "split": [2, 2, 1], "bytes_per_cell": "8 B", "cell_work": "8 ns", **size}
    name = program.write("s.json", {"platform": plain([])["platform"], "schedule": stencil})
    assert [row["split"] for row in program.json("sweep", name, "--vary=job.nodes=8,64")["rows"]] == ["4x2x1", "8x8x1"]
