import pytest

from conftest import strong_scaling

FREE = ["--free", "schedule.parameters.cost", "platform.network.link_bandwidth"]
# 160 ms / 8 / nodes + 1 MB at 0.25 GB/s
TABLE = "job.nodes,time_per_step_s\n2,0.014\n4,0.009\n8,0.0065\n"


def values(fit):
    return [parameter["value"] for parameter in fit["parameters"]]


def test_fit_recovers_a_formula_and_writes_the_scenario(program):
    fit = program.json("fit", program.write("in/s.json", strong_scaling()), program.write("m.csv", TABLE), *FREE)
    assert values(fit) == pytest.approx([0.16, 0.25e9], rel=1e-4)
    assert all(parameter["determined"] for parameter in fit["parameters"])
    assert program.json("run", "s.fitted.json", "--set", "job.nodes=20")["time_s"] == pytest.approx(0.005, rel=1e-4)
    assert program.json("fit", "in/s.json", "m.csv", *FREE)["output"] == "s.fitted-2.json"
    assert "input" in program.refusal("fit", "in/s.json", "m.csv", *FREE, "-o", "m.csv")


def test_fit_recovers_parameters_from_a_sweeps_own_table(program):
    truth = ["--set", "schedule.efficiency=0.13", "--set", "platform.mpi.alltoall_bandwidth=1 GB/s"]
    program.text(
        "sweep",
        "gkv-fx10",
        *truth,
        "--vary",
        "job.nodes=32,64,128",
        "--vary",
        "schedule.overlap=none,partial",
        "-o",
        "m.csv",
    )
    fit = program.json(
        "fit", "gkv-fx10", "m.csv", "--free", "schedule.efficiency", "platform.mpi.alltoall_bandwidth", "--holdout"
    )
    assert values(fit) == pytest.approx([0.13, 1e9], rel=1e-4)
    assert {row["nodes"] for row in fit["rows"] if row["held_out"]} == {128}
    assert max(abs(row["error"]) for row in fit["rows"]) < 1e-4


def test_a_held_out_row_does_not_move_the_fit(program):
    table = program.write("m.csv", TABLE + "16,0.0105\n")
    fit = program.json("fit", program.write("s.json", strong_scaling()), table, *FREE, "--holdout")
    assert fit["rows"][-1]["error"] == pytest.approx(-0.5, abs=1e-3)


def test_fit_says_what_the_data_cannot_determine(program):
    free = [*FREE, "schedule.parameters.face", "platform.mpi.node_latency"]
    fit = program.json("fit", program.write("s.json", strong_scaling()), program.write("m.csv", TABLE), *free)
    assert [parameter["determined"] for parameter in fit["parameters"]] == [True, False, False, False]


def test_a_prediction_over_unmeasured_links_says_so(program):
    table = program.write("m.csv", "nodes,total time (ms)\n4,90\n8,50\n")
    program.text("fit", "starter", table, "--free", "schedule.parameters.cell", "-o", "f.json")
    assert program.json("run", "f.json", "--set", "job.nodes=16")["notes"] == []
    assert "level 1 uplink" in program.json("run", "f.json", "--set", "job.nodes=32")["notes"][0]


