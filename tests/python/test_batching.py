"""The switch into batching, at its real thresholds."""

import pytest

from conftest import needs_plain_build, plain


def tangled(quiet_tasks):
    """A noisy halo on a random map, and then cheap tasks, whose number tells how much of the run is left."""
    halo = {"id": "halo", "op": "exchange", "axis": "mod(i, 3)", "shift": "i < 3 ? 1 : -1", "bytes": "100 kB"}
    tasks = [
        {"op": "compute", "work": "8 ms"},
        {"repeat": 6, "tasks": [{**halo, "blocking": False}]},
        {"op": "wait", "for": "halo"},
        {"repeat": quiet_tasks, "tasks": [{"op": "compute", "work": "1 ns"}]},
    ]
    scenario = plain(tasks, axes=3)
    scenario["platform"]["network"] = {"shape": [10, 10, 10], "link_bandwidth": "1 GB/s"}
    scenario["job"] = {"nodes": 1000, "mapping": "random", "noise": {"jitter": 0.1}}
    return scenario


@needs_plain_build
def test_batching_starts_by_itself_where_much_is_left_unless_it_is_forbidden(program):
    name = program.write("s.json", tangled(2000))
    default, exact = program.json("run", name), program.json("run", name, "--exact")
    assert (default["approximate"], exact["approximate"]) == (True, False)
    assert "--exact" in default["notes"][0] and exact["notes"] == []
    assert default["time_s"] == pytest.approx(exact["time_s"], rel=0.02) and default["time_s"] != exact["time_s"]


@needs_plain_build
def test_a_run_that_is_nearly_over_stays_exact_unless_batching_is_asked_for(program):
    name = program.write("s.json", tangled(0))
    assert [program.json("run", name, *flags)["approximate"] for flags in ([], ["--approximate"])] == [False, True]
    assert "not both" in program.refusal("run", name, "--exact", "--approximate")
