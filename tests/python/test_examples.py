import json
import re

import jsonschema
import pytest

from conftest import ROOT, SANITIZED

EXAMPLES = sorted((ROOT / "examples").rglob("*.json"))
LARGE = {"gkv-k", "pf3d-bluegene-l", "pf3d-dawn", "pf3d-intrepid", "pf3d-sequoia", "turbulence-16384"}
PLATFORMS = sorted((ROOT / "platforms").glob("*.json"))


def without_comments(path):
    return json.loads(re.sub(r'("(?:\\.|[^"\\])*")|//.*', lambda match: match[1] or "", path.read_text()))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example_runs_and_fits_the_schema(program, path):
    jsonschema.validate(without_comments(path), json.loads(program.text("schema")))
    if SANITIZED and path.stem in LARGE:
        pytest.skip("a smaller example runs the same code")
    shorter = ["--set", "schedule.steps=2"] if SANITIZED and "checkpoint" not in path.stem else []
    result = program.json("run", path.stem if path.parent.name == "examples" else path, *shorter)
    parts = sum(result[key] for key in ("compute_s", "exposed_s", "communication_thread_s", "idle_s"))
    assert parts == pytest.approx(result["time_s"]) and result["time_s"] > 0
    assert not result["approximate"] and not result["notes"]


@pytest.mark.parametrize("path", PLATFORMS, ids=lambda path: path.stem)
def test_platform_has_a_source_for_every_figure(program, path):
    platform = json.loads(path.read_text())
    jsonschema.validate(platform, json.loads(program.text("schema", "platform")))
    sections = {"node", "network", "mpi", "storage"} & platform.keys()
    assert {f"{section}.{key}" for section in sections for key in platform[section]} == platform["sources"].keys()
    assert "bisection" in program.text("describe", path.stem.upper())


def test_schema_rejects_what_the_program_rejects(program):
    schema = json.loads(program.text("schema"))
    for schedule in ({"kind": "gkv", "overlap": "total"}, {"kind": "graph", "tasks": [{"tasks": [{"wrok": "1 s"}]}]}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({"platform": "k", "schedule": schedule}, schema)


def test_describe_gives_sizes_and_keys(program):
    # A cut across the longest axis of 48x54x32 crosses 2 x 48 x 32 links of 4.76 GB/s.
    assert "82,944 nodes" in program.text("describe", "k") and "14.62 TB/s" in program.text("describe", "k")
    assert "boundary_cost  (number; default: 1)" in program.text("describe", "stencil")
    assert "fx10" in program.refusal("describe", "fx-10")
    assert {"gkv", "fugaku", "halo-thread-fx10"} <= set(program.text("list").split())


def test_init_writes_a_scenario_that_runs_and_replaces_nothing(program):
    program.text("init", "mine.json")
    assert "//" in program.read("mine.json") and program.json("run", "mine.json")["nodes"] == 64
    assert "already" in program.refusal("init", "mine.json", "--from", "cg")
    assert program.text("--version") == f"overlapsim {program.json('run', 'overlap')['version']}\n"
