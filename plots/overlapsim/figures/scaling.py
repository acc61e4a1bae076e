"""Curves over the axis that changes the nodes, or else over the sweep's first axis."""

import math
from collections.abc import Sequence
from itertools import cycle

from matplotlib.axes import Axes

from overlapsim.figures.style import (
    GREY,
    MARKERS,
    SERIES,
    Json,
    literal,
    plain_log_ticks,
    point_label,
    short_name,
    time_unit,
)
from overlapsim.figures.sweeps import grouped, paths_on, place, possible_rows
from overlapsim.program import InputError

QUANTITIES = {
    "time": ("time_per_step_s", "Time per step"),
    "communication": ("communication_s", "Time in MPI per step"),
    "speedup": ("speedup", "Speed-up over the smallest run (ratio)"),
    "efficiency": ("efficiency", "Parallel efficiency"),
    "flops": ("flops_per_s", "Speed"),
    "rate": ("rank_bytes_per_s", "Message rate of a rank"),
}
UNITS = {"efficiency": (0.01, "%"), "flops": (1e12, "Tflop/s"), "rate": (1e6, "MB/s"), "speedup": (1.0, "")}


def _ideal(quantity: str, first: Json, last: Json) -> float | None:
    """What the first point's value would become at the last, were scaling perfect."""
    growth = float(last["nodes"] / first["nodes"])
    time = 1.0 if last.get("scaling") == "weak" else 1 / growth
    return {"time": time, "speedup": growth, "flops": growth, "efficiency": 1.0}.get(quantity)


def _draw_measured(
    axes: Axes, measured: Sequence[Json], series: dict[str, str], style: tuple[str, str], scale: float
) -> None:
    """A measurement belongs to each curve that its settings do not contradict."""
    points = [
        row
        for row in measured
        if all(
            series.get(path.lower(), value.lower()) == value.lower()
            for path, _, value in (text.replace(" ", "").partition("=") for text in row["settings"])
        )
    ]
    times = [row["measured_s"] / scale for row in points]
    axes.plot([row["cores"] for row in points], times, style[1], color=style[0], ms=11, mfc="none", ls="none")


def draw_scaling(
    axes: Axes, sweep: Json, quantity: str = "time", band: Sequence[Json] = (), measured: Sequence[Json] = ()
) -> None:
    """`band` holds the same sweep at other values of an uncertain parameter; `measured`, the rows of `fit --json`."""
    if not sweep["varied"]:
        raise InputError("a curve needs an axis: add one, as in --vary job.nodes=4..1024*2")
    key, title = QUANTITIES[quantity]
    scales = sweep["scaling_axis"] is not None
    along = paths_on(sweep, sweep["scaling_axis"] or 0)
    others = [path for path in sweep["varied"] if path not in along]
    rows = [row for row in possible_rows(sweep) if row.get(key, 0) > 0]
    if not rows:
        raise InputError(f"no point of this sweep has a value for {quantity}: choose another with --y")
    if measured and not (scales and quantity in ("time", "communication")):
        raise InputError("measured points go on times over nodes: vary job.nodes, with --y time or communication")
    scale, unit = UNITS.get(quantity) or time_unit(max(row[key] for row in rows))
    places = list(grouped(rows, along))
    measured = [row for row in measured if row["quantity"] == key.removesuffix("_s")]
    extremes = grouped((row for other in (sweep, *band) for row in possible_rows(other)), sweep["varied"])

    lines = list(grouped(rows, others).values())
    for line, colour, marker in zip(lines, cycle(SERIES), cycle(MARKERS)):
        line.sort(key=lambda row: row["cores"] if scales else 0)
        xs = [row["cores"] if scales else places.index(place(row, along)) for row in line]
        spread = [row["spread_s"] / scale for row in line] if quantity == "time" and "spread_s" in line[0] else None
        label = point_label(line[0], others) or "simulated"
        axes.errorbar(xs, [row[key] / scale for row in line], spread, color=colour, marker=marker, label=label)
        if band:
            values = [[other[key] / scale for other in extremes[place(row, sweep["varied"])]] for row in line]
            axes.fill_between(xs, list(map(min, values)), list(map(max, values)), color=colour, alpha=0.18, lw=0)
        elif quantity == "time" and all("low_s" in row for row in line):
            lows, highs = ([row[end] / scale for row in line] for end in ("low_s", "high_s"))
            legend = "likely, 8 times in 10" if line is lines[-1] else None
            axes.fill_between(xs, lows, highs, color=colour, alpha=0.18, lw=0, label=legend)
        if measured:
            series = {path.lower(): str(line[0][path]).replace(" ", "").lower() for path in others}
            _draw_measured(axes, measured, series, (colour, marker), scale)

    if measured:
        axes.plot([], [], "o", color="black", ms=11, mfc="none", label="measured")
    if scales:
        best = min(lines, key=lambda line: (line[0]["cores"], -len(line), line[0]["time_per_step_s"]))
        if (ideal := _ideal(quantity, best[0], best[-1])) is not None:
            start = best[0][key] / scale
            axes.plot([best[0]["cores"], best[-1]["cores"]], [start, start * ideal], "--", color=GREY, label="ideal")
        cores = sorted({row["cores"] for row in rows})
        axes.set_xscale("log")
        axes.set_xticks(
            cores[:: math.ceil(len(cores) / 7)], [f"{count:,}" for count in cores[:: math.ceil(len(cores) / 7)]]
        )
        axes.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    else:
        axes.set_xticks(range(len(places)), [literal(values[0]) for values in places], rotation=30 * (len(places) > 6))
    decades = math.log10(max(row[key] for row in rows) / min(row[key] for row in rows))
    if decades > (0.5 if scales else 1.5) and quantity != "efficiency":
        axes.set_yscale("log")
        plain_log_ticks(axes.yaxis, decades)
    else:
        axes.set_ylim(0, axes.get_ylim()[1] * 1.08)
    kind = f"{rows[0]['scaling'].capitalize()} scaling" if scales else f"Over {short_name(along[0])}"
    axes.set(xlabel="Cores" if scales else literal(along[0]), ylabel=f"{title} ({unit})" if unit else title)
    axes.set_title(f"{kind}, simulated")
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, fontsize="small")
