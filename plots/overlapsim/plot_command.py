"""`overlapsim plot`: runs the program, and draws what it prints."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from overlapsim import figures
from overlapsim.figures.scaling import QUANTITIES
from overlapsim.figures.style import FORMATS, Json, check_output, literal, point_label
from overlapsim.figures.sweeps import possible_rows
from overlapsim.papers import draw_papers
from overlapsim.program import BAD_INPUT, InputError, call

MOST_PANELS = 12


def _settings(options: argparse.Namespace) -> list[str]:
    return [option for option in options.passed if option.startswith("--set=")]


def _sweep(options: argparse.Namespace, *more: str) -> Json:
    sweep: Json = call(["sweep", options.scenario, *options.passed, *more, "--json"])
    points: dict[str, list[str]] = {}
    for row in sweep["rows"]:
        if remark := row.get("reason") or row.get("note"):
            points.setdefault(remark, []).append(point_label(row, sweep["varied"]))
    for remark, labels in points.items():
        is_for_all = len(labels) == len(sweep["rows"]) > 1
        print(f"{'All runs' if is_for_all else '; '.join(labels)}: {remark}", file=sys.stderr)
    return sweep


def _scaling(figure: Figure, options: argparse.Namespace) -> None:
    path, _, values = options.band.partition("=")
    band = [_sweep(options, f"--set={path}={value}") for value in values.split(",")] if options.band else []
    compared = (
        call(["fit", options.scenario, options.measured, *_settings(options), "--json"]) if options.measured else {}
    )
    axes = figure.subplots()
    figures.draw_scaling(axes, _sweep(options), options.y, band, compared.get("rows", ()))
    axes.set_title(f"{literal(Path(options.scenario).stem)}: {axes.get_title().lower()}")
    if band:
        figure.supxlabel(literal(f"Shaded: {options.band}"), fontsize="small")


def _bars(figure: Figure, options: argparse.Namespace) -> None:
    sweep = _sweep(options)
    figure.set_size_inches(8.5, max(3.2, min(20, 1.5 + 0.4 * len(sweep["rows"]))))
    figures.draw_bars(figure.subplots(), sweep, options.stages)


def _timeline(figure: Figure, options: argparse.Namespace) -> None:
    sweep = _sweep(options)
    if len(sweep["rows"]) > MOST_PANELS:
        raise InputError(f"{len(sweep['rows'])} timelines are past the limit of {MOST_PANELS} in one picture")
    if not 0 < options.share <= 1:
        raise InputError("--share: give a number above 0, up to 1")
    timelines = {}
    for row in possible_rows(sweep):
        point = [
            f"--set={path}={str(row[path]).lower() if isinstance(row[path], bool) else row[path]}"
            for path in sweep["varied"]
        ]
        traced = [f"--ranks={options.ranks}", f"--trace-steps={options.trace_steps}", "--timeline", "--json"]
        result = call(["run", options.scenario, *_settings(options), *point, *traced])
        timelines[point_label(row, sweep["varied"])] = result["timeline"]
    figures.draw_timelines(figure, timelines, options.share)


def _winners(figure: Figure, options: argparse.Namespace) -> None:
    figure.set_size_inches(8.5, 4.5)
    figures.draw_winners(figure.subplots(), _sweep(options))


def _links(figure: Figure, options: argparse.Namespace) -> None:
    figures.draw_links(figure, call(["run", options.scenario, *options.passed, "--link-use", "--json"]))


def _accuracy(figure: Figure, options: argparse.Namespace) -> None:
    figures.draw_accuracy(figure, call(["validate", *options.experiments, "--json"]))


def _add_figure(
    kinds: Any, draw: Callable[[Figure, argparse.Namespace], None], summary: str, passed: Sequence[str] = ()
) -> argparse.ArgumentParser:
    name = draw.__name__.lstrip("_")
    parser: argparse.ArgumentParser = kinds.add_parser(name, help=summary, description=summary)
    parser.set_defaults(draw=draw, passed=[])
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path(f"{name}.png"),
        metavar="FILE",
        help="PNG, SVG or PDF (default: %(default)s)",
    )
    if passed:
        parser.add_argument("scenario", metavar="SCENARIO", help="a JSON file, or a bundled example")
    for option in passed:
        value = {"--set": "PATH=VALUE", "--seeds": "N"}.get(option, "PATH=A,B,C")
        parser.add_argument(
            option,
            dest="passed",
            action="append",
            type=f"{option}={{}}".format,
            metavar=value,
            help="as in `overlapsim sweep`",
        )
    return parser


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="overlapsim plot",
        description="Simulates, and draws the result.",
        epilog="Example: overlapsim plot scaling cg --vary 'job.nodes=4..1024*2' -o cg.png",
    )
    kinds = parser.add_subparsers(dest="kind", metavar="FIGURE", required=True)
    swept = ["--set", "--vary", "--with", "--seeds"]
    scaling = _add_figure(kinds, _scaling, "curves over the nodes, or over the first --vary", swept)
    scaling.add_argument("--y", choices=QUANTITIES, default="time", help="what to show (default: %(default)s)")
    scaling.add_argument(
        "--band", default="", metavar="PATH=LOW,HIGH", help="shade the range of an uncertain parameter"
    )
    scaling.add_argument("--measured", metavar="CSV", help="add the points of a table that `overlapsim fit` reads")
    bars = _add_figure(kinds, _bars, "the cost of a step, stacked", swept)
    bars.add_argument("--stages", action="store_true", help="by stage, and not by what the threads do")
    timeline = _add_figure(kinds, _timeline, "what each thread does", swept[:3])
    timeline.add_argument("--ranks", default="0", metavar="A,B,C", help="whose (default: %(default)s)")
    timeline.add_argument("--trace-steps", default="1", metavar="N", help="how many steps (default: %(default)s)")
    timeline.add_argument("--share", type=float, default=1.0, metavar="X", help="show only this first share of them")
    _add_figure(kinds, _winners, "which value of the third --vary is fastest, over the first two", swept)
    _add_figure(kinds, _links, "the load on the links of a torus", ["--set"])
    accuracy = _add_figure(kinds, _accuracy, "predicted against published")
    accuracy.add_argument("experiments", nargs="*", metavar="EXPERIMENT", help="by default all")
    papers = kinds.add_parser("papers", help="our version of each paper's scaling figures")
    papers.add_argument(
        "-o", "--output", type=Path, default=Path("papers"), metavar="FOLDER", help="default: %(default)s"
    )
    papers.add_argument("--format", choices=[ending[1:] for ending in FORMATS], default="png")
    return parser


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        if options.kind == "papers":
            for path in draw_papers(options.output, options.format):
                print(f"Wrote {path}")
            return 0
        check_output(options.output)
        figure = figures.new_figure()
        options.draw(figure, options)
        figures.save(figure, options.output)
    except (InputError, OSError, RuntimeError) as error:
        print(f"overlapsim: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    print(f"Wrote {options.output}")
    return 0
