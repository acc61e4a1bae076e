"""Which choice is fastest, over two parameters."""

from collections.abc import Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle

from overlapsim.figures.style import SERIES, Json, legend_beside, literal
from overlapsim.figures.sweeps import axis_title, chosen_labels, grouped, labelled_rows, paths_on, point_label
from overlapsim.program import InputError


def draw_winners(axes: Axes, sweep: Json, labels: Sequence[str] = ()) -> None:
    """The sweep's axes are x, y and the choice. A cell also says how much longer the runner-up takes."""
    if "scenarios" in sweep:
        raise InputError("a mix of scenarios has no variants to compare: draw it with `plot scaling`")
    if max(sweep["axes"], default=0) != 2:
        raise InputError("give --vary three times: for x, for y, and for the choices to compare")
    across, up, choice = (paths_on(sweep, axis) for axis in range(3))
    points = labelled_rows(sweep)
    colours = dict(zip((point_label(rows[0], choice) for rows in grouped(points, choice).values()), cycle(SERIES)))
    columns = grouped(points, across)
    for x, column in enumerate(columns.values()):
        for y, cell in enumerate(grouped(column, up).values()):
            rows = sorted((row for row in cell if "reason" not in row), key=lambda row: row["time_per_step_s"])
            times = [row["time_per_step_s"] for row in rows]
            lead = times[1] / times[0] - 1 if len(times) > 1 and times[0] > 0 else None
            # The table's verdicts are on the choice, unless that is the job's size.
            is_tie = lead == 0 or (sweep["compared_axis"] == 2 and any(row.get("verdict") == "tie" for row in rows))
            is_won = bool(rows) and not is_tie
            colour = colours[point_label(rows[0], choice)] if is_won else "#eeeeee"
            axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=colour, edgecolor="white"))
            text = "none runs" if not rows else "alone" if lead is None else f"{lead:.1%}" if is_won else "tie"
            axes.text(x, y, text, ha="center", va="center", color="white" if is_won else "black", fontsize="x-small")
    levels = grouped(points, up)
    axes.set_xticks(range(len(columns)), [literal(values[0]) for values in columns], rotation=30 * (len(columns) > 8))
    axes.set_yticks(range(len(levels)), [literal(values[0]) for values in levels])
    axes.set(
        xlim=(-0.5, len(columns) - 0.5),
        ylim=(-0.5, len(levels) - 0.5),
        xlabel=axis_title(sweep, across[0]),
        ylabel=axis_title(sweep, up[0]),
    )
    axes.set_title("The fastest, and how much longer the next takes, simulated")
    names = chosen_labels(list(colours), labels)
    legend_beside(axes, [Patch(color=colour, label=name) for name, colour in zip(names, colours.values(), strict=True)])
