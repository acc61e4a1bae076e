import json
import math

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
    table = json.loads(program.text(*calibrate, "a2a.txt", "--ranks", 4, "--nodes", 4))["measured"]["tables"][1]
    assert (table["benchmark"], table["ranks"], table["nodes"]) == ("alltoall", 4, 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (osu("Latency", [(1, 1.5)]) + "[n1:77] Signal: Segmentation fault (11)\n", "crashed"),
        (osu("Latency", []), "no rows"),
        (osu("Latency", [(1, 1.5)]) + "2\n", "cut short"),
        (osu("Bandwidth", []) + "1 0.95 Fail\n", "validation"),
        (osu("Bandwidth", []) + "1 0.95 Fail 0.9 1.0\n", "validation"),
        ("Hello\n1 1.5\n", "no table"),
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
    assert "crowding_loss" not in program.read("ours.json")
    program.text(*calibrate, "a2a.txt@8/4x2")
    assert json.loads(program.read("ours.json"))["network"]["crowding_loss"] > 0.1
    assert "job.shape" in program.refusal(*calibrate, "a2a.txt@32/32x1")


def calibrated(program, *files, base=BASE):
    """`files` are pairs of a text and what follows its name."""
    names = [program.write(f"in{index}.txt", text) + counts for index, (text, counts) in enumerate(files)]
    program.text("calibrate", "--base", program.write("base.json", base), *names, "-o", "ours.json")
    return json.loads(program.read("ours.json"))


def run_task(program, task, nodes, ranks_per_node=1):
    job = {"nodes": nodes, "ranks_per_node": ranks_per_node}
    scenario = {"platform": "ours.json", "job": job, "schedule": {"kind": "graph", "tasks": [{"id": "a", **task}]}}
    return program.json("run", program.write("s.json", scenario))


def imb(name, ranks, header, rows, more=""):
    lines = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    return f"# Benchmarking {name}\n# #processes = {ranks}{more}\n #bytes #repetitions {header}\n{lines}"


ALLTOALL = "All-to-All Personalized Exchange Latency"
WITH_LATENCY = {**BASE, "mpi": {**BASE["mpi"], "latency": "1 us", "overhead": "0.2 us", "node_bandwidth": "8 GB/s"}}
PING_PONG = [(size, 1000, 1.5 + size / 2000, 0) for size in SIZES]


@pytest.mark.parametrize(("title", "op"), [("Broadcast Latency", "bcast"), ("Reduce Latency", "reduce")])
def test_a_measured_case_is_reproduced_as_a_mean_over_the_ranks(program, title, op):
    rows = [(8, 7.3), (1024, 31.0), (65536, 260.0)]
    calibrated(program, (osu(title, rows), "@16/4"), base=WITH_LATENCY)
    for size, micros in rows:
        result = run_task(program, {"op": op, "bytes": f"{size} B"}, 4, 4)
        assert result["tasks"][0]["time_s"] == pytest.approx(micros * 1e-6, rel=1e-3)


def test_an_interval_grows_away_from_the_tables_and_names_a_measurement(program):
    calibrated(program, (osu(ALLTOALL, [(8, 4.0), (4096, 20.0)]), "@2/2"), base=WITH_LATENCY)
    alltoall = {"op": "alltoall", "bytes": "4 KiB"}
    results = [run_task(program, alltoall, nodes) for nodes in (2, 4, 16)]
    results.append(run_task(program, {"op": "allreduce", "bytes": "8 B"}, 2))
    widths = [result["interval_s"][1] / result["interval_s"][0] for result in results]
    assert widths == sorted(set(widths)) and 1 < widths[0] < 1.2
    assert "alltoall of 4.096 kB among 8 ranks" in results[2]["measure_next"]
    assert "allreduce" in results[3]["measure_next"]


def test_a_slow_node_is_no_crowding(program):
    # Four ranks a node, whose port passes 0.4 GB/s of the link's 1.
    def table(nodes):
        return osu(
            ALLTOALL, [(size, 2 + 16 * (nodes - 1) * size / 400) for size in (2**18, 2**20)]
        ), f"@{4 * nodes}/{nodes}"

    network = calibrated(program, table(2), table(4), table(8), base=WITH_LATENCY)["network"]
    assert float(network["injection_bandwidth"].removesuffix(" MB/s")) == pytest.approx(400, rel=0.02)
    assert network.get("crowding_loss", 0) < 0.1


def test_a_switch_point_moves_where_both_jobs_say_so(program):
    # This library keeps Bruck's algorithm at 1 KiB: log p rounds of p / 2 blocks. The table has it end at 256 B.
    base = {"node": BASE["node"], "network": {"nodes": 256, "link_bandwidth": "10 GB/s"}, "mpi": {"overhead": "5 us"}}

    def bruck(size, nodes):
        return math.log2(nodes) * (5 + size * nodes / 2 / 10_000)

    tables = [(osu(ALLTOALL, [(size, bruck(size, p)) for size in (128, 1024)]), f"@{p}/{p}") for p in (16, 32)]
    calibrated(program, *tables, base=base)
    result = run_task(program, {"op": "alltoall", "bytes": "1 KiB"}, 256)
    assert result["tasks"][0]["algorithm"] == "bruck"
    assert result["time_s"] == pytest.approx(bruck(1024, 256) * 1e-6, rel=0.01)


def test_many_pairs_tell_the_link_from_the_rank_and_the_message_rate(program):
    one = osu("Bandwidth", [(8, 8 / 0.5), (2**22, 3000)])
    many = "# OSU MPI Multiple Bandwidth / Message Rate Test v7.3\n# [ pairs: 4 ] [ window size: 64 ]\n"
    many += f"# Size MB/s Messages/s\n8 {8 / 0.25} 4000000\n{2**22} 10000 2384\n"
    platform = calibrated(program, (one, "@2/2"), (many, ""))
    assert (platform["network"]["link_bandwidth"], platform["mpi"]["rank_bandwidth"]) == ("10 GB/s", "3 GB/s")
    assert (platform["network"]["message_gap"], platform["mpi"]["overhead"]) == ("250 ns", "500 ns")


@pytest.mark.parametrize(
    "text",
    [
        osu("Bi-Directional Bandwidth", [(2**22, 4000)]),
        imb("Biband", 2, "Mbytes/sec Msg/sec", [(2**22, 10, 4000, 953)]),
        imb("Uniband", 2, "Mbytes/sec Msg/sec", [(2**22, 10, 2000, 476)]),
        "".join(osu("Bandwidth", [(2**22, rate)]) for rate in (2400, 1700, 2000)),
        "".join(f"[1,0]<stdout>:{line}\r\n" for line in osu("Bandwidth", [(2**22, 2000)]).splitlines()),
        osu("Bandwidth", [(2**22, 2000)]) + "0 bound to core 3\n# OSU MPI_Put Latency Test v7.3\n1 9.00\n",
        osu("Bandwidth", [(2**22, 2000)]) + "# OSU MPI-CUDA Bandwidth Test\n# Send Buffer on DEVICE (D)\n4194304 9\n",
    ],
)
def test_each_way_to_measure_one_link_gives_that_link(program, text):
    assert calibrated(program, (text, "@2/2"))["network"]["link_bandwidth"] == "2 GB/s"


@pytest.mark.parametrize(("name", "messages"), [("Sendrecv", 1), ("Exchange", 2)])
def test_rings_within_a_node_tell_what_it_copies(program, name, messages):
    micros = 4 * messages * 2**22 / 5000
    table = imb(name, 4, "t_min[usec] t_max[usec] t_avg[usec] Mbytes/sec", [(2**22, 10, 1, 9e9, micros, 1)])
    rate = calibrated(program, (table, "@4/1"), base=WITH_LATENCY)["mpi"]["node_bandwidth"]
    assert float(rate.removesuffix(" GB/s")) == pytest.approx(5, rel=0.01)


def test_intels_first_two_ranks_share_a_node_unless_they_are_mapped(program):
    waiting = "\n# ( 6 additional processes waiting in MPI_Barrier)"
    within = imb("PingPong", 2, "t[usec] Mbytes/sec", PING_PONG, waiting)
    platform = calibrated(program, (within, "@8/2"))
    assert "network" not in platform and platform["mpi"]["node_latency"] == "1.5 us"
    mapped = imb("PingPong", 2, "t[usec] Mbytes/sec", PING_PONG, "; rank order (rowwise):\n#  0  4\n#" + waiting)
    assert calibrated(program, (mapped, "@8/2"))["network"]["link_bandwidth"] == "2 GB/s"
    assert "@RANKS/NODES" in program.refusal("calibrate", "--base", "base.json", program.write("p.txt", within))


@pytest.mark.parametrize(("hidden", "base", "expected"), [(97, "on-call", "async"), (2, "async", "receiver")])
def test_an_overlap_benchmark_tells_the_progress(program, hidden, base, expected):
    table = f"# OSU MPI Non-blocking All-to-All Latency Test v7.3\n8 9 5 4 50\n1048576 2000 1000 1000 {hidden}\n"
    mpi = calibrated(program, (table, "@4/4"), base={**BASE, "mpi": {"progress": base}})["mpi"]
    assert (mpi["progress"], mpi["node_progress"]) == (expected, base)


def test_a_log_of_several_jobs_is_not_taken_for_repeats(program):
    log = "".join(osu(ALLTOALL, [(2**20, (nodes - 1) * 1100)]) for nodes in (2, 4))
    tables = calibrated(program, (log, "@2/2,4/4"))["measured"]["tables"]
    assert [table["nodes"] for table in tables] == [2, 4]
    assert "hardly of one job" in program.refusal("calibrate", "--base", "base.json", "in0.txt@4/4")


def test_a_second_calibration_keeps_the_first_ones_tables(program):
    calibrated(program, (osu("Broadcast Latency", [(8, 7.0)]), "@4/4"), base=WITH_LATENCY)
    more = program.write("latency.txt", osu("Latency", [(size, one_way(size)) for size in SIZES]))
    platform = json.loads(program.text("calibrate", "--base", "ours.json", more))
    assert [table["benchmark"] for table in platform["measured"]["tables"]] == ["ping-pong", "bcast"]


def test_no_platform_is_written_from_tables_that_it_cannot_explain(program):
    table = program.write("a.txt", osu("Allgather Latency", [(size, size / 1e6) for size in SIZES[-3:]]))
    said = program.refusal("calibrate", "--base", program.write("base.json", BASE), table + "@16/16", "-o", "ours.json")
    assert "check those counts" in said


def test_a_jump_between_protocols_is_no_slow_link(program):
    ping_pong = osu("Latency", [(size, 1 + size / 10_000 + (20 if size > 4096 else 0)) for size in SIZES])
    assert min(row["link_share"] for row in calibrated(program, (ping_pong, "@2/2"))["mpi"]["by_size"]) >= 0.25


def test_overlap_on_full_nodes_is_hidden_again_in_a_run(program):
    table = "# OSU MPI Non-blocking All-to-All Latency Test v7.3\n1048576 2000 1000 1000 95\n"
    calibrated(
        program, (table, "@8/2"), base={**BASE, "mpi": {"node_progress": "receiver", "node_bandwidth": "1 GB/s"}}
    )
    tasks = [
        {"id": "a", "op": "alltoall", "bytes": "1 MB", "blocking": False},
        {"op": "compute", "work": "1 s"},
        {"op": "wait", "for": "a"},
    ]
    scenario = {
        "platform": "ours.json",
        "job": {"nodes": 2, "ranks_per_node": 4},
        "schedule": {"kind": "graph", "tasks": tasks},
    }
    assert program.json("run", program.write("s.json", scenario))["time_s"] == pytest.approx(1)


def test_a_slow_all_to_all_takes_nothing_from_a_measured_stream(program):
    alltoall = osu(ALLTOALL, [(size, 16 * size / 400) for size in (2**18, 2**20)])
    platform = calibrated(program, (osu("Bandwidth", [(2**22, 1000)]), "@2/2"), (alltoall, "@8/2"))
    assert "injection_bandwidth" not in platform["network"]
