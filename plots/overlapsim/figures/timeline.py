"""What each thread does over time, as in Fig. 2 of Maeyama et al. (2013)."""

from collections.abc import Mapping

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from overlapsim.figures.style import GREY, Json, literal, stage_colours, time_unit

MOST_KEYS = 20
FEW_BOXES = 24  # Up to so many of one kind are drawn apart. More would pale behind their edges.


def _step_starts(timeline: Json, rank: int) -> list[float]:
    starts: dict[int, float] = {}
    for span in sorted(timeline["spans"], key=lambda span: span["start_s"]):
        if span["rank"] == rank and span.get("step", 0) > 0:  # Results of 0.1.0 have neither steps nor meanings.
            starts.setdefault(span["step"], span["start_s"])
    return list(starts.values())


def _draw_boxes(axes: Axes, ranges: list[tuple[float, float]], lane: tuple[float, float], colour: str) -> None:
    axes.broken_barh(ranges, lane, facecolors=colour, edgecolors="white", linewidth=0.5 * (len(ranges) <= FEW_BOXES))


def _draw_rank(axes: Axes, timeline: Json, rank: int, colours: Mapping[str, str], scale: float) -> None:
    threads, streams = timeline["threads"], timeline.get("streams", 0)
    boxes: dict[tuple[str, int, int], list[tuple[float, float]]] = {}
    for span in timeline["spans"]:
        if span["rank"] == rank:
            box = (span["start_s"] / scale, (span["end_s"] - span["start_s"]) / scale)
            boxes.setdefault((span["stage"], span["first_thread"], span["threads"]), []).append(box)
    for (stage, first, count), ranges in boxes.items():
        _draw_boxes(axes, ranges, (first - 0.5, count), colours[stage])
    sent = [message for message in timeline["messages"] if message["rank"] == rank]
    flights = [(message["start_s"] / scale, (message["end_s"] - message["start_s"]) / scale) for message in sent]
    lane = max(1.0, threads / 8)
    _draw_boxes(axes, flights, (-0.5 - 0.8 * lane, 0.5 * lane), GREY)
    for start in _step_starts(timeline, rank):
        axes.axvline(start / scale, color="black", linestyle="--", linewidth=1)
    for thread in [*range(1, threads if threads <= 16 else 2), *range(threads, threads + streams)]:
        axes.axhline(thread - 0.5, color="white", linewidth=0.8)
    labels = {
        -0.5 - 0.55 * lane: "sending",
        0: "master",
        **({threads - 1: f"thread {threads - 1}"} if threads > 1 else {}),
        **{threads + stream: f"stream {stream}" for stream in range(streams)},
    }
    axes.set_yticks(list(labels), list(labels.values()), fontsize="x-small")
    axes.set_ylim(threads + streams - 0.5, -0.5 - lane)


def draw_timelines(figure: Figure, timelines: Mapping[str, Json], share: float = 1.0) -> None:
    """A panel for each rank of each titled timeline, on one time axis. `share` cuts each to its first part."""
    panels = [(title, timeline, rank) for title, timeline in timelines.items() for rank in timeline["ranks"]]
    end = share * max(timeline["end_s"] for timeline in timelines.values())
    scale, unit = time_unit(end)
    colours = stage_colours(
        (span["stage"], span["op"] == "compute") for timeline in timelines.values() for span in timeline["spans"]
    )
    figure.set_size_inches(10, max(3.0, 0.9 + 1.5 * len(panels)))
    column = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for axes, (title, timeline, rank) in zip(column, panels, strict=True):
        _draw_rank(axes, timeline, rank, colours, scale)
        axes.set_title(", ".join(filter(None, [title, f"rank {rank}"])), loc="left", fontsize="medium")
    column[-1].set(xlabel=f"Simulated time ({unit})", xlim=(0, end / scale or 1))
    meanings = {
        stage: words for timeline in timelines.values() for stage, words in timeline.get("meanings", {}).items()
    }
    keys: list[Artist] = [
        Patch(color=colour, label=literal(f"{stage}: {meanings[stage]}" if stage in meanings else stage))
        for stage, colour in list(colours.items())[:MOST_KEYS]
    ]
    if len(colours) > MOST_KEYS:
        keys.append(Patch(color="none", label=f"and {len(colours) - MOST_KEYS} more stages"))
    keys.append(Patch(facecolor="white", edgecolor=GREY, label="idle"))
    keys.append(Patch(color=GREY, label="a message is under way"))
    if any(_step_starts(timeline, rank) for _, timeline, rank in panels):
        keys.append(Line2D([], [], color="black", linestyle="--", linewidth=1, label="the next step begins"))
    figure.legend(handles=keys, loc="outside right upper", frameon=False, fontsize="small")
