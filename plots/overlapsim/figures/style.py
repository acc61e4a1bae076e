"""What all figures share: colours, units, and saving."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from overlapsim.program import InputError

Json = Mapping[str, Any]

# Okabe and Ito's colours, and Paul Tol's: all safe for the colour-blind. Compute is cool and communication warm.
SERIES = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]
COMPUTE = ["#0072b2", "#88ccee", "#009e73", "#332288", "#aadd99", "#6699cc", "#117733", "#44aa99"]
COMMUNICATION = ["#d55e00", "#f0c040", "#cc79a7", "#882255", "#e69f00"]
GREY = "#999999"
FORMATS = (".png", ".svg", ".pdf")


def new_figure(width: float = 7.0, height: float = 4.5) -> Figure:
    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def literal(text: object) -> str:
    """A user's name as plain text: a dollar sign starts no formula, and an underscore hides no legend entry."""
    plain = "".join(letter if letter.isprintable() else "?" for letter in str(text)[:200]).replace("$", r"\$")
    return " " + plain if plain.startswith("_") else plain


def stage_colours(stages: Iterable[tuple[str, bool]]) -> dict[str, str]:
    """From (name, whether it computes)."""
    palettes = {True: cycle(COMPUTE), False: cycle(COMMUNICATION)}
    return {name: next(palettes[computes]) for name, computes in dict(stages).items()}


def time_unit(longest: float) -> tuple[float, str]:
    return next(((scale, unit) for scale, unit in [(1, "s"), (1e-3, "ms")] if longest >= scale), (1e-6, "µs"))


def plain_log_ticks(axis: Axis, decades: float) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7) if decades < 1 else (1, 2, 5) if decades < 3 else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())


def legend_beside(axes: Axes, handles: Sequence[Artist] | None = None) -> None:
    shown = list(handles or axes.get_legend_handles_labels()[0])[:24]
    axes.legend(handles=shown, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize="small")


def check_output(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: end the name in one of {', '.join(FORMATS)}")
    if not path.parent.is_dir():
        raise InputError(f"{path}: its folder does not exist")


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    """The file appears whole or not at all."""
    target = Path(path)
    check_output(target)
    picture = io.BytesIO()
    figure.savefig(picture, format=target.suffix.lower()[1:])
    draft = target.with_name(f"{target.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(picture.getvalue())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
