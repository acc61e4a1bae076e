"""Records LAMMPS and mpi4py-fft at three sizes, and checks the traffic at a fourth. Exits with 1 past 10%.

It needs Debian's packages lammps and python3-mpi4py-fft, and redraws the two pictures of docs/recording.md.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = os.environ | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMP_NUM_THREADS": "1",
}
LIMIT = 0.1

MELT = """
units lj
lattice fcc 0.8442
region cube block 0 20 0 20 0 20
create_box 1 cube
create_atoms 1 box
mass 1 1
velocity all create 1.5 2024 loop geom
pair_style lj/cut 2.5
pair_coeff * * 1 1
neigh_modify every 20 delay 0 check no
fix move all nve
thermo 50
run 200
"""

TRANSFORMS = """
from mpi4py import MPI
from mpi4py_fft import PFFT, newDistArray

fft = PFFT(MPI.COMM_WORLD, (128, 128, 128), dtype=float)
field = newDistArray(fft, False, val=1)
for step in range(20):
    field = fft.backward(fft.forward(field), field)
"""


class Case(NamedTuple):
    name: str
    title: str
    source: str
    command: list[str]
    sizes: list[int]  # The last is predicted.


CASES = [
    Case("lammps", "LAMMPS, a melt of 32,000 atoms", MELT, ["lmp", "-log", "none", "-in"], [8, 16, 32, 64]),
    Case("mpi4py-fft", "mpi4py-fft, 128^3 real", TRANSFORMS, ["/usr/bin/python3"], [4, 8, 16, 32]),
]


def overlapsim(*words: str | Path) -> str:
    command = [ROOT / "build" / "overlapsim", *words]
    return subprocess.run(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=True).stdout


def errors_of(case: Case, folder: Path) -> list[float]:
    (folder / "input").write_text(case.source)
    runs = [folder / str(ranks) for ranks in case.sizes]
    for run in runs:
        launcher = ["mpirun.openmpi", "--oversubscribe", "-np", run.name]
        overlapsim("record", "-o", run, "--", *launcher, *case.command, folder / "input")
    scenario = folder / f"{case.name}.json"
    overlapsim("import", *runs[:-1], "-o", scenario)
    overlapsim("import", runs[-1], "-o", folder / "replay.json")
    predicted = json.loads(overlapsim("run", scenario, f"--set=job.nodes={case.sizes[-1]}", "--json"))
    recorded = json.loads(overlapsim("run", folder / "replay.json", "--json"))
    picture = ROOT / "docs" / "images" / f"{case.name}.png"
    long_run = ["--set=schedule.steps=10000", "--set=job.ranks_per_node=8"]
    overlapsim("plot", "scaling", scenario, *long_run, "--vary=job.nodes=1..128*2", "-o", picture)
    traffic = [predicted["traffic"][key] / recorded["traffic"][key] - 1 for key in ("messages", "bytes")]
    return [*traffic, predicted["compute_s"] / recorded["compute_s"] - 1]


def main() -> int:
    print("| Program | Recorded on | Predicted on | Messages | Bytes | Compute |\n|---|---|--:|--:|--:|--:|")
    worst = 0.0
    for case in CASES:
        with tempfile.TemporaryDirectory() as name:
            errors = errors_of(case, Path(name))
        sizes = ", ".join(map(str, case.sizes[:-1]))
        print(f"| {case.title} | {sizes} | {case.sizes[-1]} |", " | ".join(f"{error:+.1%}" for error in errors), "|")
        worst = max(worst, *map(abs, errors[:2]))
    return 1 if worst > LIMIT else 0


if __name__ == "__main__":
    sys.exit(main())
