"""The tutorial's drawings, which show no simulation."""

from itertools import product
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Patch, Polygon, Rectangle

OWN, GROUP, OTHER = "#0072b2", "#88ccee", "#eeeeee"
HALO = "#f0c040"
Corner = tuple[float, float, float]


def _faces(low: Corner, high: Corner) -> list[list[tuple[float, float]]]:
    """The front, the top and the right side of a box, with x to the right, y into the page and z up."""
    (x0, y0, z0), (x1, y1, z1) = low, high
    front = [(x0, y0, z0), (x1, y0, z0), (x1, y0, z1), (x0, y0, z1)]
    top = [(x0, y0, z1), (x1, y0, z1), (x1, y1, z1), (x0, y1, z1)]
    side = [(x1, y0, z0), (x1, y1, z0), (x1, y1, z1), (x1, y0, z1)]
    return [[(x + 0.45 * y, z + 0.35 * y) for x, y, z in face] for face in (front, top, side)]


def draw_decompositions(path: Path) -> None:
    figure = Figure(figsize=(10, 3.8), dpi=130, layout="constrained")
    # The title, the ranks along x, y and z, and the axis along which the first transpose runs.
    kinds = [
        ("Slabs: 4 ranks", (1, 1, 4), 2),
        ("Pencils: 4x4 ranks", (1, 4, 4), 1),
        ("Cubes: 4x4x4 ranks", (4, 4, 4), 0),
    ]
    for axes, (title, split, along) in zip(figure.subplots(1, 3), kinds, strict=True):
        own = (split[0] - 1, 0, split[2] - 1)
        for y, z, x in product(reversed(range(split[1])), range(split[2]), range(split[0])):
            differing = {axis for axis, place in enumerate((x, y, z)) if place != own[axis]}
            colour = OWN if not differing else GROUP if differing == {along} else OTHER
            low = (x / split[0], y / split[1], z / split[2])
            for face in _faces(low, ((x + 1) / split[0], (y + 1) / split[1], (z + 1) / split[2])):
                axes.add_patch(Polygon(face, facecolor=colour, edgecolor="#444444"))
        for name, place in [("x", (0.5, -0.09)), ("y", (1.27, 0.08)), ("z", (-0.09, 0.5))]:
            axes.annotate(name, place)
        axes.set(xlim=(-0.15, 1.5), ylim=(-0.12, 1.4), aspect="equal", title=title)
        axes.axis("off")
    keys = [Patch(color=OWN, label="one rank's data"), Patch(color=GROUP, label="its partners in the first transpose")]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path)


def draw_block(path: Path) -> None:
    side = 8
    figure = Figure(figsize=(8, 3.8), dpi=130, layout="constrained")
    for axes, depth in zip(figure.subplots(1, 2), (1, 2), strict=True):
        for x, y in product(range(-depth, side + depth), repeat=2):
            outside = [max(-place, place - side + 1) for place in (x, y)]
            if depth == 1 and min(outside) > 0:  # One sweep needs no corners.
                continue
            colour = HALO if max(outside) > 0 else GROUP if max(outside) == 0 else OWN
            axes.add_patch(Rectangle((x, y), 1, 1, facecolor=colour, edgecolor="white"))
        axes.add_patch(Rectangle((0, 0), side, side, fill=False, linewidth=2))
        axes.set(xlim=(-2, side + 2), ylim=(-2, side + 2), aspect="equal", title=f"A halo of depth {depth}")
        axes.axis("off")
    names = {OWN: "interior", GROUP: "boundary", HALO: "halo: copies of the neighbours' cells"}
    keys = [Patch(color=colour, label=name) for colour, name in names.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path)
