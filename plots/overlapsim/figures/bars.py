"""Stacked costs of a step, a bar for each point of a sweep."""

from collections.abc import Sequence
from itertools import cycle

from matplotlib.axes import Axes

from overlapsim.figures.style import COMMUNICATION, COMPUTE, GREY, Json, legend_beside, literal, time_unit
from overlapsim.figures.sweeps import chosen_labels, point_label, possible_rows
from overlapsim.program import InputError

PARTS = [
    ("compute_s", "compute", COMPUTE[0]),
    ("exposed_s", "exposed communication", COMMUNICATION[0]),
    ("imbalance_s", "load imbalance", COMMUNICATION[2]),
    ("communication_thread_s", "one thread in MPI while others compute", COMMUNICATION[1]),
    ("idle_s", "idle threads", GREY),
]


def draw_bars(axes: Axes, sweep: Json, by_stage: bool = False, labels: Sequence[str] = ()) -> None:
    """The parts add up to the step. Stages that overlap add up to more, so a mark shows the step."""
    if "scenarios" in sweep:
        raise InputError("a mix of scenarios has no parts of a step: draw it with `plot scaling`")
    rows = [{**row, "exposed_s": row["exposed_s"] - row.get("imbalance_s", 0)} for row in possible_rows(sweep)]
    parts = [part for part in PARTS if any(row.get(part[0], 0) > 1e-9 * row["time_per_step_s"] for row in rows)]
    if by_stage:
        keys = dict.fromkeys(key for row in rows for key in row if key.startswith("stage."))
        parts = [(key, literal(key[6:-2]), colour) for key, colour in zip(keys, cycle(COMPUTE + COMMUNICATION))]
    scale, unit = time_unit(max(row["time_per_step_s"] for row in rows))
    places = range(len(rows))
    ends = [0.0] * len(rows)
    for key, label, colour in parts:
        widths = [row.get(key, 0) / scale for row in rows]
        axes.barh(places, widths, left=ends, color=colour, label=label, edgecolor="white", linewidth=0.4)
        ends = [end + width for end, width in zip(ends, widths, strict=True)]
    if by_stage:
        axes.plot([row["time_per_step_s"] / scale for row in rows], places, "kD", label="the step")
    axes.set_yticks(places, chosen_labels([point_label(row, sweep["varied"]) for row in rows], labels))
    axes.set(xlabel=f"Time per step ({unit})", title="Cost of a step, simulated", xlim=(0, 1.04 * max(ends) or 1))
    axes.invert_yaxis()
    legend_beside(axes)
