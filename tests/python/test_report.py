import shutil

import pytest
from playwright.sync_api import sync_playwright

from conftest import plain

NAME = "</script><img src=x onerror=\"document.title='broken'\">"
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield browser.new_page()
        browser.close()


def point_at(page, share):
    box = page.locator("#timeline").bounding_box()
    page.mouse.move(box["x"] + 130 + share * (box["width"] - 160), box["y"] + 14)


def test_the_timeline_zooms_and_names_stay_text(program, page):
    tasks = [{"id": NAME, "op": "compute", "work": "24 ms"}, {"id": "halo", "op": "exchange", "bytes": "1 MB"}]
    program.text("report", program.write("s.json", plain(tasks)))
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((program.folder / "report.html").as_uri())
    point_at(page, 0.3)
    assert page.inner_text("#tip").startswith(NAME) and "3 ms" in page.inner_text("#tip")
    point_at(page, 0.9)
    assert page.inner_text("#tip").startswith("halo")
    page.mouse.wheel(0, -1200)
    page.wait_for_function("() => document.getElementById('window').textContent.includes('us')")
    point_at(page, 0.3)
    assert page.inner_text("#tip").startswith("halo")
    page.click("#reset")
    assert "4 ms" in page.inner_text("#window")
    assert (page.title(), page.locator("img").count(), len(requests), errors) == ("s.json", 0, 1, [])


def test_a_sweep_has_its_table_and_a_timeline_for_each_point(program, page):
    program.text("report", "gkv-fx10", "--vary", "schedule.overlap=none,integrated,wrong")
    page.goto((program.folder / "report.html").as_uri())
    assert page.locator("#sweep tr").count() == 4 and "unknown value" in page.inner_text("#sweep")
    assert "overlap integrated" in page.inner_text("#summary")
    page.select_option("#choice", index=1)
    assert "overlap none" in page.inner_text("#summary")
