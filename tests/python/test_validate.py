import json
import re
import statistics

import pytest

from conftest import ROOT, SANITIZED, needs_plain_build

NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")


def experiment(name):
    return json.loads(re.sub(r"^//.*", "", (ROOT / "validation" / f"{name}.json").read_text(), flags=re.MULTILINE))


def validate(program, data):
    done = program.call("validate", program.write("e.json", data), "--json")
    return done.returncode, json.loads(done.stdout)["rows"]


def predictions(rows):
    return [
        row["predicted"]
        for row in rows
        if row["role"] != "given" and ": mean" not in row["quantity"] and "rightly" not in row["quantity"]
    ]


@needs_plain_build
def test_the_gates_hold_and_the_docs_show_todays_tables(program):
    # One of the two fits on Jean Zay stands for both, as each takes a minute.
    names = sorted(path.stem for path in (ROOT / "validation").glob("*.json") if path.stem != "jean-zay-p3dfft")
    prefixes = tuple(f"| {name} |" for name in names)
    pages = "".join((ROOT / "docs" / name).read_text() for name in ("validation.md", "accuracy.md"))
    documented, printed = (
        "\n".join(line for line in text.splitlines() if line.startswith(prefixes))
        for text in (pages, program.text("validate", *names, "--markdown"))
    )
    assert printed and NUMBER.sub("", printed) == NUMBER.sub("", documented)
    # Another processor's logarithms may move the last digit of a fit.
    for ours, theirs in zip(NUMBER.findall(printed), NUMBER.findall(documented), strict=True):
        assert float(ours) == pytest.approx(float(theirs), rel=3e-3, abs=0.11 if re.search(r"\.\d$", ours) else 0)


@needs_plain_build
def test_a_large_run_changes_no_prediction_and_counts_in_the_headline(program):
    data = experiment("fulhame-collectives")
    status, before = validate(program, data)
    for table in data["scaling"]["tables"]:
        for row in table["rows"]:
            if len(row) == 3:
                row[1:] = [3 * row[1], 3 * row[2]]
    failing_status, after = validate(program, data)
    assert predictions(after)[:-1] == predictions(before)[:-1] and (status, failing_status) == (0, 3)
    errors = [abs(row["predicted"] / row["published"] - 1) for row in after[:-1]]
    headline = next(line for line in program.call("validate", "e.json").stdout.splitlines() if line.startswith("All  "))
    assert headline.split()[1:5] == ["27", "27", f"{statistics.median(errors):.1%}", f"{statistics.mean(errors):.1%}"]


@pytest.mark.parametrize("name", ["peta4"] if SANITIZED else ["peta4", "fugaku", "halo-thread"])
def test_a_predicted_figure_changes_no_prediction_but_a_given_one_does(program, name):
    data = experiment(name)
    status, before = validate(program, data)
    for figure in data["predicted"]:
        if isinstance(figure.get("published"), int | float):
            figure["published"] *= 3
    failing_status, after = validate(program, data)
    assert predictions(after) == predictions(before) and (status, failing_status) == (0, 3)

    next(part for part in data["parts"] if "free" in part)["given"][-1]["published"] *= 1.1
    assert predictions(validate(program, data)[1]) != predictions(before)


def test_a_known_miss_fails_only_past_its_limit(program):
    data = experiment("peta4")
    for limit, expected_status in [(0.9, 0), (0.01, 3)]:
        data["predicted"][0].update(published=200, known_miss=limit)
        status, rows = validate(program, data)
        assert (status, rows[2]["pass"]) == (expected_status, False)
