"""The figures and pages of one small study, read as a user would: on paper and in a browser."""

import html
import json
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from playwright.sync_api import expect, sync_playwright
from report_support import (
    awkward_names,
    faults_in,
    labels_in,
    lines_in,
    read_dataset,
    read_study,
    with_datasets,
    with_names,
    with_rank,
)
from support import BIN, Project, blob_frame, blobs, rng

from pcashrink.report.captions import CAPTIONS
from pcashrink.report.figures import along_k, relations, study, views
from pcashrink.report.figures.saving import save_figures
from pcashrink.report.pages import dataset_page, study_page
from pcashrink.report.table import Table

HOSTILE = ["</script><b>x</b>", "=1+1", "$a_b$", "日本"]
DATASETS = "classes", "prices", "vectors"
OF_CLASSES = r"\bclass|Fisher|accuracy|label"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("report") / "my {stüdy}")
    X, y = blobs(classes=4)
    table = pd.DataFrame(X, columns=[*HOSTILE, "$\\bad{$", "_x"]).assign(kind=np.array(HOSTILE)[y])
    table.to_csv(project.folder / "classes.csv", index=False)
    prices = blob_frame().drop(columns="kind")
    prices["price"] = prices["x0"] - prices["x3"] + rng(0).normal(size=len(prices))
    prices.to_csv(project.folder / "prices.csv", index=False)
    vectors = np.float32(rng(1).normal(size=(500, 16)) * 0.7 ** np.arange(16))
    np.save(project.folder / "vectors.npy", vectors[:300])
    np.save(project.folder / "queries.npy", vectors[300:])
    search = {"metric": "cosine", "queries": "queries.npy", "scalings": ["raw"]}
    project.configure(
        {"name": "classes", "path": "classes.csv", "target": "kind"},
        {"name": "prices", "path": "prices.csv", "target": "price", "scalings": ["raw"]},
        {"name": "vectors", "path": "vectors.npy", **search},
        classifiers=["knn", "lda"],
        cv={"folds": 3, "repeats": 1},
    )
    project.run()
    return project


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


def folder_of(project, name):
    return project.results / "datasets" / name


def page_of(project, name):
    return folder_of(project, name) / "report.html"


def answer_of(project, name):
    return json.loads((folder_of(project, name) / "answer.json").read_text(encoding="utf-8"))


