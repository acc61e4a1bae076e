"""Times overlapsim beside SMPI, and prints the table of docs/speed.md. Exits with 1 if the two disagree."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

BENCH = Path(__file__).resolve().parent
PROGRAM = BENCH.parent / "build" / "overlapsim"
SIDE = 16
STEPS = 10
AGREEMENT = 0.02
TENFOLD = 13  # The most that ten times the ranks may cost.
PATIENCE = 10  # Seconds after which a work is not run again.


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: str


class Work(NamedTuple):
    name: str
    arguments: list[str]
    most_of_yardstick: float | None = None
    most_megabytes: float | None = None
    tenfold_of: str = ""  # The work that has a tenth of its ranks.


def measure(command: Sequence[str | Path], repeats: int) -> Usage:
    """The quickest of some runs: user and system time, and peak memory, of the command with its children."""
    runs: list[Usage] = []
    while len(runs) < repeats and sum(run.seconds for run in runs) < PATIENCE:
        with tempfile.TemporaryFile("w+") as output:
            process = subprocess.Popen(command, stdout=output)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != 0:
                sys.exit(f"{command[0]} ended with status {process.returncode}")
            output.seek(0)
            runs.append(Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read()))
    return min(runs)


def measure_smpi(repeats: int) -> Usage:
    ranks = SIDE**3
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["smpicc", "-O2", BENCH / "halo.c", "-o", folder / "halo"], check=True)
        (folder / "hosts").write_text("".join(f"n{rank}\n" for rank in range(ranks)))
        (folder / "torus.xml").write_text(
            '<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd"><platform version="4.1">'
            f'<cluster id="t" prefix="n" suffix="" radical="0-{ranks - 1}" speed="1Gf" bw="5GBps" lat="0s"'
            f' topology="TORUS" topo_parameters="{SIDE},{SIDE},{SIDE}"/></platform>'
        )
        # Small stacks let it reach this size; the rest is the plain model, latency + bytes / bandwidth.
        options = ["contexts/stack-size:64", "contexts/guard-size:0", "smpi/privatization:no", "smpi/wtime:0"]
        options += [
            "smpi/simulate-computation:no",
            "network/model:CM02",
            "network/crosstraffic:0",
            "network/TCP-gamma:1e30",
        ]
        command: list[str | Path] = [
            "smpirun",
            "-np",
            str(ranks),
            "-platform",
            folder / "torus.xml",
            "-hostfile",
            folder / "hosts",
        ]
        command += [*(f"--cfg={option}" for option in options), "--log=root.thres:error"]
        return measure([*command, folder / "halo", str(SIDE), str(STEPS)], repeats)


def scenario(source: str | Path, *settings: str) -> list[str]:
    return [str(source), *(f"--set={setting}" for setting in settings)]


def halo(shape: list[int], *settings: str) -> list[str]:
    return scenario(BENCH / "halo.json", f"platform.network.shape={shape}", f"schedule.ranks={shape}", *settings)


def quiet(shape: list[int], mapping: Any, schedule: dict[str, Any]) -> list[str]:
    """Without noise, on nodes of 8 cores."""
    machine = [f"platform.network.shape={shape}", "platform.node.cores=8"]
    return scenario(
        BENCH / "halo.json", *machine, f"job={json.dumps({'mapping': mapping})}", f"schedule={json.dumps(schedule)}"
    )


def everyday(
    name: str, platform: str, ranks_per_node: int, nodes: list[int], schedule: dict[str, Any], jitter: float = 0.02
) -> list[Work]:
    """A job as users write them, at its first count of nodes, at counts nearby, and perhaps at ten times as many."""
    works: list[Work] = []
    for count in nodes:
        job = {"nodes": count, "ranks_per_node": ranks_per_node, "noise": {"jitter": jitter}}
        arguments = scenario(
            BENCH / "halo.json", f"platform={platform}", f"job={json.dumps(job)}", f"schedule={json.dumps(schedule)}"
        )
        title = f"{name}, {count:,} nodes"
        is_tenfold = count == 10 * nodes[0]
        works.append(
            Work(title, arguments, tenfold_of=works[0].name) if is_tenfold else Work(title, arguments, 1, 1024)
        )
    return works


EVERYDAY = {"kind": "stencil", "cells": [64, 64, 64], "bytes_per_cell": "40 B", "cell_work": "20 ns"}
OVERLAPPED = EVERYDAY | {"scheme": "nonblocking", "steps": STEPS}
GATHER = [
    {"op": "compute", "work": "100 ms"},
    {"op": "send", "to": 0, "bytes": "64 KiB", "only": "rank > 0"},
    {"repeat": "ranks - 1", "tasks": [{"id": "r", "op": "recv", "from": "i + 1", "only": [0], "blocking": False}]},
    {"op": "wait", "for": ["r"], "only": [0]},
]
PAIRWISE = {"op": "alltoall", "bytes": "4 KiB", "algorithm": "pairwise"}
MILLION = [128, 128, 64]
STENCIL = {"kind": "stencil", "split": MILLION, "cells": 64, "bytes_per_cell": "32 B", "cell_work": "10 ns"}
ALL_TO_ALL = {"op": "alltoall", "axes": [0], "bytes": "64 KiB"}
SLOW_RANK = [
    {"op": "compute", "work": "1 ms"},
    {"op": "compute", "work": "5 ms", "only": [77777]},
    {"op": "exchange", "bytes": "1 MB"},
]
BLOCKING = {**STENCIL, "split": [48, 48, 48], "steps": STEPS}
(CROWDED,) = everyday("A crowded halo", "lumi", 128, [512], OVERLAPPED | {"cell_work": "2 ns"})
WORKS = [
    Work("The halo", halo([16, 16, 16]), 1 / 40),
    Work("Ten times its ranks", halo([40, 32, 32]), tenfold_of="The halo"),
    Work("Ten times its steps", halo([16, 16, 16], "schedule.steps=100")),
    Work("The halo, larger", halo([48, 48, 48]), 1, 1024),
    Work("The larger halo, with --exact", [*halo([48, 48, 48]), "--exact"], 1, 1024),
    Work("The halo, with ports of 4 links", halo([32, 32, 32], "platform.network.injection_bandwidth=20 GB/s")),
    Work(
        "The halo on a fat tree",
        scenario(BENCH / "halo.json", "platform=fat-tree", "platform.mpi.progress=async", "job.threads=1"),
    ),
    Work("The halo with a random map, 6 steps", halo([16, 16, 16], "job.mapping=random", "schedule.steps=6"), 1),
    Work(
        "A blocking halo with 10% jitter",
        scenario(BENCH / "halo.json", "platform.network.shape=[48,48,48]", f"schedule={json.dumps(BLOCKING)}"),
    ),
    Work("gkv-k", scenario("gkv-k"), 1 / 5),
    Work("gkv-k, 2% jitter", scenario("gkv-k", "job.noise.jitter=0.02"), 1),
    Work(
        "gkv-k, split 64x16x16x8", scenario("gkv-k", "platform.network.shape=[64,64,32]", "schedule.split=[64,16,16,8]")
    ),
    Work("pf3d-dawn", scenario("pf3d-dawn")),
    Work(
        "A halo thread, 1,000 steps",
        quiet(MILLION, "linear", {**STENCIL, "scheme": "halo-thread", "steps": 1000}),
        1 / 2,
        1024,
    ),
    Work(
        "All-to-alls in boxes, 1,000 steps",
        quiet(
            MILLION, {"box": [4, 4, 4]}, {"kind": "graph", "ranks": [64, 16384], "steps": 1000, "tasks": [ALL_TO_ALL]}
        ),
        1 / 2,
        1024,
    ),
    Work(
        "A 16,384^3 pencil FFT",
        quiet([1024, 1024], "linear", {"kind": "fft3d", "grid": 16384, "split": [1024, 1024]}),
        1 / 2,
        1024,
    ),
    Work(
        "One slow rank, 4 steps",
        quiet([64, 64, 32], "linear", {"kind": "graph", "ranks": [64, 64, 32], "steps": 4, "tasks": SLOW_RANK}),
        1 / 2,
        1024,
    ),
    *everyday("Full nodes, 100 steps", "lumi", 128, [1024, 1000, 1023], EVERYDAY | {"steps": 100}, jitter=0),
    *everyday("1,000 noisy steps", "fat-tree", 8, [32, 33, 320], OVERLAPPED | {"steps": 1000}),
    *everyday("A noisy halo on a dragonfly", "lumi", 128, [64, 65, 640], OVERLAPPED),
    Work(CROWDED.name, CROWDED.arguments),
    Work("The same with --approximate", [*CROWDED.arguments, "--approximate"]),
    *everyday("A noisy halo on a tree", "fat-tree", 8, [1000, 1024], OVERLAPPED),
    *everyday("A gather of sends", "lumi", 128, [80, 800], {"kind": "graph", "tasks": GATHER}),
    *everyday("A pencil FFT", "lumi", 128, [1500, 1499], {"kind": "fft3d", "grid": 2048}, jitter=0),
    *everyday("A pairwise all-to-all", "lumi", 128, [1024, 1000], {"kind": "graph", "tasks": [PAIRWISE]}, jitter=0),
]


def target_cells(work: Work, usage: Usage, yardstick: float, earlier: dict[str, Usage]) -> list[str]:
    """The target, and whether it is met."""
    if work.tenfold_of:
        times = usage.seconds / earlier[work.tenfold_of].seconds
        return [f"{TENFOLD} times the smaller job", f"{'yes' if times <= TENFOLD else '**no**'}, {times:.1f} times"]
    if work.most_of_yardstick is None:
        return ["", ""]
    share = work.most_of_yardstick
    is_met = usage.seconds <= share * yardstick and usage.megabytes <= (work.most_megabytes or usage.megabytes)
    return [f"{100 * share:g}%" + (" and 1 GB" if work.most_megabytes else ""), "yes" if is_met else "**no**"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="runs of each short work; the quickest counts")
    repeats = parser.parse_args().repeats
    peer = measure_smpi(repeats)
    print("| Job | Ranks | Ranks x steps that ran | Time (s) | Memory (MB) | Share of SMPI's time | Target | Met |")
    print("|---|--:|--:|--:|--:|--:|---|---|")

    def print_row(name: str, ranks: str, simulated: str, usage: Usage, target: Sequence[str]) -> None:
        costs = [f"{usage.seconds:.2f}", f"{usage.megabytes:,.0f}", f"{usage.seconds / peer.seconds:.1%}"]
        print("|", " | ".join([name, ranks, simulated, *costs, *target]), "|", flush=True)

    print_row("The halo, on SMPI", f"{SIDE**3:,}", f"{SIDE**3:,} x {STEPS}", peer, ["", ""])
    usages: dict[str, Usage] = {}
    for work in WORKS:
        usages[work.name] = usage = measure([PROGRAM, "run", *work.arguments, "--json"], repeats)
        result = json.loads(usage.output)
        name = work.name + (" (approximate)" if result["approximate"] else "")
        simulated = f"{result['simulated']['ranks']:,} x {result['simulated']['steps']:,}"
        print_row(name, f"{result['ranks']:,}", simulated, usage, target_cells(work, usage, peer.seconds, usages))

    advice = measure([PROGRAM, "advise", "gkv-k", "--jobs=1"], repeats)
    print_row("advise gkv-k", "", "", advice, target_cells(Work("", [], 2), advice, peer.seconds, usages))

    base = usages["The halo"]
    ours, theirs = json.loads(base.output)["time_s"], max(map(float, peer.output.split()))
    print(
        f"\nThe halo's ten steps take {1e3 * ours:.3f} ms by overlapsim"
        f" and {1e3 * theirs:.3f} ms by SMPI: {ours / theirs - 1:+.2%}."
    )
    return 0 if abs(ours / theirs - 1) <= AGREEMENT else 1


if __name__ == "__main__":
    sys.exit(main())
