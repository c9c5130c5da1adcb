"""The figures and pages of one small study, beside its tables."""

import html
import re
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from report_support import changed, faults_in, legend_of, read_dataset, read_study, words_of
from small_study import DATASETS, HOSTILE, answer_of, folder_of, page_from, page_of, run_small_study
from support import BIN, rng

from pcashrink.report.captions import CAPTIONS, DATASET_CAPTIONS, STUDY_CAPTIONS
from pcashrink.report.figures import draw
from pcashrink.report.pages import notebook_view, study_page

OF_MANY_COLUMNS = "loading_lines", "top_loadings"
OF_CLASSES_ONLY = "accuracy_correlations", "class_shrinkage"
OF_CLASSES = r"\bclass|accuracy"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return run_small_study(tmp_path_factory.mktemp("report") / "my {stüdy}")


def line_of(axes, label):
    (line,) = (line for line in axes.lines if line.get_label() == label)
    return line


@pytest.mark.parametrize("name", [*DATASETS, None])
def test_default_figures_are_saved_and_shown_and_the_others_listed(project, name):
    folder = folder_of(project, name) if name else project.results
    report = read_dataset(folder) if name else read_study(folder)
    captions = DATASET_CAPTIONS if name else STUDY_CAPTIONS
    figures = {each: figure for each in captions if (figure := draw(each, report))}
    lacking = {
        "classes": {"frontier", *OF_MANY_COLUMNS},
        "prices": {"frontier", *OF_MANY_COLUMNS, *OF_CLASSES_ONLY},
        "vectors": {"label_variance", "biplot", *OF_MANY_COLUMNS, *OF_CLASSES_ONLY},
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
    own = re.sub(r"classic|If they are classes.*?: classes\.", "", prices + vectors)
    assert not re.findall(OF_CLASSES, own, re.IGNORECASE)
    assert ["R²" in text for text in (classes, prices, vectors)] == [False, True, False]
    assert ["cheapest index" in text for text in (classes, prices, vectors)] == [False, False, True]
    assert "A database that does so finds" in vectors
    assert not re.search(r"\b(None(?! below| of)|nan|True|False)\b", classes + prices + vectors)


def test_an_uncertified_answer_shows_what_its_fallback_costs(project):
    report = read_dataset(folder_of(project, "classes"))
    answer = {"k": 6, "certified": False, "fallback": {"k": 2, "loss": 0.1}, "scaling": "raw"}
    report = replace(report, answer=report.answer | answer)
    page = words_of(page_from(report))
    kept = project.table("classes", "spectrum").set_index(["scaling", "k"])["explained_variance"]
    assert f"{kept['raw', 2]:.1%} if you keep 2" in page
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
