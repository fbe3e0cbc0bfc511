"""The report in Chromium, which must be on PATH. `make browser-test` installs what drives it."""

import os
import shutil

import pytest

from benchtui.export.report import report_text
from tests.export.quizzes import reviewed_quiz

MOST_WORDS = 3_000
NO_NETWORK = "--disable-quic --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture(scope="module")
def browser():
    driver = pytest.importorskip("playwright.sync_api", reason="run make browser-test")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with driver.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", *NO_NETWORK.split()])


@pytest.fixture
def visit(browser, tmp_path, monkeypatch):
    """Opens report.html. Afterwards, it must have logged no error and asked for no other file."""
    monkeypatch.chdir(tmp_path)
    address, pages, trouble = (tmp_path / "report.html").as_uri(), [], []

    def visit(**settings):
        pages.append(page := browser.new_page(offline=True, **settings))
        page.on("request", lambda request: request.url == address or trouble.append(request.url))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.goto(address)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not trouble


def shown(page):
    return page.inner_text("body")


def listed(page):
    return page.locator(".case:not([hidden]) > summary > b").all_text_contents()


def test_thousands_of_decisions_are_folded_and_can_be_searched(run, visit):
    sources = reviewed_quiz(run, 2_000)
    run("flag", *sources, "--where", "item > 7", "--fault", "other", "--reason", "Café <b>talk</b>")
    run("report", *sources, "-o", "report.html")
    page = visit()
    assert len(shown(page).split()) <= MOST_WORDS and "Zebra 0c" in shown(page)
    page.fill("input[type=search]", "1999B cafe")
    assert listed(page) == ["extra 1999"]
    assert "Zebra passage 1999" in page.inner_text(".case:not([hidden])") and "<b>talk</b>" in shown(page)
    page.fill("input[type=search]", "")
    page.select_option("[name=outcome]", "new key")
    assert listed(page) == ["quiz 0", "quiz 1", "quiz 2"] and "3 of 1,999 decisions" in shown(page)
    page.select_option("[name=outcome]", "")
    page.select_option("[name=fault]", "unclear")
    page.select_option("[name=task]", "extra")
    assert listed(page) == ["extra 7"]


def test_it_reads_without_scripts_on_a_narrow_window_and_in_print(run, visit):
    sources = reviewed_quiz(run, 40)
    run("flag", *sources, "--where", "item > 7", "--reason", "long " * 200)
    run("report", *sources, "-o", "report.html")
    page = visit(java_script_enabled=False, viewport={"width": 360, "height": 640})
    assert not page.is_visible("input[type=search]")
    page.click("a[href='#leaderboard']")
    assert page.is_visible("#leaderboard table >> nth=0")
    assert "Zebra passage 16" not in shown(page)
    page.emulate_media(media="print")
    assert "Zebra passage 16" in shown(page) and "Zebra passage 39" not in shown(page)
    page.emulate_media(media="screen")
    page.click(".rest > summary")
    page.click("summary:has-text('quiz 5')")
    assert "Zebra 5c" in page.inner_text(".rest .case[open]")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_release_is_short_until_its_evidence_is_opened(olmes, visit, tmp_path):
    page_text = report_text(olmes.with_policy(replicates=100), "html")
    (tmp_path / "report.html").write_text(page_text, encoding="utf-8")
    page = visit(viewport={"width": 360, "height": 640})
    assert len(shown(page).split()) <= MOST_WORDS
    page.click("#evidence button")
    assert len(shown(page).split()) > MOST_WORDS
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
