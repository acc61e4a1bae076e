"""Matplotlib figures of the program's JSON. Each function draws on the axes or the figure that it is given."""

from overlapsim.figures.accuracy import draw_accuracy
from overlapsim.figures.bars import draw_bars
from overlapsim.figures.links import draw_links
from overlapsim.figures.scaling import draw_scaling
from overlapsim.figures.style import new_figure, save
from overlapsim.figures.timeline import draw_timelines
from overlapsim.figures.winners import draw_winners

__all__ = [
    "draw_accuracy",
    "draw_bars",
    "draw_links",
    "draw_scaling",
    "draw_timelines",
    "draw_winners",
    "new_figure",
    "save",
]
