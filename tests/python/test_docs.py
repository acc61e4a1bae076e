import os
import re
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import docs
from conftest import ROOT, needs_plain_build
from overlapsim.program import find_program

PAGES = [ROOT / "README.md", *sorted(docs.DOCS.glob("*.md"))]


@pytest.fixture(autouse=True)
def _program_on_the_path(monkeypatch):
    folders = [Path(find_program()).parent, Path(sys.executable).parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))


@needs_plain_build
@pytest.mark.parametrize(
    "path", [path for path in PAGES if docs.commands_of(path.read_text())], ids=lambda path: path.stem
)
def test_the_commands_of_a_page_work(path, tmp_path):
    page = path.read_text()
    assert docs.follow(page, tmp_path) == page
    for kind, _, text in docs.BLOCK.findall(page):
        if kind == "python":
            exec(text, {})
    for command in docs.commands_of(page):
        for output in re.findall(r"(?:-o|>|--trace) (\S+)", command):
            assert (tmp_path / output).stat().st_size > 0


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_links_lead_to_a_file_and_a_heading(path):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", path.read_text()):
        target = path.parent / name if name else path
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    ("example", "nodes", "overlaps"),
    [("gkv-fx10", 128, "none,partial,integrated"), ("gkv-k", 16384, "none,integrated")],
)
def test_the_readme_shows_todays_output(program, example, nodes, overlaps):
    table = program.text("sweep", example, "--set", f"job.nodes={nodes}", "--vary", f"schedule.overlap={overlaps}")
    rows = [re.split(r"\s{2,}", line) for line in table.split("\n\n")[0].splitlines()[1:]]
    assert len(rows) == len(overlaps.split(","))
    for overlap, _, step, speed_up, *_ in rows:
        assert f"| {overlap} | {step} | {speed_up} |" in (ROOT / "README.md").read_text()


def test_the_notebook_is_the_tutorial_and_draws_a_picture_for_each_command(tmp_path):
    text = (docs.DOCS / "tutorial.ipynb").read_text()
    assert text == docs.notebook()
    book = NotebookClient(nbformat.reads(text, 4), resources={"metadata": {"path": tmp_path}}).execute()
    pictures = sum("image/png" in output.get("data", {}) for cell in book.cells for output in cell.get("outputs", []))
    assert pictures == len(docs.commands_of((docs.DOCS / "tutorial.md").read_text())) > 0


@pytest.mark.parametrize(
    ("example", "settings", "milliseconds"),
    [
        ("overlap", ["schedule.tasks.halo.bytes=4 MB"], 4),
        ("overlap", ["schedule.tasks.halo.bytes=4 MB", "schedule.tasks.sweep.work=6 ms"], 4),
        ("latency", ["schedule.parameters.halo=4 MB"], 8 * 0.01 + 4 + 0.05),
        ("latency", ["schedule.parameters.messages=1"], 0.01 + 0.04 + 0.05),
        ("nonblocking", ["schedule.tasks.sweep.poll_every=1 ms"], 3),
        ("nonblocking", ["schedule.tasks.sweep.poll_every=1.5 ms"], 1.5 + 2),
        ("imbalance", [], 4 + 2 * 0.05),
        ("imbalance", ["schedule.parameters.skew=0 ms"], 2.5 + 2 * 0.05),
    ],
)
def test_the_tutorials_arithmetic_holds(program, example, settings, milliseconds):
    result = program.json("run", example, *(f"--set={setting}" for setting in settings))
    assert 1e3 * result["time_per_step_s"] == pytest.approx(milliseconds, rel=1e-4)
