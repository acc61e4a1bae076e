"""Our version of each paper's scaling figures, from the bundled examples."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from overlapsim.figures import draw_scaling, new_figure, save
from overlapsim.program import call


class Panel(NamedTuple):
    title: str
    arguments: list[str]
    quantity: str = "time"


def _vary(*axes: str) -> list[str]:
    return [f"--vary={axis}" for axis in axes]


OVERLAPS = "schedule.overlap=none,partial,integrated"
SCHEMES = "schedule.scheme=blocking,halo-thread"
DEPTHS = "schedule.depth=1,2,3"
SHAPES = "schedule.decomposition=pencil,cube-1d,cube-2d"
MHD_NODES = _vary("job.nodes=8..512*2", SCHEMES)
PF3D_PLANE = "--set=schedule.cells.2=1"

FIGURES = {
    "maeyama": [
        Panel("Fig. 5: ExB on FX10", ["gkv-fx10", *_vary("job.nodes=32..256*2", OVERLAPS)]),
        Panel("Fig. 6: its speed-up", ["gkv-fx10", *_vary("job.nodes=32..256*2", OVERLAPS)], "speedup"),
        Panel("Fig. 8: the step on K", ["gkv-k", *_vary("job.nodes=2048..16384*2", OVERLAPS)], "flops"),
    ],
    "fukazawa-halo-thread": [
        Panel("Fig. 7: 100^3 a rank", ["halo-thread-fx10", *MHD_NODES]),
        Panel("Fig. 7: 800x800x1600", ["halo-thread-strong", *MHD_NODES]),
        Panel("Fig. 7: 200x200x400", ["halo-thread-strong", "--set=schedule.grid=[200,200,400]", *MHD_NODES]),
    ],
    "fukazawa-deep-halo": [
        Panel(
            "Fig. 3: wider faces (cells in x)",
            ["deep-halo", *_vary("schedule.cells.0=215..860+215", DEPTHS)],
            "communication",
        ),
        Panel(
            "Fig. 4: more compute (cells in z)",
            ["deep-halo", *_vary("schedule.cells.2=96..384+96", DEPTHS)],
            "communication",
        ),
    ],
    "aoki": [
        *(
            Panel(
                f"{side}^3 on K",
                ["fft-k", f"--set=schedule.grid={side}", *_vary("job.nodes=128..1024*2", SHAPES)],
                "flops",
            )
            for side in (128, 256, 512)
        ),
        Panel("512^3 on Oakforest-PACS", ["fft-oakforest", *_vary("job.nodes=1..1024*2", SHAPES)], "flops"),
    ],
    "langer": [
        Panel(
            "Fig. 4a: Blue Gene/L",
            [
                *["pf3d-bluegene-l", PF3D_PLANE, "--vary=job.shape=[8,32,32],[16,32,32],[32,32,32],[64,32,32]"],
                *["--with=schedule.split.2=16,32,64,128", "--vary=job.mapping=XYZT,ZYXT"],
            ],
            "rate",
        ),
        Panel(
            "Fig. 4b: Cielo",
            [
                *[
                    "pf3d-cielo",
                    PF3D_PLANE,
                    "--set=job.mapping=TZYX",
                    "--vary=job.shape=[1,8,8],[2,16,16],[8,16,16],[16,24,24]",
                ],
                "--with=schedule.split.2=4,32,128,512",
            ],
            "rate",
        ),
    ],
}


def draw_papers(folder: Path, ending: str) -> Iterator[Path]:
    """Yields each file once it is written."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, panels in FIGURES.items():
        print(f"Simulating {name} ...", file=sys.stderr)
        figure = new_figure(4.8 * len(panels), 4.2)
        for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
            draw_scaling(axes, call(["sweep", *panel.arguments, "--json"]), panel.quantity)
            axes.set_title(f"{panel.title}, simulated")
        path = folder / f"{name}.{ending}"
        save(figure, path)
        yield path
