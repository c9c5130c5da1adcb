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
from report_support import changed, faults_in, legend_of, read_dataset, read_study
from support import BIN, Project, blob_frame, blobs, rng

from pcashrink.report.captions import CAPTIONS, DATASET_CAPTIONS, STUDY_CAPTIONS
from pcashrink.report.figures import draw
from pcashrink.report.pages import dataset_page, notebook_view, study_page

HOSTILE = ["</script><b>x</b>", "=1+1", "$a_b$", "日本"]
DATASETS = "classes", "prices", "vectors"
OF_CLASSES = r"\bclass|accuracy"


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


def page_from(report, figures=Path("none"), in_study=False):
    return dataset_page(report, "euclidean", figures, Path("it's here/projection.npz"), in_study)


def line_of(axes, label):
    (line,) = (line for line in axes.lines if line.get_label() == label)
    return line


def readout(page):
    rows = (text.split("\t") for text in page.locator("#readout tbody tr").all_inner_texts())
    return {name: cells for name, *cells in rows}


@pytest.mark.parametrize("name", [*DATASETS, None])
def test_default_figures_are_saved_and_shown_and_the_others_listed(project, name):
    folder = folder_of(project, name) if name else project.results
    report = read_dataset(folder) if name else read_study(folder)
    captions = DATASET_CAPTIONS if name else STUDY_CAPTIONS
    figures = {each: figure for each in captions if (figure := draw(each, report))}
    lacking = {
        "classes": {"frontier"},
        "prices": {"frontier", "accuracy_correlations", "class_shrinkage"},
        "vectors": {"label_variance", "accuracy_correlations", "class_shrinkage"},
        None: {"predictors"},  # it needs six datasets
    }
    assert set(captions) - set(figures) == lacking[name]
    assert [fault for figure in figures.values() for fault in faults_in(figure)] == []

    defaults = {each for each in figures if CAPTIONS[each].default}
    for kind in "png", "pdf":
        assert {path.stem for path in folder.glob(f"figures/*.{kind}")} == defaults
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert set(re.findall(r'<figure id="figure-(\w+)"', page)) == defaults
    target = f"snakemake --cores 1 {folder.relative_to(project.folder).as_posix()}/figures/"
    assert set(re.findall(target + r"(\w+)\.png", page)) == set(figures) - defaults
    assert not re.search(r'</h2>\s*(<div class="figures">\s*</div>\s*)?</section>', page)


@pytest.mark.parametrize(("name", "score"), [("classes", "Accuracy"), ("prices", "R²")])
def test_curves_mark_the_recommended_k_and_its_goal(project, name, score):
    report = read_dataset(folder_of(project, name))
    k, column = report.answer["k"], report.scalings.index(report.answer["scaling"])
    panels = (
        draw("answer", report).axes[0],
        draw("curves", report).axes[column - len(report.scalings)],
    )
    assert panels[0].get_ylabel() == score
    for axes in panels:
        assert line_of(axes, f"Recommended, k = {k}").get_xdata()[0] == k
        assert line_of(axes, "Goal").get_ydata()[0] == pytest.approx(report.answer["level"])


def test_what_is_drawn_equals_the_tables(project):
    report = read_dataset(folder_of(project, "classes"))

    def raw(table):
        return project.table("classes", table).query("scaling == 'raw'")

    spectrum, shrinkage = raw("spectrum"), raw("shrinkage")
    error, _, mean, *_ = draw("curves", report).axes
    scree = draw("scree", report).axes[0]
    for line, x, y in (
        (error.lines[0], spectrum["k"], spectrum["reconstruction_error"]),
        (mean.lines[0], shrinkage["k"], shrinkage["mean_shrinkage"]),
        (scree.lines[0], spectrum["k"], spectrum["explained_variance"]),
        (
            draw("shepard", report).axes[0].lines[0],
            raw("pairs")["distance"],
            raw("pairs")["projected_distance"],
        ),
    ):
        np.testing.assert_allclose(line.get_xydata(), np.column_stack([x, y]))
    bars = scree.collections[0].get_paths()[0]
    for k, share in enumerate(spectrum["eigenvalue"] / spectrum["eigenvalue"].sum(), 1):
        assert list(bars.contains_points([(k, 0.99 * share), (k, 1.01 * share)])) == [True, False]
    points = line_of(draw("plane", report).axes[0], "$a_b$").get_xydata()
    np.testing.assert_allclose(points, raw("plane").query("`class` == '$a_b$'")[["pc_1", "pc_2"]])
    cells = draw("loadings", report).axes[0].collections[0].get_array()
    np.testing.assert_allclose(cells[:, 1], raw("loadings").query("component == 2")["loading"])


@pytest.mark.parametrize("name", DATASETS)
def test_tables_from_memory_give_the_same_page_and_figure(project, name):
    def nullable(_, rows):
        return rows.replace("", np.nan).convert_dtypes()

    report = read_dataset(folder_of(project, name))
    from_memory, figures = changed(report, nullable), folder_of(project, name) / "figures"
    assert page_from(from_memory, figures) == page_from(report, figures)
    assert notebook_view(from_memory) == notebook_view(report)


