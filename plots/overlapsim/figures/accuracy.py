"""Predicted against published."""

from itertools import cycle

from matplotlib.figure import Figure

from overlapsim.figures.style import GREY, MARKERS, SERIES, Json, literal
from overlapsim.figures.sweeps import grouped


def draw_accuracy(figure: Figure, report: Json) -> None:
    """From `validate --json`: the measurements that no fit saw, and their errors. Hollow marks miss a limit."""
    rows = [row for row in report["rows"] if row["role"] != "given" and row["is_measurement"]]
    figure.set_size_inches(11, 4.8)
    both, errors = figure.subplots(1, 2)
    for ((name,), group), colour, marker in zip(grouped(rows, ["experiment"]).items(), cycle(SERIES), cycle(MARKERS)):
        published = [row["published"] for row in group]
        faces = [colour if row["pass"] else "white" for row in group]
        both.scatter(published, [row["predicted"] for row in group], c=faces, edgecolors=colour, marker=marker)
        percents = [100 * (row["predicted"] / row["published"] - 1) for row in group]
        errors.scatter(percents, [literal(name)] * len(group), c=faces, edgecolors=colour, marker=marker)
    both.set(xscale="log", yscale="log", xlabel="Published (each in its own unit)", ylabel="Simulated (same unit)")
    both.axline((1, 1), (10, 10), color=GREY, linestyle="--", zorder=0)
    errors.axvline(0, color=GREY, linestyle="--", zorder=0)
    errors.set(xlabel="Error (%); hollow marks are past their limit")
    errors.invert_yaxis()
    figure.suptitle("Predicted against published")
