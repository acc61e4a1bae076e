import json

import pytest

SIZES = [2**power for power in range(23)]
BASE = {
    "node": {"cores": 4, "core_speed": "1 Gflop/s"},
    "network": {"nodes": 16, "link_bandwidth": "1 GB/s"},
    "mpi": {"algorithms": {"alltoall": [{"algorithm": "direct"}]}},
}


def one_way(size):
    """In us: eager up to 8 KiB, then a handshake and the whole link."""
    return 1.5 + size / 4000 if size <= 8192 else 4.5 + size / 10_000


def all_to_all(size, nodes):
    """In us, with a rank a node: a start-up, and a link that loses 0.3 (1 - 1/n) to n streams."""
    streams = nodes - 1
    link = size * streams / 10_000 / (1 - 0.3 * (1 - 1 / streams))
    return 12 + (1.5 + max(link, size / 4000) if size <= 8192 else 4.5 + link)


def osu(title, rows):
    return f"# OSU MPI {title} Test v7.3\n# Datatype: MPI_CHAR.\n# Size  Value\n" + "".join(
        f"{size} {value:.2f}\n" for size, value in rows
    )


def imb_alltoall(ranks):
    rows = "".join(f"{size:13} 1000 0.10 99999.00 {all_to_all(size, ranks):.2f}\n" for size in SIZES[:-1])
    header = " #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n"
    return f"# Benchmarking Alltoall\n# #processes = {ranks}\n{header}{rows}{SIZES[-1]} out-of-mem.; needed X= 1.0 GB\n"


@pytest.fixture
def calibrate(program):
    program.write("latency.txt", osu("Latency", [(size, one_way(size)) for size in [0, *SIZES]]))
    return ["calibrate", "--base", program.write("base.json", BASE), "latency.txt"]


def test_calibration_recovers_a_machine(program, calibrate):
    program.write("imb.txt", imb_alltoall(4) + imb_alltoall(8) + "# All processes entering MPI_Finalize\n")
    program.write("bw.txt", osu("Bandwidth", [(size, 10_000) for size in SIZES[-4:]]))
    said = program.text(*calibrate, "bw.txt", "imb.txt@8/8", "-o", program.write("out/ours.json", ""))
    assert "out-of-mem" in said and "mean error" in said
    platform = json.loads(program.read("out/ours.json"))
    assert platform["extends"] == "../base.json" and platform["network"]["link_bandwidth"] == "10 GB/s"
    assert platform["network"]["crowding_loss"] == pytest.approx(0.3, abs=0.01)

    for task, ranks, expected in [
        ({"op": "exchange", "bytes": "3000 B"}, 2, one_way(3000)),
        ({"op": "exchange", "bytes": "100 kB"}, 2, one_way(100_000)),
        ({"op": "alltoall", "bytes": "50 kB"}, 16, all_to_all(50_000, 16)),
    ]:
        scenario = {"platform": "out/ours.json", "schedule": {"kind": "graph", "ranks": ranks, "tasks": [task]}}
        assert program.json("run", program.write("s.json", scenario))["time_s"] == pytest.approx(
            expected * 1e-6, rel=0.03
        )


def test_calibration_asks_for_missing_counts(program, calibrate):
    program.write(
        "a2a.txt", osu("All-to-All Personalized Exchange Latency", [(size, all_to_all(size, 4)) for size in SIZES])
    )
    assert "a2a.txt@RANKS/NODES" in program.refusal(*calibrate, "a2a.txt")
    assert (
        "alltoall"
        in json.loads(program.text(*calibrate, "a2a.txt", "--ranks", 4, "--nodes", 4))["mpi"]["collective_latency"]
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (osu("Latency", [(1, 1.5)]) + "[n1:77] Signal: Segmentation fault (11)\n", "crashed"),
        (osu("Latency", []), "no rows"),
        (osu("Latency", [(1, 1.5)]) + "2\n", "cut short"),
        (osu("Bandwidth", []) + "1 0.95 Fail\n", "validation"),
        (osu("Bi-Directional Bandwidth", [(1, 1.5)]), "no table"),
    ],
)
def test_a_broken_run_is_refused_by_name(program, calibrate, text, cause):
    said = program.refusal(*calibrate, program.write("broken.txt", text))
    assert "broken.txt" in said and cause in said


def test_small_messages_set_no_cap_on_large_ones(program, calibrate):
    program.write("latency.txt", osu("Latency", [(size, one_way(size)) for size in SIZES[:11]]))
    program.write("bw.txt", osu("Bandwidth", [(size, 10_000) for size in SIZES[-4:]]))
    program.text(*calibrate, "bw.txt", "-o", "ours.json")
    tasks = [{"op": "exchange", "bytes": "1 GB"}]
    name = program.write("s.json", {"platform": "ours.json", "schedule": {"kind": "graph", "ranks": 2, "tasks": tasks}})
    rows = program.json("sweep", name, "--vary", "platform.network.link_bandwidth=10 GB/s,20 GB/s")["rows"]
    assert [row["time_per_step_s"] for row in rows] == pytest.approx([0.1, 0.05], rel=1e-3)


def test_a_shape_on_a_torus_is_replayed(program):
    # The middle link of a line of 8 nodes carries 4 x 4 messages each way.
    base = {**BASE, "network": {"shape": [16, 16], "link_bandwidth": "1 GB/s"}}
    table = osu("All-to-All Personalized Exchange Latency", [(size, 16 * size / 1000) for size in (2**13, 2**14)])
    calibrate = ["calibrate", "--base", program.write("base.json", base), "-o", "ours.json"]
    program.text(*calibrate, program.write("a2a.txt", table) + "@8/8x1")
    assert json.loads(program.read("ours.json"))["network"]["crowding_loss"] < 0.01
    program.text(*calibrate, "a2a.txt@8/4x2")
    assert json.loads(program.read("ours.json"))["network"]["crowding_loss"] > 0.1
    assert "job.shape" in program.refusal(*calibrate, "a2a.txt@32/32x1")
