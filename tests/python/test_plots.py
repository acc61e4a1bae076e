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


def curves(axes):
    return {line.get_label(): line for line in axes.lines}


def test_a_curve_can_count_nodes_and_show_node_hours(program):
    sweep = program.json("sweep", program.write("s.json", strong_scaling()), "--vary", "job.nodes=2,8")
    axes = figures.new_figure().subplots()
    figures.draw_scaling(axes, sweep, "node-hours", size="nodes")
    assert curves(axes)["simulated"].get_xydata().ravel() == pytest.approx([2, 2 * 5e-3 / 3600, 8, 8 * 2e-3 / 3600])
    assert curves(axes)["perfect scaling"].get_ydata() == pytest.approx([2 * 5e-3 / 3600] * 2)
    assert axes.get_xlabel() == "Nodes"
    assert "GPUs" in program.refusal("plot", "scaling", "s.json", "--vary=job.nodes=2,8", "--x=gpus")


def test_gpus_are_counted_where_there_are_any(program):
    axes = figures.new_figure().subplots()
    figures.draw_scaling(axes, program.json("sweep", "gpu-halo", "--vary=job.nodes=2,4", "--set=job.threads=2"))
    assert (axes.get_xlabel(), list(curves(axes)["simulated"].get_xdata())) == ("GPUs", [8, 16])


def test_curves_that_coincide_stay_visible_and_are_named_in_words(program):
    vary = ["--vary=job.nodes=2,8", '--vary=schedule.tasks.halo.after=["sweep"],null']
    axes = figures.new_figure().subplots()
    figures.draw_scaling(axes, program.json("sweep", program.write("s.json", strong_scaling()), *vary))
    below, above = curves(axes)["halo after sweep"], curves(axes)["default halo after"]
    assert below.get_xydata().tolist() == above.get_xydata().tolist()
    assert below.get_linewidth() > above.get_linewidth() and below.get_markersize() > above.get_markersize()
    assert below.get_linestyle() != above.get_linestyle() and above.get_markerfacecolor() == "none"


@pytest.mark.parametrize(("quantity", "ends"), [("time", (1, 10)), ("speedup", (0.5, 5))])
def test_an_interval_is_a_band(program, quantity, ends):
    sweep = program.json("sweep", program.write("s.json", strong_scaling()), "--vary", "job.nodes=2,8")
    for row in sweep["rows"]:
        row.update(low_s=row["time_per_step_s"] / 2, high_s=row["time_per_step_s"] * 2)
    axes = figures.new_figure().subplots()
    figures.draw_scaling(axes, sweep, quantity)
    heights = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx(ends)


def svg_texts(program, *arguments):
    program.write("matplotlibrc", "svg.fonttype: none\n")  # Letters as text, not as outlines.
    program.text("plot", *arguments, "-o", "t.svg")
    texts = ET.parse(program.folder / "t.svg").iter("{http://www.w3.org/2000/svg}text")
    return {"".join(text.itertext()).strip() for text in texts}


def test_a_saved_sweep_is_drawn_without_its_scenario_in_ones_own_words(program):
    vary = ["--vary=job.nodes=2,8", "--vary=schedule.parameters.face=1 MB,3 MB"]
    program.text("sweep", program.write("s.json", strong_scaling()), *vary, "-o", "saved.csv")
    (program.folder / "s.json").unlink()
    assert {"face: 1 MB", "face: 3 MB"} <= svg_texts(program, "scaling", "saved.csv")
    words = ["--title=Cost in $ and $", "--xlabel=Size", "--ylabel=Wait", "--label=thin", "--label=thick"]
    assert {"Cost in $ and $", "Size", "Wait", "thin", "thick"} <= svg_texts(program, "scaling", "saved.csv", *words)
    assert {"face: 1 MB", "thick"} <= svg_texts(program, "scaling", "saved.csv", "--label=3 MB=thick", "--y=speed-up")
    assert "2 times" in program.refusal("plot", "scaling", "saved.csv", "--label=thin")
    assert "saved sweep" in program.refusal("plot", "timeline", "saved.csv")


def test_a_mix_is_drawn_by_its_gain(program):
    texts = svg_texts(program, "scaling", "cg", "turbulence", "--weights=1,2", "--vary=platform.network.taper=1,2")
    assert {"Taper", "Gain over the first variant"} <= texts


def test_a_timeline_as_the_first_release_saved_it_is_drawn():
    span = {"rank": 0, "first_thread": 0, "threads": 1, "stage": "sweep", "name": "sweep", "op": "compute"}
    timeline = {"ranks": [0], "threads": 1, "spans": [{**span, "start_s": 0, "end_s": 2}], "messages": [], "end_s": 2}
    figure = figures.new_figure()
    figures.draw_timelines(figure, {"saved": timeline})
    assert figure.axes[0].get_xlim() == (0, 2) and figure.legends[0].get_texts()[0].get_text() == "sweep"


def test_bars_add_up_to_the_step(program):
    axes = figures.new_figure().subplots()
    figures.draw_bars(axes, program.json("sweep", program.write("s.json", strong_scaling())))
    assert [bar.get_width() for bar in axes.patches] == pytest.approx([4, 1])


def test_winners_name_the_lead(program):
    name = program.write("s.json", strong_scaling())
    axes = figures.new_figure().subplots()
    vary = ["--vary=job.nodes=2,8", "--vary=job.threads=8,9", "--vary=schedule.parameters.face=2 MB,1 MB"]
    figures.draw_winners(axes, program.json("sweep", name, *vary))
    assert [text.get_text() for text in axes.texts] == ["20.0%", "none runs", "50.0%", "none runs"]


def test_winners_call_a_lead_within_the_seeds_spread_a_tie(program):
    name = program.write("s.json", strong_scaling())
    vary = [
        "--vary=job.threads=8",
        "--vary=schedule.parameters.face=1 MB",
        "--vary=schedule.parameters.cost=64 ms,66 ms",
    ]
    for noise, is_tie in [([], False), (["--set=job.noise.jitter=0.5", "--seeds=8"], True)]:
        axes = figures.new_figure().subplots()
        figures.draw_winners(axes, program.json("sweep", name, *vary, *noise))
        assert (axes.texts[0].get_text() == "tie") == is_tie


def test_two_timelines_cannot_share_a_label(program):
    words = ["plot", "timeline", "overlap", "--vary=schedule.steps=1,2", "--label=a", "--label=a", "-o", "t.png"]
    assert "label of its own" in program.refusal(*words)
    assert "label of its own" in program.refusal(*words[:4], "--label=1=a", "--label=2=a", "-o", "t.png")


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
    assert stage in svg_texts(program, figure[0], name, *figure[1:])


def test_plot_refuses_as_the_program_does(program):
    assert "unknown key" in program.refusal("plot", "bars", "overlap", "--set", "job.x=1")
    assert ".png" in program.refusal("plot", "bars", "overlap", "-o", "a.jpg")
    assert not list(program.folder.iterdir())


@needs_plain_build
def test_one_command_draws_the_papers_and_one_the_accuracy(program):
    program.text("plot", "papers")
    program.text("plot", "accuracy", "fugaku", "peta4", "-o", "papers/accuracy.png")
    assert len(list((program.folder / "papers").glob("*.png"))) == 6
