"""The pages of one small study, in a real browser."""

import io
import os
import re
import shlex
import shutil
import unicodedata
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlparse
from urllib.request import url2pathname

import numpy as np
import pandas as pd
import pytest
import yaml
from answer_kinds import KINDS, result_of
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader
from report_support import changed, read_dataset
from small_study import DATASETS, HOSTILE, answer_of, folder_of, page_from, page_of, run_small_study
from support import pcashrink

A4_WIDTH = 718  # pixels, within the margins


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


@pytest.mark.parametrize("kind", KINDS)
def test_the_first_screen_has_the_answer_its_cost_and_the_command(kind, tmp_path, visit):
    path = result_of(kind).save(tmp_path / "table-pcashrink") / "report.html"
    assert path.stat().st_size < 3e6
    for width in 360, 1280:
        page = visit(path, width)
        page.set_viewport_size({"width": width, "height": 700})
        for part in ".headline", ".cost", ".command":
            expect(page.locator(f"#answer {part}")).to_be_in_viewport(ratio=1)
        assert_readable(page, width)
    run_together = re.findall(r"\w+\.[A-Z][a-z]* \w+", page.locator("body").inner_text())
    assert run_together == []
    assert_whole_in_print(page)


def assert_readable(page, width):
    """Nothing runs off the page, and on a phone no table has to be scrolled."""
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    hidden = "all => all.filter(box => box.scrollWidth > box.clientWidth).map(box => box.innerText)"
    assert page.eval_on_selector_all(".scroll", hidden) == []


def assert_whole_in_print(page):
    """Each heading and each cell is in the PDF, and no table is wider than the paper."""
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_WIDTH, "height": 1000})
    assert_readable(page, A4_WIDTH)
    sheets = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    printed = squeezed("".join(sheet.extract_text() for sheet in sheets))
    texts = page.locator("h2, h3, :is(th, td):not(#explorer *)").all_text_contents()
    assert len(texts) > 30
    assert [text for text in texts if text.isascii() and squeezed(text) not in printed] == []


def squeezed(text):
    return "".join(unicodedata.normalize("NFKC", text).split())


@pytest.fixture(scope="module")
def other_studies(project, tmp_path_factory):
    """A partial study, and one of a single dataset with a continuous target."""
    copy = project.copy(tmp_path_factory.mktemp("others"))
    (copy.folder / "vectors.npy").unlink()
    copy.run("partial")
    partial = shutil.copytree(copy.results, copy.folder / "kept") / "partial/report.html"
    config = yaml.safe_load((copy.folder / "config.yaml").read_text())
    copy.configure(config.pop("datasets")[1], **config).run()
    return {"partial": partial, "one": copy.results / "report.html"}


@pytest.mark.parametrize("which", ["whole", "partial", "one"])
def test_a_study_reads_on_a_phone_and_in_print_and_its_links_lead_somewhere(
    project, other_studies, which, visit
):
    page = visit(other_studies.get(which, project.results / "report.html"), 360)
    expect(page.locator("#overview code")).to_contain_text("studies/uci.yaml")
    page.get_by_role("button", name="Show Pearson's r").click()
    assert page.locator("#correlations table").is_visible()
    assert_readable(page, 360)
    assert_links_lead_to_files(page)
    page.reload()
    assert_whole_in_print(page)


def assert_links_lead_to_files(page):
    """As written, before a script takes any away."""
    written = re.findall(r'<a class="(?:file|report)" href="(.*?)"', page.content())
    folder = Path(url2pathname(urlparse(page.url).path)).parent
    source = (folder / "report.html").read_text(encoding="utf-8")
    assert source.count('<a class="file"') + source.count('<a class="report"') == len(written)
    assert [link for link in written if not (folder / unquote(link)).is_file()] == []
    assert page.locator("figure:not(:has(a.file)), .scroll:not(:has(+ .files a))").count() == 0


def test_a_datasets_tables_and_figures_link_to_their_files(project, visit):
    for name in DATASETS:
        assert_links_lead_to_files(visit(page_of(project, name)))


@pytest.mark.parametrize("gone", DATASETS)
def test_one_missing_page_costs_only_its_own_link(project, tmp_path, visit, gone):
    folder = shutil.copytree(project.results, tmp_path / "results")
    (folder / "datasets" / gone / "report.html").unlink()
    links = visit(folder / "report.html").locator("#answers a.report")
    expect(links).to_have_count(2)
    assert set(links.all_inner_texts()) == set(DATASETS) - {gone}


@pytest.mark.parametrize("scaling", ["raw", "standardized"])
def test_a_picked_k_gets_its_loss_and_a_command_that_works(project, tmp_path, visit, scaling):
    page = visit(page_of(project, "classes"))
    page.select_option("#scaling", scaling)
    for k in 6, 2:
        page.fill("#k", str(k))
        _, *arguments = shlex.split(page.inner_text("#picked-command"))
        given = {"FILE": "classes.csv", "scores.csv": str(tmp_path / "scores.csv")}
        pcashrink(*(given.get(each, each) for each in arguments), cwd=project.folder)
        plane = project.table("classes", "plane").query("scaling == @scaling")
        scores = pd.read_csv(tmp_path / "scores.csv").filter(like="pc_")
        assert scores.shape[1] == k
        np.testing.assert_allclose(scores["pc_2"], plane["pc_2"], atol=1e-9)
    model = project.table("classes", "choices").query("scaling == @scaling")["classifier"].iloc[0]
    accuracy = project.table("classes", "accuracy").set_index(["scaling", "classifier", "k"])
    lost = accuracy["accuracy"][scaling, model, 6] - accuracy["accuracy"][scaling, model, 2]
    (shown,) = (cells[0] for name, cells in readout(page).items() if "Accuracy lost" in name)
    assert shown == f"{100 * lost:.1f}"


def test_an_index_has_one_size_wherever_it_is_named(project, visit):
    page, row = visit(page_of(project, "vectors")), answer_of(project, "vectors")["cheapest"]
    for part in ".sentence", ".costs", "#search > p >> nth=0":
        assert re.search(r"([\d,]+) bytes?", page.inner_text(part))[1] == str(row["bytes"])
    assert page.inner_text('#search .chosen [data-label="Bytes"]') == str(row["bytes"])
    assert row["factory"] in page.inner_text("#index-code")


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
    value, nearest = readout(page)["Accuracy, 5-NN"]
    assert value == "–"
    assert nearest.endswith("at k = 2")


def test_users_text_stays_text(project, tmp_path, visit):
    report = read_dataset(folder_of(project, "classes"))
    report = replace(
        report,
        name=HOSTILE[0],
        answer=report.answer | {"sentence": HOSTILE[0], "paragraphs": [HOSTILE[0]] * 3},
    )
    (tmp_path / "page.html").write_text(page_from(report, in_study=True), encoding="utf-8")
    page = visit(tmp_path / "page.html")
    assert page.locator("b", has_text=re.compile("^x$")).count() == 0
    assert all(name in page.inner_text("#data") for name in HOSTILE)
    assert page.inner_text(".headline") == page.inner_text(".remark") == HOSTILE[0]
    assert all(name in page.inner_text("#lost") for name in HOSTILE)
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
    for heading, column in ("Answer, k", "k"), ("Points lost at 95%, raw", "variance_95_loss_raw"):
        for ascending in True, False:
            table.get_by_role("button", name=heading).click()
            values = answers.loc[table.locator("td:first-child").all_inner_texts(), column].round(3)
            assert values.equals(values.sort_values(ascending=ascending, kind="stable"))
