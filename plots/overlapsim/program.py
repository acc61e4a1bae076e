"""Finds and calls the program."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

BAD_INPUT = 2
CHECK_FAILED = 3


class InputError(ValueError):
    """The scenario is at fault. The message names the key, and what to change."""


def find_program() -> str:
    """OVERLAPSIM_PROGRAM, else the one inside this package, else the one on the path."""
    own = Path(__file__).parent / "bin" / "overlapsim"
    found = os.environ.get("OVERLAPSIM_PROGRAM") or (str(own) if own.exists() else shutil.which("overlapsim"))
    if found is None:
        raise FileNotFoundError("the overlapsim program was not found: set OVERLAPSIM_PROGRAM to it")
    return found


def call(arguments: Sequence[str], piped: str = "", folder: str | None = None) -> Any:
    """Returns the JSON that the program prints. `folder` is used only where it exists."""
    done = subprocess.run(
        [find_program(), *arguments],
        input=piped,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        cwd=folder if folder and Path(folder).is_dir() else None,
        check=False,
    )
    if done.returncode in (0, CHECK_FAILED):
        return json.loads(done.stdout)
    message = done.stderr.strip().removeprefix("overlapsim: ") or f"the program ended with status {done.returncode}"
    raise InputError(message) if done.returncode == BAD_INPUT else RuntimeError(message)
