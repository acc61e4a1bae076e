"""Runs the overlapsim program from Python. The figures are in `overlapsim.figures`."""

from overlapsim.api import run, sweep
from overlapsim.program import InputError

__all__ = ["InputError", "run", "sweep"]
