"""How busy the links of a torus are."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from overlapsim.figures.style import Json
from overlapsim.program import InputError


def draw_links(figure: Figure, result: Json) -> None:
    """From `run --json --link-use`: a panel for the links along each axis, the busiest through the unseen axes."""
    if "link_use" not in result:
        raise InputError("link load is drawn for a torus: on other networks `overlapsim run` names the busiest links")
    shape = result["link_use"]["shape"]
    loads = [100 * np.reshape(uses, shape, order="F") for uses in result["link_use"]["by_axis"]]
    names = "xyz" if len(shape) <= 3 else "abcdefgh"
    busiest = max(float(load.max()) for load in loads) or 1.0
    figure.set_size_inches(1.2 + 3.2 * len(loads), 3.6)
    panels = figure.subplots(1, len(loads), squeeze=False)[0]
    for axis, (axes, load) in enumerate(zip(panels, loads, strict=True)):
        beside = (axis + 1) % len(shape)
        unseen = tuple(other for other in range(len(shape)) if other not in (axis, beside))
        plane = np.atleast_2d(load.max(axis=unseen))
        image = axes.imshow(
            plane.T if axis < beside else plane, origin="lower", aspect="auto", vmin=0, vmax=busiest, cmap="cividis"
        )
        axes.set(title=f"Links along {names[axis]}", xlabel=f"{names[axis]} (node)")
        axes.set_ylabel(f"{names[beside]} (node)" if beside != axis else "")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    figure.colorbar(image, ax=list(panels), label="Load (% of what the link could carry)")
    figure.suptitle("Link load, simulated")
