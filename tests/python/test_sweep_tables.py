import csv
import io
import json
import re
import subprocess

import pytest

from conftest import ROOT, plain, strong_scaling
from overlapsim.program import find_program


def two_ways():
    """A step takes 8 ms / nodes + 1 ms, or with `other`, 12 ms / nodes. The two are level on 4 nodes."""
    scenario = strong_scaling()
    scenario["schedule"]["parameters"] = {"other": 0, "cost": "64 ms + other * 32 ms", "face": "(1 - other) * 1 MB"}
    return scenario


BOTH_WAYS = ["--vary=job.nodes=2..8*2", "--vary=schedule.parameters.other=0,1"]


def printed(program, *arguments):
    """The table's rows by their titles, and its caption."""
    table, _, caption = program.text("sweep", *arguments).partition("\n\n")
    titles, *rows = (re.split(r"\s{2,}", line) for line in table.splitlines())
    return [dict(zip(titles, row, strict=False)) for row in rows], caption


def test_all_speedups_have_one_baseline_and_each_efficiency_its_own(program):
    rows = program.json("sweep", program.write("s.json", two_ways()), *BOTH_WAYS)["rows"]
    assert [row["speedup"] for row in rows] == pytest.approx([5 / time for time in (5, 6, 3, 3, 2, 1.5)])
    assert [row["efficiency"] for row in rows] == pytest.approx([1, 1, 5 / 6, 1, 0.625, 1])


def test_the_winner_a_tie_and_a_crossover_are_marked(program):
    rows, caption = printed(program, program.write("s.json", two_ways()), *BOTH_WAYS)
    assert [row.get("verdict") for row in rows] == ["fastest", None, "tie", "tie", None, "fastest: crossover from 0"]
    assert "Strong scaling" in caption and "2 nodes, other: 0" in caption


def test_with_three_axes_a_crossover_is_along_the_first(program):
    scenario = two_ways()
    axes = ["--vary=job.threads=1,8", "--vary=schedule.steps=1,2", "--vary=schedule.parameters.other=0,1"]
    scenario["job"]["nodes"] = 8  # One thread takes 8 + 1 ms against 12, and eight take 1 + 1 ms against 1.5.
    rows = program.json("sweep", program.write("s.json", scenario), *axes)["rows"]
    assert [row.get("overtakes") for row in rows] == [None] * 5 + ["0", None, "0"]


def test_a_lead_within_the_spread_is_a_tie(program):
    sweep = ["sweep", program.write("s.json", strong_scaling()), "--vary=schedule.parameters.cost=64 ms,66 ms"]
    noisy = program.json(*sweep, "--set=job.noise.jitter=0.5", "--seeds=8")["rows"]
    assert [row["verdict"] for row in noisy] == ["tie", "tie"]
    assert [row.get("verdict") for row in program.json(*sweep)["rows"]] == ["fastest", None]


def test_another_problem_cannot_win(program):
    name = program.write("s.json", plain([{"op": "compute", "work": "1 s"}]))
    assert [row.get("verdict") for row in program.json("sweep", name, "--vary=job.ranks_per_node=1,4")["rows"]] == [
        None
    ] * 2


def test_the_columns_of_the_parts_add_up_to_the_step(program):
    tasks = [
        {"op": "compute", "work": "8 ms * (1 + rank)"},
        {"op": "compute", "work": "1 ms", "on": "master"},
        {"op": "exchange", "bytes": "1 MB"},
        {"op": "exchange", "bytes": "1 MB"},
    ]
    (row,), caption = printed(program, program.write("s.json", plain(tasks)), "--vary=job.nodes=2")
    expected = {"per step": "5 ms", "compute": "1.625 ms", "exposed": "2 ms", "imbalance": "500 us", "idle": "875 us"}
    assert {title: row[title] for title in expected} == expected
    assert "is compute + exposed + imbalance + idle" in caption


def test_a_note_that_several_runs_have_is_printed_once(program):
    name = program.write("s.json", plain([{"op": "compute", "work": "1 s"}], notes=["Mind the gap."]))
    rows, caption = printed(program, name, "--vary=job.nodes=2,4")
    assert [row["remark"] for row in rows] == ["note 1"] * 2 and caption.count("Note 1: Mind the gap.") == 1


def test_weak_scaling_is_named(program):
    name = program.write("s.json", plain([{"op": "compute", "work": "1 s"}]))
    assert "Weak scaling" in printed(program, name, "--vary=job.nodes=2,4")[1]


def test_settings_are_put_in_words(program):
    vary = ["job.nodes=1", "job.ranks_per_node=2", "schedule.tasks.halo.after=[]", "schedule.tasks.halo.periodic=false"]
    vary += ["platform.network.link_bandwidth=2 GB/s", "schedule.ranks=[2,1]"]
    sweep = program.json("sweep", program.write("s.json", strong_scaling()), *(f"--vary={text}" for text in vary))
    assert sweep["labels"] == [
        [
            "1 node",
            "2 ranks per node",
            "halo after nothing",
            "without halo periodic",
            "link bandwidth: 2 GB/s",
            "ranks: 2x1",
        ]
    ]


def as_a_spreadsheet_saves_it(text):
    saved = io.StringIO()
    rows = [[re.sub(r"^(-?\d+)\.", r"\1,", cell) for cell in row] for row in csv.reader(io.StringIO(text))]
    csv.writer(saved, delimiter=";").writerows([["Our sweep"], [], *([*row, "my remark"] for row in rows), [""] * 3])
    return "\ufeff" + saved.getvalue()


