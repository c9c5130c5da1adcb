"""One small study, run once and then read as a user would."""

import json
import os
import re
import shutil
import subprocess
from urllib.parse import unquote, urlsplit

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import sync_playwright
from sklearn.decomposition import PCA
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from support import BIN, Project, blob_frame, code_blocks, rng
from uci_server import serving

from pcashrink import shrinkage_curve
from pcashrink.report.captions import CAPTIONS

HOSTILE = ["<b>x</b>", "=1+1", "$a_b$", "日本"]
FRAME = blob_frame()
COLUMNS = {
    "spectrum": "scaling k eigenvalue explained_variance reconstruction_error",
    "shrinkage": "scaling k pairs exact mean_shrinkage mean_shrinkage_se std_shrinkage "
    "max_shrinkage mean_relative_shrinkage mean_squared_loss stress relative_p50 relative_p95 "
    "relative_p99 within_class_relative between_class_relative",
    "folds": "row repeat fold",
    "accuracy": "scaling classifier k scored_rows accuracy accuracy_se balanced_accuracy",
    "correlations": "scaling classifier x y points pearson pearson_low pearson_high spearman "
    "strength note",
    "theorems": "scaling check holds worst tolerance",
    "neighbors": "scaling k queries recall trustworthiness continuity",
    "methods": "scaling method k",
    "choices": "scaling rule k",
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("study") / "my {stüdy}")
    hostile = FRAME.set_axis([*HOSTILE, "$\\bad{$", "_x", "kind"], axis=1)
    hostile = hostile.assign(kind=np.resize(HOSTILE, 120), who=np.arange(120) // 3)
    hostile.iloc[::3, 0] = np.nan
    hostile.to_csv(project.folder / "it's {odd} $(x).csv", index=False)
    odd = {"path": "it's {odd} $(x).csv", "target": "kind", "groups": "who", "missing": "median"}
    project.configure(
        {"name": "blobs", "uci": 7},
        {"name": "NA", **odd, "scalings": ["standardized"], "classifiers": ["logistic"]},
        {"name": "noise", "control": "isotropic", "scalings": ["raw"]},
    )
    with serving() as uci:
        uci.add(7, FRAME.to_csv(index=False), kind="Target")
        project.output = project.run("--config", f"uci_url={uci.url}")
    return project


def test_tables_have_their_columns(study):
    for name, columns in COLUMNS.items():
        assert " ".join(study.table("blobs", name)).startswith(columns)
    assert (
        (study.results / "summary.csv")
        .read_text()
        .startswith(
            "dataset,scaling,classifier,rows,features,rank,"
            "r_error_shrinkage,r_error_accuracy,r_shrinkage_accuracy"
        )
    )


def test_tables_hold_the_reference_numbers(study):
    X, y = FRAME.drop(columns="kind"), FRAME["kind"]
    shrinkage = study.table("blobs", "shrinkage").query("scaling == 'raw'")
    assert shrinkage["mean_shrinkage"].tolist() == shrinkage_curve(X, y)["mean_shrinkage"].tolist()
    model = make_pipeline(PCA(2), KNeighborsClassifier())
    hits = [
        cross_val_predict(model, X, y, cv=PredefinedSplit(folds["fold"])) == y
        for _, folds in study.table("blobs", "folds").groupby("repeat")
    ]
    accuracy = study.table("blobs", "accuracy").set_index(["scaling", "classifier", "k"])
    assert_allclose(accuracy["accuracy"]["raw", "knn", 2], np.mean(hits))
    assert (
        study.table("NA", "folds")
        .assign(who=lambda t: t["row"] // 3)
        .groupby(["who", "repeat"])["fold"]
        .nunique()
        .max()
        == 1
    )


def test_claims_leave_out_controls_and_provenance_names_the_data(study):
    claims = json.loads((study.results / "claims.json").read_text())
    assert claims["datasets"] == 2
    assert claims["claim_2"]["headline"] in study.output
    provenance = json.loads((study.results / "provenance.json").read_text())
    kept = json.loads((study.folder / "downloads/uci-7.json").read_text())
    assert provenance["data"]["blobs"]["sha256"] == kept["sha256"]
    assert provenance["versions"]["numpy"] == np.__version__


def test_the_terminal_shows_notes_and_no_job_records(study):
    assert "take the column's median" in study.output
    assert "jobid" not in study.output
    assert study.output.count("\n") < 80


def test_every_figure_has_a_png_and_a_pdf(study):
    folders = study.results / "figures", study.results / "datasets/blobs/figures"
    files = {path.name for folder in folders for path in folder.glob("[!.]*")}
    assert files == {f"{name}.{suffix}" for name in CAPTIONS for suffix in ("png", "pdf")}
    assert (study.results / "datasets/blobs/report.html").stat().st_size < 3e6


def test_text_stays_text(study):
    page = (study.results / "datasets/NA/report.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x</b>" not in page
    tables = b"".join(study.tables("datasets/NA").values()).decode()
    assert "'=1+1" in tables
    assert not re.search(r'(^|,)"?=', tables, re.MULTILINE)
    assert (study.folder / "logs/datasets/NA/figures.log").read_text() == "done\n"


def test_the_download_serves_later_runs_with_no_network(study, tmp_path):
    copy = study.copy(tmp_path)
    shutil.rmtree(copy.results)
    with serving() as empty:
        copy.run("results/datasets/blobs/dataset.json", "--config", f"uci_url={empty.url}")
        assert not empty.requests
        assert study.pending("--config", f"uci_url={empty.url}") == set()


def test_snakemakes_own_report_has_the_captions(study, tmp_path):
    study.run("--report", tmp_path / "report.html")
    assert "A Shepard diagram of a seeded sample" in (tmp_path / "report.html").read_text()


def test_analyze_exports_what_the_documented_lines_apply(tmp_path, monkeypatch):
    X = np.float32(rng(0).normal(size=(80, 8)) + 2)
    np.save(tmp_path / "vectors.npy", X)
    command = [BIN / "pcashrink", "analyze", "vectors.npy", "--metric", "cosine", "--export", "3"]
    output = subprocess.check_output(
        [*command, "--out", "out"], cwd=tmp_path, text=True, stderr=subprocess.STDOUT
    )
    assert "steps done" in output
    assert "Recall" in output
    assert output.endswith("Report: out/results/datasets/vectors/report.html\n")
    monkeypatch.chdir(tmp_path / "out/results/datasets/vectors/projections/raw")
    shutil.copy("k3.npz", "k128.npz")
    (lines,) = (block for block in code_blocks("docs/embeddings.md", "python") if "k128" in block)
    variables = {"np": np, "X": 7 * X.astype(float)}
    exec(lines, variables)
    assert_allclose(variables["Z"], pd.read_csv("k3.csv", index_col="row"), atol=1e-12)
    assert variables["p"]["format_version"] == 1


def test_the_documented_lines_apply_a_tables_projection(study, monkeypatch):
    study.run("results/datasets/blobs/projections/standardized/k2.npz")
    assert (study.results / "summary.csv").exists()
    monkeypatch.chdir(study.results / "datasets/blobs/projections/standardized")
    variables = {"np": np, "pd": pd, "new_rows": FRAME}
    exec(code_blocks("docs/outputs.md", "python")[0], variables)
    assert_allclose(variables["Z"], pd.read_csv("k2.csv")[["pc_1", "pc_2"]], atol=1e-12)


def test_analyze_lists_the_columns_for_a_wrong_target(tmp_path):
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    command = [BIN / "pcashrink", "analyze", "t.csv", "--target", "species"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode
    assert result.stderr.endswith("'x4', 'x5', 'kind'\n")


@pytest.mark.parametrize("width", [390, 1280])
def test_reports_in_a_browser(study, width):
    if not (chromium := shutil.which("chromium")):
        assert not os.environ.get("CI"), "the browser is missing"
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        problems, requests = [], []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: requests.append(request.url))
        reports = [*study.results.glob("datasets/*/report.html"), study.results / "report.html"]
        for report in reports:
            page.goto(report.as_uri())
            widths = page.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth)")
            assert len(widths) >= 4
            assert min(widths) > 0
            for link in page.eval_on_selector_all("a", "all => all.map(a => a.href)"):
                assert os.path.isfile(unquote(urlsplit(link).path)), link  # noqa: PTH113
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert (problems, len(requests)) == ([], 4)
        heading = page.get_by_role("button", name="r, error and accuracy").first
        for reverse in False, True:
            heading.click()
            cells = heading.locator("xpath=ancestor::table").locator("td:nth-child(8)")
            values = [
                float(text.replace("−", "-")) for text in cells.all_inner_texts() if text != "–"
            ]
            assert values == sorted(values, reverse=reverse)
