"""The `overlapsim` command of a pip installation, and the way into `overlapsim plot`."""

import os
import signal
import sys
from importlib.util import find_spec

from overlapsim.program import find_program


def plot() -> None:
    if find_spec("matplotlib") is None:
        sys.exit(f"overlapsim: plots need matplotlib: run {sys.executable} -m pip install matplotlib")
    from overlapsim.plot_command import main as plot_main

    sys.exit(plot_main(sys.argv[1:]))


def main() -> None:
    if sys.argv[1:2] == ["plot"]:
        del sys.argv[1]
        plot()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execv(find_program(), ["overlapsim", *sys.argv[1:]])