@pytest.mark.parametrize(
    "table",
    [
        "\ufeffJob.Nodes,Time_Per_Step_S\r\n2,0.014\r\n\r\n,\r\n4,0.009\r\n",
        "Timings, March\nnodes;time [ms]\n2;14,0\n4;9,000\n",
        'sep=\t\n"nodes"\ttime\tnote\n2\t14 ms\t"a, ""b"""\n# later\n4\t9000 us\t\n',
        "time_us,ranks,job.nodes,\r14000,2,2,\r9000,4,4,\r",
        "Number of nodes,Wall time [ms],Speed-up,Efficiency (%),std_s,grid\n2,14,1,100,0.1,512\n4,9,1.6,78,0.2,512\n",
        "# of MPI tasks,Elapsed (s)\n2,0.014\n4,0.009\n",
        "cores,runtime_ms\n16,14\n32,9\n",
        ",nodes,time_s\n0,2,0.014\n1,3,NaN\n2,4,0.009\n3,8,n/a\n",
        "# The time on all nodes\n# nodes  time (s)\n     2  0.014\n     4  0.009\n",
    ],
)
def test_tables_as_people_save_them_read_alike(program, table):
    rows = program.json("fit", program.write("s.json", strong_scaling()), program.write("m.csv", table))["rows"]
    assert [(row["nodes"], round(row["measured_s"], 9)) for row in rows] == [(2, 0.014), (4, 0.009)]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("nodes,time\n2,14\n", "needs a unit"),
        ("nodes,time_s\n2,0,014\n", "row 2"),
        ('nodes,time_ms\n2,"1,400"\n', "thousands"),
        ("nodes,time_s\n2,1\n,2\n", "row 3"),
        ("nodes,time_s\n2,1\nTotal,1\n", "row 3"),
        ("nodes,ranks_per_node,ranks,time_s\n2,1,16,1\n", "16 ranks"),
        ("nodes,mesh,time_s\n2,100,1\n4,200,1\n", '--skip "mesh"'),
        ("nodes,hola_s\n2,1\n", 'Did you mean "halo"'),
        ("nodes,time_s,time_ms\n2,1,1\n", "twice"),
        ("nodes,time_s\n2,1\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(program, table, cause):
    said = program.refusal("fit", program.write("s.json", strong_scaling()), program.write("m.csv", table), *FREE)
    assert "m.csv" in said and cause in said


def test_time_is_ambiguous_with_several_steps(program):
    fit = ["fit", program.write("s.json", strong_scaling()), "m.csv", "--set", "schedule.steps=10"]
    program.write("m.csv", "nodes,time_s\n2,0.05\n")
    assert "total_time_s" in program.refusal(*fit)
    program.write("m.csv", "nodes,total_time_s\n2,0.05\n")
    assert program.json(*fit)["rows"][0]["error"] == pytest.approx(0, abs=1e-9)


def test_a_column_can_be_explained_or_skipped(program):
    table = program.write("m.csv", "boxes,day,secs\n2,1,0.014\n4,2,0.009\n")
    fit = [
        "fit",
        program.write("s.json", strong_scaling()),
        table,
        "--column",
        "boxes=nodes",
        "--column",
        "secs=time_s",
    ]
    assert [row["nodes"] for row in program.json(*fit, "--skip", "day")["rows"]] == [2, 4]
    assert "night" in program.refusal(*fit, "--skip", "night")


def test_a_fit_keeps_within_its_bounds(program):
    fit = ["fit", program.write("s.json", strong_scaling())]
    link = program.json(*fit, program.write("m.csv", TABLE), *FREE[:2], FREE[2] + "=0.5 GB/s..2 GB/s")["parameters"][1]
    assert link["value"] == pytest.approx(0.5e9, rel=0.02) and not link["determined"]
    # These times leave nothing for the messages.
    link = program.json(*fit, program.write("m.csv", "nodes,time_s\n2,0.01\n4,0.0049\n8,0.0023\n"), *FREE)[
        "parameters"
    ][1]
    assert link["value"] <= 30e9 and not link["determined"]
    assert "whole numbers" in program.refusal("fit", "starter", "m.csv", "--free", "platform.network.up.0")


def test_auto_frees_what_matters_and_gives_intervals_that_grow(program):
    fit = program.json(
        "fit", program.write("s.json", strong_scaling()), program.write("m.csv", TABLE), "--free", "auto"
    )
    paths = {parameter["path"] for parameter in fit["parameters"]}
    assert {"schedule.parameters.cost", "schedule.message_cost"} <= paths and "schedule.efficiency" not in paths
    assert max(abs(row["error"]) for row in fit["rows"]) < 0.08
    rows = program.json("sweep", "s.fitted.json", "--vary", "job.nodes=8,16,64")["rows"]
    widths = [row["high_s"] / row["low_s"] for row in rows]
    assert widths == sorted(set(widths)) and rows[0]["low_s"] < 0.0065 < rows[0]["high_s"]
    assert rows[2]["measure_next"] == "a run on 32 nodes"
    assert "8 times in 10" in program.text("run", "s.fitted.json")


def test_a_run_names_the_estimate_that_decides_it(program):
    tasks = [{"op": "compute", "memory_traffic": "10 GB"}]
    name = program.write(
        "s.json", {"platform": "fat-tree", "job": {"nodes": 1}, "schedule": {"kind": "graph", "tasks": tasks}}
    )
    assert program.json("run", name)["rests_on_estimate"] == "node.memory_bandwidth"
    assert "rests_on_estimate" not in program.json("run", name, "--set", "platform.node.memory_bandwidth=200 GB/s")


def test_a_fitted_scenario_keeps_its_drift_and_a_drift_of_zero_stays(program):
    fit = ["fit", program.write("s.json", strong_scaling()), program.write("m.csv", TABLE), "--free", "auto"]
    program.text(*fit, "-o", "f.json")
    program.text("sweep", "f.json", "--vary", "job.nodes=2,32", "-o", "own.csv")
    for more in ([], FREE[:2]):
        assert max(abs(row["error"]) for row in program.json("fit", "f.json", "own.csv", *more)["rows"]) < 1e-4
    assert program.json(*fit, "--set", "fitted.drift=0")["scenario"]["fitted"]["drift"] == 0


def test_iterations_divide_a_total_and_a_wild_fit_is_pointed_out(program):
    fit = ["fit", program.write("s.json", strong_scaling()), "m.csv"]
    program.write("m.csv", "Nodes,Iterations,Wall time [ms]\n2,1000,14000\n4,1000,9000\n")
    rows = program.json(*fit, "--column", "Wall time [ms]=total_time")["rows"]
    assert [row["measured_s"] for row in rows] == pytest.approx([0.014, 0.009])
    program.write("m.csv", "nodes,time_s\n2,14\n4,9\n")
    assert "units" in " ".join(program.json(*fit, "--free", "auto")["notes"])
