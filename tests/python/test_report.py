import json
import shlex
import shutil

import pytest
from playwright.sync_api import sync_playwright

from conftest import plain, strong_scaling

NAME = "</script><img src=x onerror=\"document.title='broken'\">"
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


LABELS, MARGIN = 84, 24  # The pixels to the left and to the right of the lanes.
MASTER = 28  # The middle of the first lane.
TASKS = [{"id": NAME, "op": "compute", "work": "24 ms"}, {"id": "halo", "op": "exchange", "bytes": "1 MB"}]
SIZES = "--vary=schedule.tasks.halo.bytes=1 MB,5 MB"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield chromium
        chromium.close()


@pytest.fixture
def report(program, browser):
    """Opens the report of a scenario. The page must load nothing, and raise no error."""
    pages, faults = [], []

    def open_report(scenario, *arguments, **device):
        program.text("report", program.write("s.json", scenario), *arguments)
        pages.append(page := browser.new_page(**device))
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto((program.folder / "report.html").as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert faults == []


def place(page, share, run=0):
    """On the master's lane, so far along the time scale."""
    canvas = page.locator("canvas").nth(run)
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    return box["x"] + LABELS + share * (box["width"] - LABELS - MARGIN), box["y"] + MASTER


def task_at(page, share, run=0):
    page.mouse.move(*place(page, share, run))
    return page.inner_text("#tip").split("\n")[0] if page.is_visible("#tip") else None


def colour_at(page, share, run):
    script = """(canvas, [x, y]) => [...canvas.getContext("2d").getImageData(x, y, 1, 1).data].join()"""
    canvas = page.locator("canvas").nth(run)
    return canvas.evaluate(script, [place(page, share, run)[0] - canvas.bounding_box()["x"], MASTER])


def test_runs_share_one_time_scale_and_zoom_together(report):
    page = report(plain(TASKS), SIZES)  # Steps of 3 + 1 ms, and of 3 + 5 ms.
    assert [task_at(page, share, 0) for share in (0.3, 0.45, 0.6)] == [NAME, "halo", None]
    assert [task_at(page, share, 1) for share in (0.3, 0.45, 0.95)] == [NAME, "halo", "halo"]
    page.click("#closer")
    assert page.inner_text("#window") == "Showing 4 ms from 2 ms."
    assert [task_at(page, share, run) for run in (0, 1) for share in (0.2, 0.3)] == [NAME, "halo"] * 2
    assert (page.title(), page.locator("img").count()) == ("s.json", 0)


def test_the_wheel_scrolls_the_page_and_zooms_only_with_ctrl(report):
    page = report(plain(TASKS), viewport={"width": 900, "height": 600})
    page.mouse.move(*place(page, 0.9))
    page.keyboard.down("Control")
    page.mouse.wheel(0, -1200)
    page.keyboard.up("Control")
    page.wait_for_function("() => document.getElementById('window').textContent.includes('us')")
    zoomed, top = page.inner_text("#window"), page.evaluate("() => scrollY")
    assert task_at(page, 0.3) == "halo"
    page.mouse.wheel(0, 200)
    page.wait_for_function("top => scrollY > top", arg=top)
    assert page.inner_text("#window") == zoomed


def test_the_keyboard_reaches_the_timelines_and_their_tasks(report):
    page = report(plain(TASKS))
    for _ in range(6):  # Five buttons come first.
        page.keyboard.press("Tab")
    for key, window in [("+", "2 ms from 1 ms"), ("ArrowRight", "2 ms from 1.5 ms"), ("Home", "4 ms from 0 s")]:
        page.keyboard.press(key)
        assert page.inner_text("#window") == f"Showing {window}."
    for key, start in [("n", NAME), ("n", "halo"), ("p", NAME)]:
        page.keyboard.press(key)
        assert page.is_visible("#tip") and page.inner_text("#tip").startswith(start)
    for key in ["+"] * 3 + ["ArrowRight"] * 20 + ["n"]:  # The walk goes on from what is in view.
        page.keyboard.press(key)
    assert page.inner_text("#tip").startswith("halo") and "from 3.5 ms" in page.inner_text("#window")


def test_a_phone_shows_the_whole_page_and_fingers_tap_pinch_and_drag(report):
    page = report(plain(TASKS), SIZES, viewport={"width": 390, "height": 700}, has_touch=True, is_mobile=True)
    assert page.evaluate("() => document.documentElement.scrollWidth") == 390
    for share in (0.01, 0.99):
        x, y = place(page, share, 1)
        page.evaluate("down => scrollBy(0, down)", y - 690)
        page.touchscreen.tap(x, page.locator("canvas").nth(1).bounding_box()["y"] + MASTER)
        tip = page.locator("#tip").bounding_box()
        assert 0 <= tip["x"] <= 390 - tip["width"] and 0 <= tip["y"] <= 700 - tip["height"]
    screen = page.context.new_cdp_session(page)

    def swipe(*moments):
        for index, shares in enumerate([*moments, []]):
            points = [dict(zip("xy", place(page, share), strict=True), id=id_) for id_, share in enumerate(shares)]
            kind = "touchStart" if index == 0 else "touchMove" if shares else "touchEnd"
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.evaluate("() => new Promise(requestAnimationFrame)")
        return [float(word) for word in page.inner_text("#window").split()[1::3]]

    assert swipe([0.25, 0.5], [0.25, 0.65], [0.25, 0.75]) == pytest.approx([4, 1], rel=0.03)
    assert swipe([0.75], [0.5], [0.25]) == pytest.approx([4, 3], rel=0.03)


def test_after_back_the_list_and_the_picture_agree(report, program):
    page = report(plain(TASKS), SIZES)
    page.locator("#choice input").first.uncheck()
    page.goto((program.folder / program.write("other.html", "<p>Another page")).as_uri())
    page.go_back()
    assert [box.is_checked() for box in page.locator("#choice input").all()] == [False, True]
    assert page.locator("#timelines figcaption").all_inner_texts() == ["halo bytes: 5 MB (8 ms per step)"]


def test_a_stage_keeps_its_colour_and_the_legend_explains_all_marks(report):
    tasks = [
        {"id": "first", "op": "compute", "work": "8 ms * extra"},
        {"id": "second", "op": "compute", "work": "8 ms"},
    ]
    page = report(
        plain([*tasks, {"op": "barrier"}, TASKS[1]], parameters={"extra": 0}), "--vary=schedule.parameters.extra=0,1"
    )
    assert colour_at(page, 1 / 6, 0) == colour_at(page, 1 / 2, 1) != colour_at(page, 1 / 6, 1)
    kept = colour_at(page, 1 / 2, 1)
    page.locator("#choice input").first.uncheck()
    assert colour_at(page, 1 / 2, 0) == kept
    legend = page.inner_text("#legend")
    assert all(words in legend for words in ["halo: an exchange with a neighbour", "a gap", "next step", "at the dot"])


def test_stages_of_a_generator_are_explained_and_no_two_share_a_colour(report):
    many = [{"id": f"loop{index}", "op": "compute", "work": "1 ms"} for index in range(30)]
    swatches = report(plain(many)).locator("#legend i").evaluate_all("all => all.map((key) => key.style.background)")
    assert len(set(swatches)) == len(swatches) > 30
    scenario = {"platform": "fx10", "job": {"nodes": 8}, "schedule": {"kind": "fft3d", "grid": 64}}
    assert "fft_x: FFT along x" in report(scenario).inner_text("#legend")


def test_what_is_left_out_is_said(report):
    page = report(
        plain(TASKS, steps=70),
        "--vary=schedule.tasks.halo.bytes=1 MB,wrong",
        "--vary=job.nodes=2..14",
        "--trace-steps=69",
    )
    assert page.locator("#sweep tr").count() == 27 and "wrong" in page.inner_text("#sweep")
    assert all(words in page.inner_text("#left-out") for words in ["12 fastest of the 13", "--ranks", "up to step 69"])
    assert "138 messages are left out" in page.locator("#timelines figure").first.inner_text()
    page.click("#closer")
    assert "left out" not in page.inner_text("#timelines")


def test_a_sweep_over_nodes_has_scaling_curves(report):
    page = report(strong_scaling(), "--vary=job.nodes=2..8*2", "--vary=schedule.parameters.face=0 MB,1 MB")
    assert page.locator("#curve-keys li").all_inner_texts() == ["face: 0 MB", "face: 1 MB"]
    assert "strong scaling" in page.inner_text("#scaling figcaption")
    corners = [point.split() for point in page.locator(".curve").first.get_attribute("d")[1:].split("L")]
    for values in zip(*corners, strict=True):  # Perfect scaling is a straight line on these logarithmic axes.
        first, middle, last = map(float, values)
        assert first < last and middle == pytest.approx((first + last) / 2)


def test_the_page_holds_all_that_is_needed_to_repeat_a_run(report, program):
    program.write("ours.json", {"extends": "fat-tree", "mpi": {"latency": "7 us"}})
    arguments = ["--set=schedule.parameters.face=3 MB", "--vary=job.nodes=4,8"]
    page = report({**strong_scaling(), "platform": "ours.json"}, *arguments)
    assert shlex.split(page.inner_text("#command")) == ["overlapsim", "report", "s.json", *arguments]
    assert page.inner_text("#version") == program.text("--version").split()[1]
    expected = program.json("run", "s.json", arguments[0], "--set=job.nodes=8")
    (program.folder / "ours.json").unlink()
    scenario = page.locator("#scenarios pre").nth(1).text_content()
    assert "extends" not in json.loads(scenario)["platform"]
    assert program.json("run", program.write("again.json", scenario)) == expected
