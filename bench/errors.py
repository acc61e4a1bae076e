"""Measures the errors of the quick ways against the slow ones on seeded jobs. Exits with 1 if one is past its limit."""

import argparse
import json
import math
import random
import statistics
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

PROGRAM = Path(__file__).resolve().parent.parent / "build" / "overlapsim"
Scenario = dict[str, Any]

TAPERED = {"extends": "fat-tree", "network": {"down": [8, 1024], "up": [4]}}
LARGE_LUMI = {"extends": "lumi", "network": {"groups": 16}}
TORUS = {
    "node": {"cores": 16, "core_speed": "10 Gflop/s"},
    "network": {"topology": "torus", "shape": [16, 16, 16], "link_bandwidth": "1 GB/s", "hop_latency": "0.1 us"},
    "mpi": {
        "latency": "2 us",
        "overhead": "0.2 us",
        "eager_limit": "8 KiB",
        "node_latency": "0.3 us",
        "node_bandwidth": "20 GB/s",
        "copy_bandwidth": "4 GB/s",
        "reduce_bandwidth": "2 GB/s",
    },
}
PLATFORMS: list[Any] = ["fat-tree", "lumi", "fugaku", TAPERED, TORUS]
LINK_BANDWIDTHS = {"fat-tree": 12.5e9, "lumi": 25e9, "fugaku": 6.342e9, "a100-cluster": 25e9, "torus": 1e9}


def collective_job(dice: random.Random) -> Scenario:
    """One collective on 256 to 1,280 ranks, with even arrivals, noise or a late rank."""
    op = dice.choice(["alltoall", "allreduce", "allgather", "bcast", "reduce", "reduce_scatter"])
    size = dice.choice([8, 1000, 16_000, 200_000]) * (1 if op in ("alltoall", "allgather") else 8)
    disturbance = dice.choice(["none", "noise", "late"])
    tasks = [
        {"op": "compute", "work": f"{dice.choice([50, 2000]) if disturbance == 'late' else 0} us", "only": [3]},
        {"op": "compute", "work": f"{dice.choice([20, 1000])} us"},
        {"op": op, "bytes": f"{size} B"},
    ]
    job = {"nodes": dice.choice([32, 36, 48, 64, 80]), "ranks_per_node": dice.choice([8, 16]), "threads": 1}
    return {
        "platform": dice.choice(PLATFORMS),
        "job": job | {"noise": {"jitter": 0.1 if disturbance == "noise" else 0}},
        "schedule": {"kind": "graph", "tasks": tasks[0 if disturbance == "late" else 1 :]},
    }


