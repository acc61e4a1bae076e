"""Measures what the recorder adds to an MPI call, on two ranks that pass 8 bytes back and forth."""

import os
import subprocess
import tempfile
from pathlib import Path

BENCH = Path(__file__).resolve().parent
PROGRAM = BENCH.parent / "build" / "overlapsim"
ENVIRONMENT = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
CALLS = 1_000_000


def measure(*command: str | Path) -> tuple[float, int]:
    """The seconds of a call, and the peak memory of rank 0 in kB."""
    words = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=True).stdout.split()
    return float(words[0]), int(words[1])


def main() -> None:
    print("| Library | A call (us) | Recorded (us) | More memory (kB) | Log (bytes a call) |\n|---|--:|--:|--:|--:|")
    for library in ("openmpi", "mpich"):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            subprocess.run([f"mpicc.{library}", "-O2", BENCH / "calls.c", "-o", folder / "calls"], check=True)
            command: list[str | Path] = [f"mpirun.{library}", "-np", "2", folder / "calls", str(CALLS)]
            plain = min(measure(*command) for _ in range(3))
            recorded = min(measure(PROGRAM, "record", "-o", folder / str(run), "--", *command) for run in range(3))
            size = (folder / "0" / "rank-0.txt").stat().st_size / CALLS
        print(f"| {library} | {1e6 * plain[0]:.2f} | {1e6 * recorded[0]:.2f} | {recorded[1] - plain[1]} | {size:.0f} |")


if __name__ == "__main__":
    main()
