"""The switch into each approximation, at its real thresholds."""

import subprocess

import pytest

from conftest import needs_plain_build, plain
from overlapsim.program import find_program


def halo(side, quiet_tasks=0, steps=1, **job):
    """A noisy halo on a torus, and then cheap tasks, whose number tells how much of the run is left."""
    faces = {"id": "halo", "op": "exchange", "axis": "mod(i, 3)", "shift": "i < 3 ? 1 : -1", "bytes": "100 kB"}
    tasks = [
        {"op": "compute", "work": "8 ms"},
        {"repeat": 6, "tasks": [{**faces, "blocking": False}]},
        {"op": "wait", "for": "halo"},
        {"repeat": quiet_tasks, "tasks": [{"op": "compute", "work": "1 ns"}]},
    ]
    scenario = plain(tasks, axes=3, steps=steps)
    scenario["platform"]["network"] = {"shape": [side] * 3, "link_bandwidth": "1 GB/s"}
    scenario["job"] = {"nodes": side**3, "noise": {"jitter": 0.1}, **job}
    return scenario


@needs_plain_build
def test_slack_starts_by_itself_where_much_is_left_unless_it_is_forbidden(program):
    name = program.write("s.json", halo(16, 200, mapping="random"))
    default, exact = program.json("run", name), program.json("run", name, "--exact")
    assert (default["approximate"], exact["approximate"]) == (True, False)
    assert "--exact" in default["notes"][0] and exact["notes"] == []
    assert default["time_s"] == pytest.approx(exact["time_s"], rel=0.02)


@needs_plain_build
def test_a_run_that_is_nearly_over_stays_exact_unless_more_is_asked_for(program):
    name = program.write("s.json", halo(10, mapping="random"))
    assert [program.json("run", name, *flags)["approximate"] for flags in ([], ["--approximate"])] == [False, True]
    assert "not both" in program.refusal("run", name, "--exact", "--approximate")


@needs_plain_build
def test_a_large_noisy_job_is_sampled_and_a_long_one_extrapolated(program):
    # A step takes its 1 ms, no more than all of the jitter, and 0.1 ms for the faces.
    large = program.json("run", program.write("large.json", halo(100)))
    assert large["approximate"] and large["simulated"]["ranks"] < 200_000
    assert large["time_s"] == pytest.approx(1.2e-3, rel=1e-3)
    long = program.json("run", program.write("long.json", halo(4, steps=10**7)))
    assert long["approximate"] and long["simulated"]["steps"] < 10**5
    assert 1.15e-3 < long["time_per_step_s"] < 1.2e-3


@needs_plain_build
def test_a_run_that_is_headed_for_hours_says_so_on_a_pipe(program):
    command = [find_program(), "run", program.write("s.json", halo(8, steps=10**8)), "--exact"]
    with subprocess.Popen(command, cwd=program.folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "minutes" in process.stderr.readline()
        finally:
            process.kill()


@needs_plain_build
def test_advice_from_rough_runs_shows_the_times_of_real_ones(program):
    scenario = halo(16, steps=8, noise={"jitter": 0.02})
    scenario["platform"]["mpi"] = {"progress": "on-call", "eager_limit": "1 kB"}
    compute, faces, wait, _ = scenario["schedule"]["tasks"]
    scenario["schedule"]["tasks"] = [faces, compute, wait]
    name = program.write("s.json", scenario)
    advice = program.json("advise", name, "--top", "2")
    assert advice["rows"][0]["gain"] > 1
    for row in advice["rows"]:
        settings = [f"--set={setting}" for setting in row["settings"]]
        assert program.json("run", name, *settings)["time_per_step_s"] == row["time_per_step_s"]
