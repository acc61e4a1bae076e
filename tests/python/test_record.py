"""Records real MPI programs, under both libraries. The expected traffic is counted from the programs' sources."""

import json
from pathlib import Path

import pytest

from conftest import needs_plain_build
from overlapsim.program import find_program
from real_mpi import LIBRARIES, call

PROGRAMS = Path(__file__).parent.parent / "programs"
PROGRAM = find_program()
STEPS = 20
MESSAGE = 800


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")

    def build(source, library="openmpi", interface="C"):
        binary = folder / f"{source}-{library}-{interface}"
        if not binary.exists():
            compiler = "mpicc" if interface == "C" else "mpif90"
            call(f"{compiler}.{library}", "-O1", f"-D{interface}", PROGRAMS / source, "-o", binary)
        return binary

    return build


def record(folder, ranks, *command, library="openmpi", status=0):
    return call(PROGRAM, "record", "-o", folder, "--", f"mpirun.{library}", "-np", ranks, *command, status=status)


def imported(tmp_path, sizes, *command, library="openmpi"):
    for ranks in sizes:
        record(tmp_path / f"run{ranks}", ranks, *command, library=library)
    call(PROGRAM, "import", *(tmp_path / f"run{ranks}" for ranks in sizes), "-o", tmp_path / "app.json")
    return tmp_path / "app.json"


def run(scenario, *settings):
    return json.loads(call(PROGRAM, "run", scenario, "--json", *(f"--set={each}" for each in settings)).stdout)


def traffic(scenario, *settings):
    result = run(scenario, *settings)["traffic"]
    return result["messages"], pytest.approx(result["bytes"])