def test_a_studys_tables_from_memory_give_the_same_page(project):
    report = read_study(project.results)
    tables = {name: t.replace("", np.nan).convert_dtypes() for name, t in report.tables.items()}
    pages = [
        study_page(each, Path("none"), "") for each in (report, replace(report, tables=tables))
    ]
    assert pages[0] == pages[1]


def test_many_components_fit_the_page(project):
    def stretched(stem, rows, rank=5000):
        if stem not in ("spectrum", "shrinkage", "neighbors", "accuracy"):
            return rows
        series = len(rows) // rows["k"].max()
        rows = rows.iloc[np.arange(series * rank) * len(rows) // (series * rank)]
        noise = 1 - rng(0).random(len(rows)) / 100  # in the digits, as real curves have
        noisy = rows.select_dtypes(float).mul(noise, axis=0)
        return rows.assign(**noisy, k=np.tile(np.arange(1, rank + 1), series))

    report = changed(read_dataset(folder_of(project, "classes")), stretched)
    report = replace(report, answer=report.answer | {"rank": 5000})
    page = page_from(report, folder_of(project, "classes") / "figures")
    assert '"ks":5000' in page
    assert len(page.encode()) < 2.5e6


def test_a_page_resolves_the_stand_ins_of_its_figures(project):
    report = read_dataset(folder_of(project, "classes"))
    name = "\U0003134a"  # a character too new for fonts
    dataset = report.dataset | {"classes": {"a": 9, name: 9}, "feature_names": [name]}
    page = words_of(page_from(replace(report, dataset=dataset)))
    assert f"class 2 is {name}, column 1 is {name}." in page


def test_the_notebook_view_gives_the_answer_and_touches_nothing_else(project):
    report = read_dataset(folder_of(project, "classes"))
    answer, scalings = report.answer, set()
    spied = replace(
        report,
        dataset=report.dataset | {"notes": [HOSTILE[0]]},
        rows=lambda stem, scaling: scalings.add(scaling) or report.rows(stem, scaling),
    )
    view = notebook_view(spied)
    costs = (f"{answer['costs'][key]:.1%}" for key in ("score", "recall", "explained_variance"))
    assert all(text in words_of(view) for text in (answer["sentence"], HOSTILE[0], *costs))
    assert view.count('src="data:image/png;base64,') == 1
    assert not re.search(r"</?(script|style|link)|<b>x", view)
    assert scalings == {answer["scaling"]}


def test_the_studys_page_tabulates_the_predictors(project):
    read = read_study(project.results)
    rho = {"mean": 0.65, "low": 0.43, "high": 0.79, "lowest": -0.2, "highest": 0.9, "clear": 19}
    read.documents["claims"]["prediction"]["results"][0] |= {
        "settings": 24,
        "predictors": {"recall_lost": rho},
    }
    page = words_of(study_page(read, project.results / "figures", "").replace("<td", " <td"))
    assert "Recall lost 0.65 [0.43, 0.79] −0.20 0.90 19 of 24" in page


def test_a_page_speaks_only_of_what_its_data_has(project):
    classes, prices, vectors = (words_of(page_of(project, n).read_text("utf-8")) for n in DATASETS)
    assert all(re.search(word, classes) for word in OF_CLASSES.split("|"))
    own = re.sub(r"classic|If they are classes.*?`\.", "", prices + vectors)
    assert not re.findall(OF_CLASSES, own, re.IGNORECASE)
    assert ["R²" in text for text in (classes, prices, vectors)] == [False, True, False]
    assert ["cheapest index" in text for text in (classes, prices, vectors)] == [False, False, True]
    assert "normalise again gets a recall of" in vectors
    assert not re.search(r"\b(None(?! below| of)|nan|True|False)\b", classes + prices + vectors)


def test_an_uncertified_answer_shows_what_its_fallback_costs(project):
    report = read_dataset(folder_of(project, "classes"))
    answer = {"k": 6, "certified": False, "fallback": {"k": 2, "loss": 0.1}, "scaling": "raw"}
    report = replace(report, answer=report.answer | answer)
    page = words_of(page_from(report))
    kept = project.table("classes", "spectrum").set_index(["scaling", "k"])["explained_variance"]
    assert f"{kept['raw', 2]:.1%} at k = 2" in page
    assert "Fallback, k = 2" in legend_of(draw("answer", report))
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


def test_outside_a_study_figures_are_asked_for_by_option_and_no_study_is_linked(project):
    page = words_of(page_from(read_dataset(folder_of(project, "prices")), in_study=False))
    assert "Distances before and after projection --figure shepard" in page
    assert "snakemake" not in page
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
    assert "Bars give each component" in (tmp_path / "report.html").read_text()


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
