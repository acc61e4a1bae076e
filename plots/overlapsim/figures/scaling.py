"""Curves over the axis that changes the nodes, or else over the sweep's first axis."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from overlapsim.figures.style import GREY, MARKERS, SERIES, Json, literal, plain_log_ticks, time_unit
from overlapsim.figures.sweeps import axis_title, chosen_labels, grouped, paths_on, place, point_label, possible_rows
from overlapsim.program import InputError


class Quantity(NamedTuple):
    key: str
    title: str
    unit: tuple[float, str] | None = None  # A time chooses its own.
    power_of_time: int = 0  # How it follows the time per step, which carries that one's interval over to it.


QUANTITIES = {
    "time": Quantity("time_per_step_s", "Time per step", power_of_time=1),
    "node-hours": Quantity("node_hours", "Node-hours of the whole run", (1.0, ""), 1),
    "communication": Quantity("communication_s", "Time in MPI per step"),
    "speedup": Quantity("speedup", "Speed-up over the first run", (1.0, ""), -1),
    "efficiency": Quantity("efficiency", "Parallel efficiency", (0.01, "%"), -1),
    "gain": Quantity("gain", "Gain over the first variant", (1.0, "")),
    "flops": Quantity("flops_per_s", "Speed", (1e12, "Tflop/s"), -1),
    "rate": Quantity("rank_bytes_per_s", "What a rank sends while in MPI", (1e6, "MB/s")),
}
SIZES = {"nodes": "Nodes", "ranks": "Ranks", "cores": "Cores", "gpus": "GPUs"}
DASHES = ["-", "--", "-.", ":"]


def _curve_style(index: int, count: int) -> dict[str, Any]:
    """Each curve is thinner than the one before, and its hollow marks smaller, so that none can hide another."""
    to_come = (count - 1 - index) / max(1, count - 1) if count > 1 else 0.3
    return {
        "color": SERIES[index % len(SERIES)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
        "linewidth": 1.3 + 1.2 * to_come,
        "markersize": 5 + 5 * to_come,
        "markerfacecolor": "none",
    }


def _draw_ideal(axes: Axes, lines: Sequence[Sequence[Json]], quantity: str, size: str, scale: float) -> None:
    """What the best first point would become, were scaling perfect."""
    line = min(lines, key=lambda line: (line[0][size], -len(line), line[0]["time_per_step_s"]))
    growth = line[-1]["nodes"] / line[0]["nodes"]
    time = 1.0 if line[-1]["scaling"] == "weak" else 1 / growth
    factors = {"time": time, "node-hours": time * growth, "speedup": growth, "flops": growth, "efficiency": 1.0}
    if quantity in factors:
        start = line[0][QUANTITIES[quantity].key] / scale
        ends = [line[0][size], line[-1][size]]
        axes.plot(ends, [start, start * factors[quantity]], color=GREY, lw=1, zorder=1, label="perfect scaling")


def _measured_on(line: Sequence[Json], others: Sequence[str], measured: Sequence[Json]) -> list[Json]:
    """A measurement belongs to each curve that its settings do not contradict."""
    series = {path.lower(): str(line[0][path]).replace(" ", "").lower() for path in others}
    return [
        row
        for row in measured
        if all(
            series.get(path.lower(), value.lower()) == value.lower()
            for path, _, value in (text.replace(" ", "").partition("=") for text in row["settings"])
        )
    ]


def _size_on_axis(sweep: Json, rows: Sequence[Json], wanted: str) -> str:
    """Empty if no axis changes the nodes."""
    if sweep["scaling_axis"] is None:
        if wanted:
            raise InputError(f"--x {wanted} needs a sweep over the nodes, as in --vary 'job.nodes=4..1024*2'")
        return ""
    has_gpus = all("gpus" in row for row in rows)
    if wanted == "gpus" and not has_gpus:
        raise InputError("--x gpus: not every run uses GPUs, so choose nodes or cores")
    return wanted or ("gpus" if has_gpus else "cores")


def _label_sizes(axes: Axes, rows: Sequence[Json], size: str) -> None:
    counts = sorted({row[size] for row in rows})
    ticks = counts[:: math.ceil(len(counts) / 9)]
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{count:,}" for count in ticks])
    axes.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    kinds = " and ".join(dict.fromkeys(row["scaling"] for row in rows))
    axes.set(xlabel=SIZES[size], title=f"{kinds.capitalize()} scaling, simulated")


def draw_scaling(
    axes: Axes,
    sweep: Json,
    quantity: str = "time",
    band: Sequence[Json] = (),
    measured: Sequence[Json] = (),
    *,
    size: str = "",
    labels: Sequence[str] = (),
) -> None:
    """`band` holds the same sweep at other values of an uncertain parameter; `measured`, the rows of `fit --json`.

    `size` is a key of `SIZES`, and `labels` has a name for each curve.
    """
    if not sweep["varied"]:
        raise InputError("a curve needs an axis: add one, as in --vary 'job.nodes=4..1024*2'")
    key, title, own_unit, power = QUANTITIES[quantity]
    rows = [row for row in possible_rows(sweep) if row.get(key, 0) > 0]
    if not rows:
        raise InputError(f"no point of this sweep has a value for {quantity}: choose another with --y")
    size = _size_on_axis(sweep, rows, size)
    if measured and not (size and quantity in ("time", "communication")):
        raise InputError("measured points go on times over nodes: vary job.nodes, with --y time or communication")
    along = paths_on(sweep, sweep["scaling_axis"] or 0)
    others = [path for path in sweep["varied"] if path not in along]
    scale, unit = own_unit or time_unit(max(row[key] for row in rows))
    places = list(grouped(rows, along))
    measured = [row for row in measured if row["quantity"] == key.removesuffix("_s")]
    extremes = grouped((row for other in (sweep, *band) for row in possible_rows(other)), sweep["varied"])

    lines = [sorted(line, key=lambda row: row.get(size, 0)) for line in grouped(rows, others).values()]
    names = chosen_labels([point_label(line[0], others) or "simulated" for line in lines], labels)
    has_interval = not band and power != 0 and all("low_s" in row for row in rows)
    for index, (line, name) in enumerate(zip(lines, names, strict=True)):
        style = _curve_style(index, len(lines))
        xs = [row[size] if size else places.index(place(row, along)) for row in line]
        axes.plot(xs, [row[key] / scale for row in line], label=name, **style)
        if quantity == "time" and "spread_s" in line[0]:
            spread = [row["spread_s"] / scale for row in line]
            axes.errorbar(xs, [row[key] / scale for row in line], spread, fmt="none", color=style["color"])
        if band or has_interval:
            ranges = [
                [other[key] / scale for other in extremes[place(row, sweep["varied"])]]
                if band
                else [row[key] / scale * (row[end] / row["time_per_step_s"]) ** power for end in ("low_s", "high_s")]
                for row in line
            ]
            axes.fill_between(xs, [*map(min, ranges)], [*map(max, ranges)], color=style["color"], alpha=0.18, lw=0)
        if points := _measured_on(line, others, measured):
            xs = [row["cores"] * line[0][size] / line[0]["cores"] for row in points]
            axes.plot(xs, [row["measured_s"] / scale for row in points], "X", color=style["color"], mec="black", ms=9)

    key_colour = SERIES[0] if len(lines) == 1 else GREY
    if has_interval:
        axes.fill_between([], [], color=key_colour, alpha=0.18, lw=0, label="should hold the true value 8 times in 10")
    if measured:
        axes.plot([], [], "X", color=key_colour, mec="black", ms=9, label="measured")
    if size:
        _draw_ideal(axes, lines, quantity, size, scale)
        _label_sizes(axes, rows, size)
    else:
        axes.set_xticks(range(len(places)), [literal(values[0]) for values in places], rotation=30 * (len(places) > 6))
        axes.set(xlabel=axis_title(sweep, along[0]), title=f"{title}, simulated")
    decades = math.log10(max(row[key] for row in rows) / min(row[key] for row in rows))
    if decades > (0.5 if size else 1.5) and quantity != "efficiency":
        axes.set_yscale("log")
        plain_log_ticks(axes.yaxis, decades)
    else:
        axes.set_ylim(0, axes.get_ylim()[1] * 1.08)
    axes.set_ylabel(f"{title} ({unit})" if unit else title)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, fontsize="small", handlelength=3.5)
