import xml.etree.ElementTree as ET

import pytest

from conftest import needs_plain_build, plain, strong_scaling
from overlapsim import figures


def test_scaling_shows_the_curve_the_ideal_the_band_and_the_measurements(program):
    name = program.write("s.json", strong_scaling())
    sweep = ["sweep", name, "--vary", "job.nodes=2,4,8"]
    band = [program.json(*sweep, "--set", "schedule.parameters.face=3 MB")]
    measured = program.json("fit", name, program.write("m.csv", "nodes,time_ms\n4,3.5\n"))["rows"]
    axes = figures.new_figure().subplots()
    figures.draw_scaling(axes, program.json(*sweep), "time", band, measured)
    lines = [line.get_xydata().round(9).tolist() for line in axes.lines]
    assert [[16, 5], [32, 3], [64, 2]] in lines and [[16, 5], [64, 1.25]] in lines and [[32, 3.5]] in lines
    assert axes.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(7)
    assert "simulated" in axes.get_title() and axes.get_ylabel().endswith("(ms)")


def test_bars_add_up_to_the_step(program):
    axes = figures.new_figure().subplots()
    figures.draw_bars(axes, program.json("sweep", program.write("s.json", strong_scaling())))
    assert [bar.get_width() for bar in axes.patches] == pytest.approx([4, 1, 0, 0])


def test_winners_name_the_lead(program):
    name = program.write("s.json", strong_scaling())
    axes = figures.new_figure().subplots()
    vary = ["--vary=job.nodes=2,8", "--vary=job.threads=8,9", "--vary=schedule.parameters.face=2 MB,1 MB"]
    figures.draw_winners(axes, program.json("sweep", name, *vary))
    assert [text.get_text() for text in axes.texts] == ["20.0%", "none runs", "50.0%", "none runs"]


def test_link_load_is_drawn_where_it_is(program):
    scenario = plain(
        [{"op": "send", "to": 2, "bytes": "1 MB", "only": [1]}, {"op": "recv", "from": 1, "only": [2]}], ranks=8
    )
    scenario.update(job={}, platform={**scenario["platform"], "network": {"shape": [4, 2], "link_bandwidth": "1 GB/s"}})
    figure = figures.new_figure()
    figures.draw_links(figure, program.json("run", program.write("s.json", scenario), "--link-use"))
    assert figure.axes[0].images[0].get_array().round(6).tolist() == [[0, 100, 0, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize(("ending", "signature"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_plot_writes_each_format(program, ending, signature):
    program.text("plot", "timeline", "overlap", "-o", f"t.{ending}")
    assert (program.folder / f"t.{ending}").read_bytes().startswith(signature)


@pytest.mark.parametrize("figure", [["timeline"], ["bars", "--stages"]], ids=lambda words: words[0])
def test_plots_keep_names_as_text(program, figure):
    # To matplotlib, the underscore hides a legend's entry and the dollars enclose a formula.
    stage = r"_$\frac$<b>"
    name = program.write("s.json", plain([{"id": stage, "op": "compute", "work": "1 s"}]))
    program.write("matplotlibrc", "svg.fonttype: none\n")  # Letters as text, not as outlines.
    program.text("plot", figure[0], name, *figure[1:], "-o", "t.svg")
    texts = ET.parse(program.folder / "t.svg").iter("{http://www.w3.org/2000/svg}text")
    assert stage in ["".join(text.itertext()).strip() for text in texts]


def test_plot_refuses_as_the_program_does(program):
    assert "unknown key" in program.refusal("plot", "bars", "overlap", "--set", "job.x=1")
    assert ".png" in program.refusal("plot", "bars", "overlap", "-o", "a.jpg")
    assert not list(program.folder.iterdir())


@needs_plain_build
def test_one_command_draws_the_papers_and_one_the_accuracy(program):
    program.text("plot", "papers")
    program.text("plot", "accuracy", "fugaku", "peta4", "-o", "papers/accuracy.png")
    assert len(list((program.folder / "papers").glob("*.png"))) == 6
