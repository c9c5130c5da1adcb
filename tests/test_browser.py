"""The pages of one small study, in a real browser."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from report_support import changed, read_dataset
from small_study import DATASETS, HOSTILE, answer_of, folder_of, page_from, page_of, run_small_study


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return run_small_study(tmp_path_factory.mktemp("report") / "my {stüdy}")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        assert not os.environ.get("CI"), "the browser is missing"
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a file offline. No page may throw an error or ask for anything but a file."""
    problems = []

    def visit(path, width=1280, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda asked: asked.url.startswith("file:") or problems.append(asked))
        page.goto(path.as_uri())
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert problems == []


def readout(page):
    rows = (text.split("\t") for text in page.locator("#readout tbody tr").all_inner_texts())
    return {name: cells for name, *cells in rows}


@pytest.mark.parametrize("width", [360, 1280])
def test_each_page_opens_with_its_answer_and_fits_the_screen(project, visit, width):
    for name in None, *DATASETS:
        page = visit(page_of(project, name) if name else project.results / "report.html", width)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        widths = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
        assert len(widths) >= 2
        assert min(widths) > 0
        if name:
            expect(page.locator(".sentence")).to_have_text(answer_of(project, name)["sentence"])
            expect(page.locator(".sentence")).to_be_in_viewport(ratio=1)
            assert width < 1000 or page.locator("#answer .command").bounding_box()["y"] < 700


def test_any_k_can_be_picked_by_keyboard_mouse_and_touch(project, visit):
    page = visit(page_of(project, "classes"), has_touch=True)
    page.locator("#k-slider").focus()
    for key in "Home", "ArrowRight":
        page.keyboard.press(key)
    expect(page.locator("#k")).to_have_value("2")
    for scaling in "raw", "standardized":
        page.select_option("#scaling", scaling)
        page.fill("#k", "3")
        spectrum, shrinkage, neighbors, accuracy = (
            project.table("classes", name).query(f"k == 3 and scaling == '{scaling}'").iloc[-1]
            for name in ("spectrum", "shrinkage", "neighbors", "accuracy")
        )
        low, high = accuracy["accuracy"] + 1.96 * accuracy["accuracy_se"] * np.array([-1, 1])
        shown = readout(page)
        interval = f"{low:.1%} to {min(high, 1):.1%}"
        assert shown["Accuracy, LDA"] == [f"{accuracy['accuracy']:.1%}", interval]
        assert shown["Variance kept"][0] == f"{spectrum['explained_variance']:.1%}"
        assert shown["Shrinkage, 95th percentile"][0] == f"{shrinkage['relative_p95']:.1%}"
        assert shown["Mean shrinkage"][0] == f"{shrinkage['mean_shrinkage']:.3g}"
        assert shown["Recall of 10 nearest"][0] == f"{neighbors['recall']:.1%}"
    canvas = page.locator("canvas").first
    for k, press in (5, canvas.click), (1, canvas.tap):
        x = canvas.evaluate("(canvas, k) => Chart.getChart(canvas).scales.x.getPixelForValue(k)", k)
        press(position={"x": x, "y": 100})
        expect(page.locator("#readout caption")).to_contain_text(f"k = {k} of 6")
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#readout caption")).to_contain_text("the recommendation")


def test_a_k_between_those_that_were_scored_gets_no_made_up_score(project, tmp_path, visit):
    def on_a_grid(stem, rows):
        return rows.query("k in (1, 2, 6)") if stem == "accuracy" else rows

    report = changed(read_dataset(folder_of(project, "classes")), on_a_grid)
    (tmp_path / "page.html").write_text(page_from(report), encoding="utf-8")
    page = visit(tmp_path / "page.html")
    page.fill("#k", "3")
    value, nearest = list(readout(page).values())[1]
    assert value == "–"
    assert nearest.endswith("at k = 2")


def test_users_text_stays_text(project, tmp_path, visit):
    report = read_dataset(folder_of(project, "classes"))
    report = replace(report, name=HOSTILE[0], answer=report.answer | {"sentence": HOSTILE[0]})
    (tmp_path / "page.html").write_text(page_from(report, in_study=True), encoding="utf-8")
    page = visit(tmp_path / "page.html")
    assert page.locator("b", has_text=re.compile("^x$")).count() == 0
    assert all(name in page.inner_text("#data") for name in HOSTILE)
    assert page.inner_text(".sentence") == HOSTILE[0]
    assert "Variance kept" in readout(page)


def test_without_scripts_and_in_print_a_figure_and_a_table_stand_in(project, visit):
    unscripted = visit(page_of(project, "prices"), java_script_enabled=False)
    printed = visit(page_of(project, "prices"), color_scheme="dark")
    colour = "getComputedStyle(document.body).backgroundColor"
    assert printed.evaluate(colour) == "rgb(20, 20, 20)"
    expect(printed.locator("#figure-answer")).to_be_hidden()
    printed.emulate_media(media="print")
    assert printed.evaluate(colour) == "rgb(255, 255, 255)"
    for page in unscripted, printed:
        assert page.locator("#figure-answer").is_visible()
        assert page.locator("#why .chosen").is_visible()
        assert not page.locator("#explorer").is_visible()


def test_pages_link_to_each_other_and_alone_have_no_dead_link(project, tmp_path, visit):
    page = visit(project.results / "report.html")
    for link in page.locator(".contents a").all():
        assert page.locator(link.get_attribute("href")).count() == 1
    page.get_by_role("link", name="prices").first.click()
    page.get_by_role("link", name="The whole study").click()
    expect(page.locator("cite")).to_contain_text("Shrinkages in Pair-wise Distances")
    for source, place in (
        (project.results / "report.html", "study/report.html"),
        (page_of(project, "prices"), "attached.html"),
        (page_of(project, "prices"), "no-study/datasets/prices/report.html"),
    ):
        (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
        alone = visit(Path(shutil.copy(source, tmp_path / place)))
        expect(alone.locator('a:not([href^="#"])')).to_have_count(0)


def test_the_studys_table_sorts_by_the_answer_and_by_the_loss(project, visit):
    table = visit(project.results / "report.html").locator("#answers table")
    answers = pd.read_csv(project.results / "answers.csv").set_index("dataset")
    for heading, column in ("Answer, k", "k"), ("Points lost at 95%", "variance_95_loss"):
        for ascending in True, False:
            table.get_by_role("button", name=heading).click()
            values = answers.loc[table.locator("td:first-child").all_inner_texts(), column].round(3)
            assert values.equals(values.sort_values(ascending=ascending, kind="stable"))
