"""One run as a dictionary, and a sweep as a pandas frame."""

from __future__ import annotations

import json
import math
import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from overlapsim.program import InputError, call

if TYPE_CHECKING:
    import pandas as pd

Scenario = str | os.PathLike[str] | Mapping[str, Any]
"""A file, a bundled example's name, or the scenario itself."""


def _plain(value: Any) -> Any:
    """Paths, ranges and NumPy's numbers and arrays, as JSON has them."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _json(value: Any) -> str:
    return json.dumps(value, default=_plain, separators=(",", ":"))


def _command(name: str, scenario: Scenario | list[str], settings: Mapping[str, Any] | None) -> tuple[list[str], str]:
    options = [f"--set={path}={_json(value)}" for path, value in (settings or {}).items()]
    if isinstance(scenario, Mapping):
        return [name, "-", *options], _json(dict(scenario))
    sources = map(os.fspath, scenario) if isinstance(scenario, list) else [os.fspath(scenario)]
    return [name, *(f"./{source}" if source.startswith("-") else source for source in sources), *options], ""


def run(
    scenario: Scenario,
    settings: Mapping[str, Any] | None = None,
    *,
    timeline_of: Iterable[int] = (),
    options: Sequence[str] = (),
) -> dict[str, Any]:
    """Returns what `overlapsim run --json` prints. `options` are more of that command's, such as "--exact"."""
    command, piped = _command("run", scenario, settings)
    if ranks := ",".join(map(str, timeline_of)):
        command += ["--timeline", f"--ranks={ranks}"]
    result: dict[str, Any] = call([*command, "--json", *options], piped)
    return result


def _axis_options(paths: str | tuple[str, ...], values: list[Any]) -> list[str]:
    columns = [(paths, values)] if isinstance(paths, str) else list(zip(paths, zip(*values, strict=True), strict=True))
    return [
        f"{'--with' if index else '--vary'}={path}={','.join(map(_json, column))}"
        for index, (path, column) in enumerate(columns)
    ]


def sweep(
    scenario: Scenario | list[str],
    vary: Mapping[Any, Iterable[Any]],
    settings: Mapping[str, Any] | None = None,
    *,
    seeds: int = 1,
    weights: Iterable[float] = (),
    executor: Executor | None = None,
    options: Sequence[str] = (),
) -> pd.DataFrame:
    """A row for every combination of `vary`, with the columns of `overlapsim sweep --csv`.

    A key of `vary` is a path, or a tuple of paths whose values move together. A point that is impossible has a
    `reason`. With an executor, such as a Dask client's `get_executor()`, each point is a task of its own.
    A list of files or examples is a mix of jobs, whose shares of the machine are the `weights`.
    """
    import pandas as pd  # Slow to import, and the launcher never needs it.

    if any(isinstance(values, str) for values in vary.values()):
        raise InputError("give each path of `vary` a list of values, not one text")
    axes = {paths: list(values) for paths, values in vary.items()}
    command, piped = _command("sweep", scenario, settings)
    if shares := ",".join(map(str, weights)):
        command.append(f"--weights={shares}")
    command += [option for paths, values in axes.items() for option in _axis_options(paths, values)]
    command += [f"--seeds={seeds}", "--json", *options]
    if executor is None:
        return pd.DataFrame(call(command, piped)["rows"])

    points = range(1, math.prod(map(len, axes.values())) + 1)
    folder = str(Path.cwd())
    futures = [executor.submit(call, [*command, "--jobs=1", f"--point={point}"], piped, folder) for point in points]
    try:
        rows = [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(rows, file)
        file.flush()
        return pd.DataFrame(call([*command, f"--rows={file.name}"], piped)["rows"])
