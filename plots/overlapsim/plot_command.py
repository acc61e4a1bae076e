"""`overlapsim plot`: runs the program, and draws what it prints."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from overlapsim import figures
from overlapsim.figures.scaling import QUANTITIES, SIZES
from overlapsim.figures.style import FORMATS, Json, check_output, literal
from overlapsim.figures.sweeps import chosen_labels, labelled_rows, point_label, possible_rows
from overlapsim.papers import draw_papers
from overlapsim.program import BAD_INPUT, InputError, call

MOST_PANELS = 12


def _settings(options: argparse.Namespace) -> list[str]:
    return [option for option in options.passed if option.startswith("--set=")]


def _sweep(options: argparse.Namespace, *more: str) -> Json:
    sweep: Json = call(["sweep", *options.scenarios, *options.passed, *more, "--json"])
    points: dict[str, list[str]] = {}
    for row in labelled_rows(sweep):
        if remark := row.get("reason") or row.get("note"):
            points.setdefault(remark, []).append(point_label(row, sweep["varied"]))
    for remark, labels in points.items():
        is_for_all = len(labels) == len(sweep["rows"]) > 1
        print(f"{'All runs' if is_for_all else '; '.join(labels)}: {remark}", file=sys.stderr)
    return sweep


def _one_scenario(options: argparse.Namespace, sweep: Json, purpose: str) -> str:
    if "loaded_from" in sweep or "scenarios" in sweep:
        raise InputError(f"{purpose} needs one scenario to run, and not a saved sweep or a mix")
    return str(options.scenarios[0])


def _scaling(figure: Figure, options: argparse.Namespace) -> None:
    sweep = _sweep(options)
    path, _, values = options.band.partition("=")
    band = [_sweep(options, f"--set={path}={value}") for value in values.split(",")] if options.band else []
    measured = []
    if options.measured:
        scenario = _one_scenario(options, sweep, "--measured")
        measured = call(["fit", scenario, options.measured, *_settings(options), "--json"])["rows"]
    axes = figure.subplots()
    quantity = options.y or ("gain" if "scenarios" in sweep else "time")
    figures.draw_scaling(axes, sweep, quantity, band, measured, size=options.x, labels=options.label)
    names = ", ".join(Path(name).stem for name in options.scenarios)
    axes.set_title(f"{literal(names)}: {axes.get_title()[0].lower()}{axes.get_title()[1:]}")
    if band:
        figure.supxlabel(literal(f"Shaded: {options.band}"), fontsize="small")


def _bars(figure: Figure, options: argparse.Namespace) -> None:
    sweep = _sweep(options)
    figure.set_size_inches(10, max(3.2, min(20, 1.5 + 0.4 * len(sweep["rows"]))))
    figures.draw_bars(figure.subplots(), sweep, options.stages, options.label)


def _timeline(figure: Figure, options: argparse.Namespace) -> None:
    sweep = _sweep(options)
    scenario = _one_scenario(options, sweep, "a timeline")
    if len(sweep["rows"]) > MOST_PANELS:
        raise InputError(f"{len(sweep['rows'])} timelines are past the limit of {MOST_PANELS} in one picture")
    if not 0 < options.share <= 1:
        raise InputError("--share: give a number above 0, up to 1")
    rows = possible_rows(sweep)
    titles = chosen_labels([point_label(row, sweep["varied"]) for row in rows], options.label)
    if options.label and len(set(titles)) < len(titles):
        raise InputError("--label: give each timeline a label of its own")
    timelines = {}
    for row, title in zip(rows, titles, strict=True):
        point = [
            f"--set={path}={str(row[path]).lower() if isinstance(row[path], bool) else row[path]}"
            for path in sweep["varied"]
        ]
        traced = [f"--ranks={options.ranks}", f"--trace-steps={options.trace_steps}", "--timeline", "--json"]
        timelines[title] = call(["run", scenario, *_settings(options), *point, *traced])["timeline"]
    figures.draw_timelines(figure, timelines, options.share)


def _winners(figure: Figure, options: argparse.Namespace) -> None:
    figure.set_size_inches(9, 4.5)
    figures.draw_winners(figure.subplots(), _sweep(options), options.label)


def _links(figure: Figure, options: argparse.Namespace) -> None:
    figures.draw_links(figure, call(["run", *options.scenarios, *options.passed, "--link-use", "--json"]))


def _accuracy(figure: Figure, options: argparse.Namespace) -> None:
    figures.draw_accuracy(figure, call(["validate", *options.experiments, "--json"]))


def _write_own_words(figure: Figure, options: argparse.Namespace) -> None:
    if options.title is not None:
        figure.axes[0].set_title("")
        figure.suptitle(literal(options.title))
    if options.xlabel is not None:
        next((axes for axes in figure.axes if axes.get_xlabel()), figure.axes[0]).set_xlabel(literal(options.xlabel))
    if options.ylabel is not None:
        figure.axes[0].set_ylabel(literal(options.ylabel))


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
    for option, place in [
        ("--title", "above the figure"),
        ("--xlabel", "on its x axis"),
        ("--ylabel", "on its y axis"),
    ]:
        parser.add_argument(option, metavar="TEXT", help=f"your own words {place}")
    if "--vary" in passed:
        help_text = "your own name for a curve, bar, timeline or choice: once for each in turn, or as OLD=NEW"
        parser.add_argument("--label", action="append", default=[], metavar="TEXT", help=help_text)
    if passed:
        saved = ", or a sweep that was saved as CSV or JSON" if "--seeds" in passed else ""
        count = "+" if "--weights" in passed else 1
        parser.add_argument("scenarios", nargs=count, metavar="SCENARIO", help=f"a file or a bundled example{saved}")
    for option in passed:
        value = {"--set": "PATH=VALUE", "--seeds": "N", "--weights": "A,B,C"}.get(option, "PATH=A,B,C")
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
        description="Draws a scenario, which it simulates, or a saved sweep.",
        epilog="Example: overlapsim plot scaling cg --vary 'job.nodes=4..1024*2' -o cg.png",
    )
    kinds = parser.add_subparsers(dest="kind", metavar="FIGURE", required=True)
    swept = ["--set", "--vary", "--with", "--seeds"]
    scaling = _add_figure(kinds, _scaling, "curves over the nodes, or over the first --vary", [*swept, "--weights"])
    scaling.add_argument(
        "--x", choices=SIZES, default="", help="what to count (default: gpus if there are any, or cores)"
    )
    scaling.add_argument(
        "--y",
        choices=QUANTITIES,
        type=lambda name: name.replace("speed-up", "speedup"),
        help="what to show (default: time, or gain for a mix)",
    )
    scaling.add_argument(
        "--band", default="", metavar="PATH=LOW,HIGH", help="shade the range of an uncertain parameter"
    )
    scaling.add_argument("--measured", metavar="CSV", help="add the points of a table that `overlapsim fit` reads")
    bars = _add_figure(kinds, _bars, "the cost of a step, stacked", swept)
    bars.add_argument("--stages", action="store_true", help="by stage, and not by what the threads do")
    timeline = _add_figure(kinds, _timeline, "what each thread does", swept[:3])
    timeline.add_argument("--ranks", default="0", metavar="A,B,C", help="the ranks to show (default: %(default)s)")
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
        _write_own_words(figure, options)
        figures.save(figure, options.output)
    except (InputError, OSError, RuntimeError) as error:
        print(f"overlapsim: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    print(f"Wrote {options.output}")
    return 0