def words_of(page):
    """The text of a page, with its images' descriptions."""
    page = re.sub(r"<(script|style)\b.*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r'<img alt="(.*?)".*?>|<.*?>', r"\1", page)).split())


def texts_in(pdf):
    return [label.text for label in labels_in(pdf)[1]]


def redrawn(results, figures, drawings=along_k.DRAWINGS):
    save_figures(drawings, results, figures)
    return dataset_page(results, "euclidean", figures, Path("it's here/projection.npz"), False)


def readout(page):
    rows = (text.split("\t") for text in page.locator("#readout tbody tr").all_inner_texts())
    return {name: cells for name, *cells in rows}


def test_every_figure_has_a_png_and_a_pdf_with_sound_labels(project):
    folders = [project.results / "figures", *project.results.glob("datasets/*/figures")]
    pdfs = [pdf for folder in folders for pdf in folder.glob("*.pdf")]
    assert {pdf.stem for pdf in pdfs} == set(CAPTIONS) - {"predictors"}  # it needs six datasets
    assert all(pdf.with_suffix(".png").is_file() for pdf in pdfs)
    assert [fault for pdf in pdfs for fault in faults_in(pdf)] == []
    assert "Glyph" not in (project.folder / "logs/datasets/classes/figures.log").read_text()


@pytest.mark.parametrize(("name", "score"), [("classes", "Accuracy"), ("prices", "R²")])
def test_curves_mark_the_recommended_k_and_its_goal(project, name, score):
    k = answer_of(project, name)["k"]
    for figure in "answer", "curves":
        texts = texts_in(folder_of(project, name) / f"figures/{figure}.pdf")
        assert {score, "Goal", f"Recommended, k = {k}"} <= set(texts)


def test_thirty_classes_and_awkward_names_stay_distinct(project, tmp_path):
    results = read_dataset(folder_of(project, "classes"))
    classes, features = awkward_names(30), awkward_names(20)
    save_figures(views.DRAWINGS, with_names(results, classes, features), tmp_path / "f", classes[0])
    assert [fault for pdf in tmp_path.glob("f/*.pdf") for fault in faults_in(pdf)] == []
    lines = lines_in(tmp_path / "f/loadings.pdf")
    assert len(set(lines)) == len(lines) > len(features)
    key = " ".join(texts_in(tmp_path / "f/plane.pdf")).partition("Fisher axis 1")[2]
    assert {*re.findall(r"\d+", key)} >= {str(number) for number in range(30)}


@pytest.mark.parametrize("rank", [400, 5000])
def test_many_components_fit_the_figures_and_the_page(project, tmp_path, rank):
    results = with_rank(read_dataset(folder_of(project, "classes")), rank)
    shutil.copytree(folder_of(project, "classes") / "figures", tmp_path / "all")
    save_figures([*along_k.DRAWINGS, *relations.DRAWINGS], results, tmp_path / "f")
    assert [fault for pdf in tmp_path.glob("f/*.pdf") for fault in faults_in(pdf)] == []
    shutil.copytree(tmp_path / "f", tmp_path / "all", dirs_exist_ok=True)
    page = dataset_page(results, "euclidean", tmp_path / "all", Path("projection.npz"), False)
    assert len(page.encode()) < 2.5e6


def test_forty_datasets_stay_distinct(project, tmp_path):
    read, names = read_study(project.results), awkward_names(40)
    tables = with_datasets(read, "classes", names)
    found = {"spearman": 0.5, "low": 0.1, "high": 0.8}
    tables["predictors"] = Table({**row, **found} for row in read["predictors"])
    save_figures(study.DRAWINGS, study.Study(read["claims"], tables), tmp_path / "f")
    assert {pdf.stem for pdf in tmp_path.glob("f/*.pdf")} == {d.__name__ for d in study.DRAWINGS}
    assert [fault for pdf in tmp_path.glob("f/*.pdf") for fault in faults_in(pdf)] == []
    lines = lines_in(tmp_path / "f/forest_error.pdf")
    assert len(set(lines)) == len(lines) > len(names)


def test_the_studys_page_tabulates_the_predictors(project):
    read = read_study(project.results)
    rho = {"mean": 0.65, "low": 0.43, "high": 0.79, "lowest": -0.2, "highest": 0.9, "clear": 19}
    read["claims"]["prediction"]["results"][0] |= {
        "settings": 24,
        "predictors": {"recall_lost": rho},
    }
    page = words_of(study_page(read, project.results / "figures", "").replace("<td", " <td"))
    assert "Recall lost 0.65 [0.43, 0.79] −0.20 0.90 19 of 24" in page


def test_a_page_speaks_only_of_what_its_data_has(project):
    classes, prices, vectors = (words_of(page_of(project, n).read_text("utf-8")) for n in DATASETS)
    assert all(re.search(word, classes) for word in OF_CLASSES.split("|"))
    own = re.sub(r"classic|label_variance.pdf|If they are classes.*?`\.", "", prices + vectors)
    assert not re.findall(OF_CLASSES, own, re.IGNORECASE)
    assert ["R²" in text for text in (classes, prices, vectors)] == [False, True, False]
    assert ["cheapest index" in text for text in (classes, prices, vectors)] == [False, False, True]
    assert "normalise again gets a recall of" in vectors
    assert not re.search(r"\b(None(?! below| of)|nan|True|False)\b", classes + prices + vectors)


def test_an_uncertified_answer_shows_what_its_fallback_costs(project, tmp_path):
    results = read_dataset(folder_of(project, "classes"))
    answer = {"k": 6, "certified": False, "fallback": {"k": 2, "loss": 0.1}, "scaling": "raw"}
    page = words_of(redrawn(replace(results, answer=results.answer | answer), tmp_path / "f"))
    kept = project.table("classes", "spectrum").set_index(["scaling", "k"])["explained_variance"]
    assert f"{kept['raw', 2]:.1%} at k = 2" in page
    assert "Fallback, k = 2" in texts_in(tmp_path / "f/answer.pdf")
    assert shlex.join(["transform", "it's here/projection.npz"]) in page


def test_the_command_on_the_page_runs(project, tmp_path):
    text = page_of(project, "classes").read_text(encoding="utf-8")
    program, *arguments = shlex.split(html.unescape(re.search("<code>(.*?)</code>", text)[1]))
    given = {"FILE": "classes.csv", "scores.csv": tmp_path / "scores.csv"}
    subprocess.check_call(
        [BIN / program, *(given.get(a, a) for a in arguments)], cwd=project.folder
    )
    scores = pd.read_csv(tmp_path / "scores.csv").filter(like="pc_")
    assert scores.shape == (120, answer_of(project, "classes")["k"])


def test_in_the_folder_of_analyze_the_command_names_it_and_no_study_is_linked(project, tmp_path):
    copy = project.copy(tmp_path / "my out")
    (copy.folder / "analyze.yaml").touch()
    copy.run("results/datasets/prices/report.html")
    page = page_of(copy, "prices").read_text(encoding="utf-8")
    assert "transform 'my out/results/datasets/prices/projection.npz' FILE" in words_of(page)
    assert "The whole study" not in page


@pytest.mark.parametrize("name", ["prices", "vectors"])
def test_a_study_without_classes_has_no_section_on_them(project, tmp_path, name):
    copy = project.copy(tmp_path)
    config = yaml.safe_load((copy.folder / "config.yaml").read_text())
    copy.configure(config.pop("datasets")[DATASETS.index(name)], **config).run()
    page = (copy.results / "report.html").read_text(encoding="utf-8")
    assert 'id="claim-2"' not in page
    assert ('id="prediction"' in page) == (name == "prices")
    assert not re.search(r"\b(None|nan)\b", words_of(page))


def test_snakemakes_own_report_has_the_captions(project, tmp_path):
    project.run("--report", tmp_path / "report.html")
    assert "A Shepard diagram of a seeded sample" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("width", [360, 1280])
def test_each_page_opens_with_its_answer_and_fits_the_screen(project, visit, width):
    for name in None, *DATASETS:
        page = visit(page_of(project, name) if name else project.results / "report.html", width)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        widths = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
        assert len(widths) >= 4
        assert min(widths) > 0
        if name:
            expect(page.locator(".sentence")).to_have_text(answer_of(project, name)["sentence"])
            expect(page.locator(".sentence")).to_be_in_viewport(ratio=1)
            assert width < 1000 or page.locator(".command").bounding_box()["y"] < 700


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
    results = read_dataset(folder_of(project, "classes"))
    grid = Table(row for row in results.tables["accuracy"] if row["k"] in (1, 2, 6))
    results = replace(results, tables=results.tables | {"accuracy": grid})
    (tmp_path / "page.html").write_text(redrawn(results, tmp_path / "f", []), encoding="utf-8")
    page = visit(tmp_path / "page.html")
    page.fill("#k", "3")
    value, nearest = list(readout(page).values())[1]
    assert value == "–"
    assert nearest.endswith("at k = 2")


def test_users_text_stays_text(project, tmp_path, visit):
    results = read_dataset(folder_of(project, "classes"))
    results = replace(results, name=HOSTILE[0], answer=results.answer | {"sentence": HOSTILE[0]})
    (tmp_path / "page.html").write_text(redrawn(results, tmp_path / "f", []), encoding="utf-8")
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