@pytest.mark.parametrize(
    "axes",
    [
        BOTH_WAYS,
        ["--vary=job.nodes=2,8,65", "--with=schedule.tasks.halo.after=[],null,[]", "--vary=job.noise.jitter=0,0.5"],
        ["--vary=job.threads=8", "--vary=job.ranks_per_node=1", "--vary=description==1,b"],
    ],
)
def test_a_saved_sweep_reads_as_the_one_that_ran(program, axes):
    ran = program.json("sweep", program.write("s.json", two_ways()), *axes, "-o", "saved.csv")
    program.write("saved.json", ran)
    program.write("SHEET.CSV", as_a_spreadsheet_saves_it(program.read("saved.csv")))
    for name in ("saved.csv", "saved.json", "SHEET.CSV"):
        assert program.json("sweep", name) == {**ran, "loaded_from": name}


def test_a_sweep_of_the_first_release_is_read(program):
    rows = program.json("sweep", ROOT / "tests" / "released" / "0.1.0" / "sweep.csv")["rows"]
    assert (rows[1]["speedup"], rows[1]["verdict"]) == (pytest.approx(124.7 / 93.85), "fastest")


def test_a_saved_sweep_is_not_changed_and_a_broken_one_is_refused(program):
    program.text("sweep", program.write("s.json", two_ways()), *BOTH_WAYS, "-o", "saved.csv")
    text = program.read("saved.csv")
    assert "not run again" in program.refusal("sweep", "saved.csv", "--set=job.nodes=4")
    assert "no timelines" in program.refusal("report", "saved.csv")
    program.refusal("sweep", "saved.csv", "-o", "saved.csv")
    assert program.read("saved.csv") == text
    for broken, cause in [
        ("nodes,time_s\n2,1\n", "node_hours"),
        (text.splitlines()[0], "no run"),
        (text.replace("time_per_step_s", "time"), "time_per_step_s"),
        (text + "16\n", "run 7 has no value for schedule.parameters.other"),
        (text.replace(",0.005,", ",soon,"), "soon"),
    ]:
        assert cause in program.refusal("sweep", program.write("broken.csv", broken))
    assert "missing" in program.refusal("sweep", program.write("broken.json", {"varied": []}))


def write_mix(program):
    """The first takes as long as its message, and the second does not use the network."""
    talks = program.write("talks.json", plain([{"op": "exchange", "bytes": "1 MB"}]))
    return [talks, program.write("works.json", plain([{"op": "compute", "work": "8 s"}]))]


def test_a_mix_weighs_each_scenario_by_its_share_of_the_first_point(program):
    sweep = ["sweep", *write_mix(program), "--vary=platform.network.link_bandwidth=1 GB/s,2 GB/s"]
    mix = program.json(*sweep, "--weights=75%,25%", "-o", "mix.csv")
    assert [row["gain"] for row in mix["rows"]] == pytest.approx([1, 1 / (0.75 / 2 + 0.25)])
    assert mix["rows"][1]["verdict"] == "best"
    assert program.json("sweep", "mix.csv") == {**mix, "loaded_from": "mix.csv"}
    assert program.json(*sweep)["rows"][1]["gain"] == pytest.approx(1 / 0.75)
    rows = [json.loads(program.text(*sweep, "--weights=3,1", f"--point={point}")) for point in (1, 2)]
    assert program.json(*sweep, "--rows", program.write("rows.json", rows)) == mix


def test_a_mix_names_the_scenario_that_cannot_run_and_bad_weights(program):
    names = write_mix(program)
    rows = program.json("sweep", *names, "--vary=job.nodes=65,2,4")["rows"]
    assert rows[0]["reason"].startswith("talks.json: ") and [row["gain"] for row in rows[1:]] == pytest.approx([1, 0.5])
    assert "one for each" in program.refusal("sweep", *names, "--weights=1")
    assert "too small" in program.refusal("sweep", *names, "--weights=1,-1")
    assert "twice" in program.refusal("sweep", names[0], names[0])


def test_a_mix_refuses_threads_that_a_scenarios_measured_costs_do_not_hold_for(program):
    measured = {
        "platform": "fx10",
        "job": {"nodes": 32},
        "schedule": {"kind": "gkv", "grid": [64, 64, 8, 8, 8], "costs": {"rsc": "1 s"}, "split": [4, 2, 2, 2]},
    }
    mix = [program.write("measured.json", measured), "cg"]
    assert "costs.threads" in program.refusal("sweep", *mix, "--vary=job.threads=4,8")


def test_a_scenario_may_come_through_a_pipe(program):
    command = f"{find_program()} sweep <(cat {program.write('s.json', strong_scaling())}) --vary=job.nodes=2"
    assert "5 ms" in subprocess.check_output(["bash", "-c", command], cwd=program.folder, text=True)


def test_a_taper_divides_what_leaves_a_leaf_switch(program):
    scenario = plain([{"op": "exchange", "shift": 4, "bytes": "1 MB"}])
    scenario["job"]["nodes"] = 8
    scenario["platform"]["network"] = {"down": [4, 2], "up": [4], "link_bandwidth": "1 GB/s"}
    rows = program.json("sweep", program.write("s.json", scenario), "--vary=platform.network.taper=1,2,4")["rows"]
    assert [row["time_per_step_s"] for row in rows] == pytest.approx([1e-3, 2e-3, 4e-3])
    assert "fat-tree" in program.refusal("run", "fft-k", "--set=platform.network.taper=2")