def jacobi_traffic(px, py, side, steps):
    """The halos, a broadcast, a barrier for the new communicator, and a recursive doubling in every tenth step."""
    ranks = px * py
    rounds = ranks * (ranks.bit_length() - 1)
    messages = steps * 2 * ((px - 1) * py + px * (py - 1)) + ranks - 1 + rounds + steps // 10 * rounds
    return messages, steps * 16 * side * (px + py - 2) + 12 * (ranks - 1) + 8 * (steps // 10) * rounds


def test_a_c_program_recorded_at_three_sizes_predicts_a_fourth(built, tmp_path):
    scenario = imported(tmp_path, [4, 8, 16], built("jacobi.c"), 512, 40)
    assert len(scenario.read_text().splitlines()) < 50
    assert run(scenario)["steps"] == 40
    assert run(scenario, "job.threads=8")["time_s"] >= run(scenario)["time_s"]
    assert traffic(scenario, "job.nodes=1024") == jacobi_traffic(32, 32, 512, 40)
    assert traffic(scenario, "job.nodes=32") == traffic(imported(tmp_path, [32], built("jacobi.c"), 512, 40))


@needs_plain_build
def test_a_fortran_program_recorded_at_three_sizes_predicts_a_fourth(built, tmp_path):
    program = built("transpose.F90", interface="F90")
    predicted = traffic(imported(tmp_path, [4, 6, 9], program), "job.nodes=16")
    assert predicted == (12 * 16 * (1 + 3) + 16 * 4 + 15, 12 * (16 * 800 + 8 * 995328 * 3 / 4) + 15 * 8)
    assert predicted == traffic(imported(tmp_path, [16], program))


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("interface", ["F77", "F08"])
def test_each_fortran_interface_is_seen(built, tmp_path, library, interface):
    scenario = imported(tmp_path, [2], built("transpose.F90", library, interface), library=library)
    assert traffic(scenario) == (12 * 2 + 2 + 1, 12 * 2 * 800 + 8)


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_programs_output_and_status_are_its_own(built, tmp_path, library):
    command = [built("jacobi.c", library), 64, 10, 5]
    plain = call(f"mpirun.{library}", "-np", 2, *command, status=5)
    recorded = record(tmp_path / "my run", 2, *command, library=library, status=5)
    assert recorded.stdout.splitlines()[0] == plain.stdout.splitlines()[0]
    assert "recorded 2 ranks" in recorded.stderr
    assert "is there already" in record(tmp_path / "my run", 2, *command, library=library, status=2).stderr


def test_a_launch_that_fails_can_be_tried_again(built, tmp_path):
    failed = call(PROGRAM, "record", "-o", tmp_path / "run", "--mpicc=mpicc.openmpi", "--", "false", status=1)
    assert "failed with status 1" in failed.stderr and "dynamically" not in failed.stderr
    assert "recorded 2 ranks" in record(tmp_path / "run", 2, built("jacobi.c"), 64, 10, 0).stderr


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("pattern", ["persistent", "prefetching", "unsafe"])
def test_a_ring_replays_where_no_message_is_eager(built, tmp_path, library, pattern):
    scenario = imported(tmp_path, [3], built("patterns.c", library), pattern, library=library)
    assert len(scenario.read_text().splitlines()) < 40
    no_eager = ["platform.mpi.eager_limit=0 B", "platform.mpi.node_eager_limit=0 B"]
    assert traffic(scenario, *no_eager) == (3 * STEPS, 3 * STEPS * MESSAGE)


def test_spinning_in_tests_is_no_compute(built, tmp_path):
    """A busy computer only ever adds CPU time, so the least of three recordings counts."""
    results = [run(imported(tmp_path / str(attempt), [4], built("patterns.c"), "spinning")) for attempt in range(3)]
    assert min(result["compute_s"] for result in results) == pytest.approx(STEPS * (10e-3 + 3 * 1e-3) / 4, rel=0.2)


def test_a_loop_over_all_ranks_scales_as_a_gather(built, tmp_path):
    scenario = imported(tmp_path, [3, 4, 6], built("patterns.c"), "reporting")
    assert traffic(scenario, "job.nodes=100") == (199 * STEPS, 199 * STEPS * MESSAGE)


def write_alternating_logs(folder, ranks):
    """Even ranks send first. All divide 6 ms of work, the last has 1 ms more, and one recording has a pause."""
    folder.mkdir()
    for rank in range(ranks):
        peers = [peer for peer in (rank - 1, rank + 1) if 0 <= peer < ranks]
        sends = [("send", peer, MESSAGE) for peer in peers]
        receives = [("recv", peer, 0) for peer in reversed(peers)]
        lines = [f"overlapsim-recording 1 {rank} {ranks}", "comm 0 " + " ".join(map(str, range(ranks)))]
        for step in range(STEPS):
            work = (
                6_000_000 // ranks + 1_000_000 * (rank == ranks - 1) + 30_000_000 * ((ranks, rank, step) == (8, 2, 7))
            )
            for name, peer, size in receives + sends if rank % 2 else sends + receives:
                lines.append(f"{name} {work} 0 0 0 {peer} 0 {size}")
                work = 0
        (folder / f"rank-{rank}.txt").write_text("\n".join([*lines, "end 0 0 0 1 1\n"]))
    return folder


def test_even_and_odd_ranks_scale_and_so_does_a_serial_part(tmp_path):
    scenario = tmp_path / "app.json"
    call(
        PROGRAM,
        "import",
        *(write_alternating_logs(tmp_path / str(ranks), ranks) for ranks in (4, 6, 8)),
        "-o",
        scenario,
    )
    assert traffic(scenario, "job.nodes=101") == (200 * STEPS, 200 * STEPS * MESSAGE)
    assert run(scenario, "job.nodes=60")["rank_work_per_step_s"] == pytest.approx(1.1e-3)


def test_steps_that_only_some_recordings_have_are_left_out_and_named(built, tmp_path):
    result = run(imported(tmp_path, [2, 4, 6], built("patterns.c"), "converging"), "job.nodes=50")
    assert (result["steps"], result["traffic"]["messages"]) == (STEPS + 1, (STEPS + 1) * 49)
    assert "only some recordings" in result["notes"][0]


def test_a_neighbourhood_collective_scales_as_a_halo(built, tmp_path):
    scenario = imported(tmp_path, [4, 6, 9], built("patterns.c"), "neighbourhood")
    assert traffic(scenario, "job.nodes=64") == (64 * 4 * STEPS + 64 * 6, 64 * 4 * STEPS * MESSAGE)


def test_partners_that_follow_no_grid_are_replayed_but_not_scaled(built, tmp_path):
    for ranks in (4, 8, 16):
        record(tmp_path / f"run{ranks}", ranks, built("patterns.c"), "scrambled")
    refusal = call(PROGRAM, "import", *tmp_path.iterdir(), "-o", tmp_path / "app.json", status=2)
    assert "cannot be scaled" in refusal.stderr
    assert not (tmp_path / "app.json").exists()
    call(PROGRAM, "import", tmp_path / "run16", "-o", tmp_path / "app.json")
    assert traffic(tmp_path / "app.json") == (16 * 4 * STEPS, 16 * 4 * STEPS * MESSAGE)


def collectives_in(scenario):
    tasks = json.loads(scenario.read_text())["schedule"]["tasks"]
    return [(task["op"], task.get("bytes"), task.get("root", 0)) for task in tasks if task["op"] != "compute"]


COLLECTIVES = [
    ("bcast", "800 B", 1),
    ("reduce", "1600 B", 0),
    *((op, "800 B", 0) for op in ("gather", "scatter", "allgather", "alltoall")),
    ("allreduce", "2400 B", 0),
]


@pytest.mark.parametrize("library", LIBRARIES)
def test_collectives_keep_their_bytes_and_roots(built, tmp_path, library):
    found = collectives_in(imported(tmp_path, [3], built("patterns.c", library), "collectives", library=library))
    assert found[:9] == [*COLLECTIVES, ("barrier", None, 0), ("wait", None, 0)]
    assert ("send", "800 B", 0) in found[9:]


def test_calls_that_a_graph_cannot_say_are_named_in_every_result(built, tmp_path):
    recorded = record(tmp_path / "run", 2, built("patterns.c"), "one-sided")
    assert recorded.stdout == "1\n"
    assert "MPI_Put (2)" in recorded.stderr
    call(PROGRAM, "import", tmp_path / "run", "-o", tmp_path / "app.json")
    assert any("MPI_Win_fence (4)" in note for note in run(tmp_path / "app.json")["notes"])


def test_a_cut_off_recording_names_its_rank(built, tmp_path):
    assert "cut off" in record(tmp_path / "dead", 2, built("patterns.c"), "dying", status=7).stderr
    record(tmp_path / "run", 3, built("patterns.c"), "persistent")
    log = tmp_path / "run" / "rank-2.txt"
    log.write_bytes(log.read_bytes()[:-9])
    assert "rank 2 is cut off" in call(PROGRAM, "import", tmp_path / "run", status=2).stderr
    log.unlink()
    assert "rank 2 has left no log" in call(PROGRAM, "import", tmp_path / "run", status=2).stderr


def test_the_wrong_compiler_is_named_before_the_program_begins(built, tmp_path):
    command = [PROGRAM, "record", "-o", tmp_path / "run", "--mpicc", "mpicc.mpich", "--", built("jacobi.c"), 8, 1]
    done = call(*command, status=1)
    assert "--mpicc" in done.stderr
    assert not done.stdout


def eztrace(tmp_path, ranks, *command):
    call("mpirun.openmpi", "-np", ranks, "eztrace", "-o", tmp_path, "-t", "openmpi", *command)
    return next(tmp_path.rglob("eztrace_log.otf2")).parent


def test_an_otf2_trace_without_completions_gives_the_halo_back(built, tmp_path):
    trace = eztrace(tmp_path, 6, built("jacobi.c"), 60, 9)
    call(PROGRAM, "import", trace, "-o", tmp_path / "app.json")
    assert run(tmp_path / "app.json")["steps"] == 9
    assert traffic(tmp_path / "app.json") == (9 * 14 + 5, 9 * 16 * 60 * 3 + 5 * 12)
    events = sorted(trace.glob("*/*.evt"), key=lambda path: int(path.stem))[4]
    events.write_bytes(events.read_bytes()[:900])
    assert "rank 4" in call(PROGRAM, "import", trace, status=2).stderr


def test_an_otf2_trace_gives_its_collectives(built, tmp_path):
    trace = eztrace(tmp_path, 3, built("patterns.c"), "collectives")
    assert "MPI_Ibarrier (3)" in call(PROGRAM, "import", trace, "-o", tmp_path / "app.json").stdout
    assert collectives_in(tmp_path / "app.json")[:7] == COLLECTIVES