def stepping_job(dice: random.Random) -> Scenario:
    """A stencil of many steps, of many ranks, or on a random map."""
    kind = dice.choice(["steps", "steps", "ranks", "tangle"])
    ranks_per_node = dice.choice([1, 8, 16])
    ranks = dice.choice({"steps": [32, 120, 240], "ranks": [4096, 8192, 13824], "tangle": [384, 1728]}[kind])
    noise: Scenario = {"jitter": dice.choice([0.02, 0.1, 0.3] if kind == "ranks" else [0, 0.02, 0.1, 0.3])}
    noise |= dice.choice([{}, {}, {"node_spread": 0.03}, {"detours": {"every": "50 ms", "length": "0.2 ms"}}])
    if kind == "ranks":
        ranks_per_node = max(ranks_per_node, 8)
    return {
        "platform": dice.choice(PLATFORMS),
        "job": {"nodes": ranks // ranks_per_node, "ranks_per_node": ranks_per_node, "threads": 1, "noise": noise}
        | ({"mapping": "random"} if kind == "tangle" else {}),
        "schedule": {
            "kind": "stencil",
            "cells": [dice.choice([24, 64])] * 3,
            "bytes_per_cell": "40 B",
            "cell_work": f"{dice.choice([2, 20, 100])} ns",
            "scheme": dice.choice(["blocking", "nonblocking"]),
            "steps": {"steps": dice.choice([600, 1500]), "ranks": 4, "tangle": 4}[kind],
        },
    }


def large_job(dice: random.Random) -> Scenario:
    """A stencil of 80 steps on about 10,000 ranks, whose count of nodes lets none be folded."""
    job = stepping_job(dice)
    job["job"] = {
        "nodes": dice.choice([525, 630, 675]),
        "ranks_per_node": 16,
        "noise": {"jitter": dice.choice([0, 0.02])},
    }
    job["schedule"]["steps"] = 80
    return job


def sliced_job(dice: random.Random) -> Scenario:
    """A non-blocking stencil of two or three axes on 25,000 to 50,000 ranks of a switched network."""
    platform, ranks_per_node = dice.choice(
        [(LARGE_LUMI, 16), ("lumi", 64), ("lumi", 128), ("fat-tree", 16), ("fat-tree", 64), (TAPERED, 32)]
    )
    axes = dice.choice([2, 3, 3, 3])
    lengths = range(20, 45) if axes == 3 else range(120, 300)
    split = [1]
    while not 25_000 <= math.prod(split) <= 50_000 or math.prod(split[:-1]) * 4 % ranks_per_node != 0:
        split = [*dice.choices(lengths, k=axes - 1), dice.choice([n for n in lengths if n % 4 == 0 and n >= 24])]
    job = {"nodes": math.prod(split) // ranks_per_node, "ranks_per_node": ranks_per_node}
    noise = dice.choice([{}, {}, {"jitter": 0.02}, {"jitter": 0.02}, {"jitter": 0.08}, {"node_spread": 0.01}])
    return {
        "platform": platform,
        "job": job | {"threads": 1, "noise": noise},
        "schedule": {
            "kind": "stencil",
            "split": split,
            "cells": [dice.choice([28, 40, 64] if axes == 3 else [800, 2000])] * axes,
            "bytes_per_cell": "40 B",
            "cell_work": f"{dice.choice([2, 20, 100] if axes == 3 else [0.1, 2])} ns",
            "scheme": "nonblocking",
            "steps": dice.choice([5, 15, 30]),
        },
    }


def as_hybrid(scenario: Scenario, dice: random.Random, schemes: list[str]) -> Scenario:
    """Gives a stencil's ranks all their nodes' cores, or a GPU each, and maybe substeps and packing."""
    job, schedule = scenario["job"], scenario["schedule"]
    schedule |= {"scheme": dice.choice(schemes), "stages": dice.choice([1, 1, 2])}
    schedule |= dice.choice([{}, {"pack_bandwidth": "10 GB/s"}])
    ranks = job["nodes"] * job["ranks_per_node"]
    if dice.random() < 0.4 and ranks % 4 == 0:
        job |= {"nodes": ranks // 4, "ranks_per_node": 4}
        schedule |= {"device": "gpu", "staging": dice.choice([False, True])}
        return scenario | {"platform": "a100-cluster"}
    del job["threads"]
    return scenario


def hybrid_stepping_job(dice: random.Random) -> Scenario:
    scenario = stepping_job(dice)
    schemes = ["blocking", "nonblocking", "comm-thread", "comm-thread-join", "halo-thread"]
    has_workers = scenario["platform"] != TORUS or scenario["job"]["ranks_per_node"] < 16
    return as_hybrid(scenario, dice, schemes if has_workers else schemes[:2])


def hybrid_sliced_job(dice: random.Random) -> Scenario:
    return as_hybrid(sliced_job(dice), dice, ["nonblocking"])


def noisy_halo_job(dice: random.Random) -> Scenario:
    """A noisy stencil of tens of steps in any scheme, on 8,000 to 25,000 ranks that would fold without the noise."""
    ranks_per_node = dice.choice([8, 8, 16, 32])
    split = dice.choice([[16, 16, 32], [16, 16, 48], [16, 16, 64], [20, 16, 32], [24, 16, 64], [64, 128], [96, 128]])
    noise = dice.choice([{"jitter": 0.02}, {"jitter": 0.02}, {"jitter": 0.08}, {"node_spread": 0.01}])
    platforms = ["fat-tree", LARGE_LUMI, "fugaku", TAPERED] if ranks_per_node < 32 else ["fat-tree", TAPERED]
    return {
        "platform": dice.choice(platforms),
        "job": {"nodes": math.prod(split) // ranks_per_node, "ranks_per_node": ranks_per_node, "noise": noise},
        "schedule": {
            "kind": "stencil",
            "split": split,
            "cells": [dice.choice([24, 64] if len(split) == 3 else [400, 2000])] * len(split),
            "bytes_per_cell": "40 B",
            "cell_work": f"{dice.choice([2, 20, 100] if len(split) == 3 else [0.1, 2])} ns",
            "scheme": dice.choice(["blocking", "blocking", "nonblocking", "nonblocking", "comm-thread", "halo-thread"]),
            "steps": dice.choice([5, 10, 20, 40]),
        },
    }


def sampled_job(dice: random.Random) -> Scenario:
    """Thousands of ranks with collectives: a noisy FFT or solver, or one long series of rounds."""
    kind = dice.choice(["fft", "solver", "series"])
    job: Scenario = {"nodes": dice.choice([512, 1024]), "ranks_per_node": dice.choice([8, 16]), "threads": 1}
    schedule: Scenario = {"kind": "fft3d", "grid": dice.choice([512, 1024]), "steps": 2}
    if kind == "series":
        job = {"nodes": dice.choice([375, 630, 800]), "ranks_per_node": 8, "mapping": dice.choice(["linear", "random"])}
        task = {"op": "alltoall", "algorithm": dice.choice(["pairwise", "scattered"])}
        schedule = {"kind": "graph", "tasks": [task | {"bytes": dice.choice(["1 kB", "100 kB"])}]}
    else:
        job["noise"] = {"jitter": dice.choice([0.02, 0.05, 0.1]), "node_spread": dice.choice([0, 0.02])}
    if kind == "solver":
        tasks: list[Scenario] = [
            {"op": "compute", "work": dice.choice(["0.1 ms", "2 ms"])},
            {"op": "exchange", "bytes": dice.choice(["1 kB", "100 kB"])},
            {"op": "allreduce", "bytes": "8 B"},
        ]
        schedule = {"kind": "graph", "steps": 10, "tasks": tasks}
    return {"platform": dice.choice(PLATFORMS), "job": job, "schedule": schedule}


class Trial(NamedTuple):
    make_job: Callable[[random.Random], Scenario]
    quick: list[str]
    slow: list[str]
    limit: float


TRIALS = {
    "steps": Trial(stepping_job, ["--approximate"], ["--exact"], 0.02),
    "large": Trial(large_job, ["--approximate"], ["--exact"], 0.02),
    "slices": Trial(sliced_job, ["--approximate"], ["--exact"], 0.02),
    "hybrid-steps": Trial(hybrid_stepping_job, ["--approximate"], ["--exact"], 0.02),
    "hybrid-slices": Trial(hybrid_sliced_job, ["--approximate"], ["--exact"], 0.02),
    "noisy-halos": Trial(noisy_halo_job, ["--approximate"], ["--exact"], 0.02),
    "samples": Trial(sampled_job, ["--approximate"], ["--exact"], 0.02),
    "collectives": Trial(collective_job, [], ["--set=job.collectives=messages"], 0.1),
}


def run(scenario: Scenario, options: list[str]) -> Any:
    command: list[str | Path] = [PROGRAM, "run", "-", "--json", *options]
    return json.loads(
        subprocess.run(command, input=json.dumps(scenario).encode(), stdout=subprocess.PIPE, check=True).stdout
    )


def spread(scenario: Scenario, options: list[str]) -> float:
    """How far changes of up to 0.2% in the links' bandwidth moves the slow run."""
    platform = scenario["platform"]
    bandwidth = LINK_BANDWIDTHS[platform if isinstance(platform, str) else platform.get("extends", "torus")]
    nudged = [f"--set=platform.network.link_bandwidth={bandwidth * (1 + 0.0005 * step)} B/s" for step in range(-4, 5)]
    times = [run(scenario, [*options, setting])["time_s"] for setting in nudged]
    return float(max(times) / min(times) - 1)


def try_seed(trial: Trial, seed: int) -> tuple[float, bool] | None:
    """The error and whether it is allowed, or None where a run would not take the quick way."""
    scenario = trial.make_job(random.Random(seed))
    quick = run(scenario, trial.quick)
    if not quick["approximate"] and (trial.quick or all(row.get("pace") != "in-step" for row in quick["tasks"])):
        return None
    if any("crowded links" in note for note in quick["notes"]):  # No run takes such a sample by itself.
        return None
    slow = run(scenario, trial.slow)["time_s"]
    error = quick["time_s"] / slow - 1
    if abs(error) <= trial.limit:
        return error, True
    chaos = spread(scenario, trial.slow)
    print(f"Seed {seed} is off by {error:+.1%}, with a spread of {chaos:.1%}: {json.dumps(scenario)}", flush=True)
    return error, abs(error) <= chaos


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=TRIALS)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many jobs")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    with ThreadPoolExecutor(2) as pool:
        found = [each for each in pool.map(lambda seed: try_seed(TRIALS[options.trial], seed), seeds) if each]
    errors = [error for error, _ in found] or [0]
    missed = sum(not is_allowed for _, is_allowed in found)
    print(
        f"The ways differ on {len(found)} of {len(seeds)} jobs, by {min(errors):+.2%} to {max(errors):+.2%}."
        f" The median is {statistics.median(map(abs, errors)):.2%}, and {missed} are past the limit."
    )
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
