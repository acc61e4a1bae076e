"""Files that release 0.1.0 wrote, with the inputs that it wrote them from. They must never be written anew."""

import json
import shutil

import pytest

from conftest import ROOT


@pytest.fixture
def released(program):
    shutil.copytree(ROOT / "tests" / "released" / "0.1.0", program.folder, dirs_exist_ok=True)
    return program


@pytest.mark.parametrize(
    ("scenario", "result"),
    [
        ("stencil.json", "stencil"),
        ("stencil.emitted.json", "stencil"),
        ("slabs.emitted.json", "slabs"),
        ("fitted.json", "stencil"),
        ("ring.json", "ring"),
    ],
)
def test_a_scenario_gives_its_saved_result_stage_by_stage(released, scenario, result):
    comparison = released.json("compare", f"{result}.result.json", scenario, "--max-slowdown", "0.01%")
    assert [row["new_s"] for row in comparison["rows"]] == pytest.approx(
        [row["old_s"] for row in comparison["rows"]], rel=1e-4
    )
    assert not [note for note in comparison["notes"] if "version" not in note]


@pytest.mark.parametrize("name", ["stencil", "slabs"])
def test_an_emitted_order_on_five_axes_keeps_its_placement(released, name):
    released.text("emit", f"{name}.emitted.json", "-o", "again.json")
    from_file = "--set=job.mapping=" + json.dumps({"file": f"{name}.map", "format": "blue-gene"})
    for arguments in ([f"{name}.emitted.json"], ["again.json"], [f"{name}.emitted.json", from_file]):
        assert released.text("map", *arguments, "--format", "blue-gene") == released.read(f"{name}.map")


def test_an_order_that_was_typed_for_format_1_is_pointed_out_and_can_be_kept(released):
    typed = ["stencil.json", "--set=job.shape=[2,4,1,8,1]", "--set=job.mapping=TDABCE"]
    assert '"format": 1' in released.json("run", *typed)["notes"][0]
    assert released.text("map", *typed, "--set=format=1", "--format", "blue-gene") == released.read("stencil.map")


def test_a_result_keeps_every_field(released):
    saved, fresh = json.loads(released.read("slabs.result.json")), released.json("run", "slabs.emitted.json")
    assert saved.keys() <= fresh.keys() and saved["format"] == fresh["format"]
    assert released.json("compare", "slabs.result.json", "slabs.result.json")["slowdown"] == 0


def test_a_sweeps_table_fits_as_it_is(released):
    rows = released.json("fit", "stencil.json", "sweep.csv")["rows"]
    assert len(rows) > 4 and [row["error"] for row in rows] == pytest.approx([0] * len(rows), abs=1e-6)


def test_a_calibrated_platform_gives_the_ping_pong_that_it_was_made_from(released):
    # The table was 2 us + bytes / 4 GB/s.
    run = released.json("run", "ring.json", "--set", "platform=calibrated.json", "--set", "schedule.ranks=2")
    assert run["time_s"] == pytest.approx(1e-3 + 2e-6 + 1e6 / 4e9, rel=1e-3)


def test_an_export_to_goal_replays(released):
    run = released.json("run", "ring.json", "--set", 'schedule={"kind": "goal", "file": "ring.goal"}')
    assert run["time_s"] == pytest.approx(json.loads(released.read("ring.result.json"))["time_s"])


def test_a_file_from_a_later_release_is_refused(released):
    assert "upgrade" in released.refusal("run", "ring.json", "--set", "format=3")
