"""One small study, run once and then read as a user would."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.datasets import load_diabetes
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import Project, blob_frame, code_blocks
from uci_server import serving

from pcashrink import load_projection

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
    "regression": "scaling model k scored_rows r2 r2_se rmse",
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
        {"name": "diabetes", "bundled": "diabetes", "goals": {"accuracy": 0.05}},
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
    expected = [np.mean(pdist(X) - pdist(PCA(k).fit_transform(X))) for k in range(1, 7)]
    assert_allclose(shrinkage["mean_shrinkage"], expected, atol=1e-12)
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


def test_a_continuous_target_gets_its_table_and_one_answer(study):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    model = make_pipeline(StandardScaler(), PCA(4), LinearRegression())
    errors = [
        cross_val_predict(model, X, y, cv=PredefinedSplit(folds["fold"])) - y
        for _, folds in study.table("diabetes", "folds").groupby("repeat")
    ]
    table = study.table("diabetes", "regression").set_index(["scaling", "model", "k"])
    assert_allclose(
        table["r2"]["standardized", "linear", 4], 1 - np.mean(np.square(errors)) / y.var()
    )
    assert study.table("diabetes", "accuracy").empty
    folder = study.results / "datasets/diabetes"
    answer = json.loads((folder / "answer.json").read_text())
    expected = {"aim": "accuracy", "scaling": "standardized", "k": 4, "rank": 10, "fallback": None}
    assert answer.items() >= (expected | {"certified": True, "scoring": "r2"}).items()
    assert answer["sentence"].startswith("Keep 4 of the 10 standardized components")
    scores = load_projection(folder / "projection.npz").transform(X)
    assert_allclose(abs(scores), abs(model[:2].fit_transform(X)), atol=1e-9)


def test_the_page_and_the_answer_give_one_interval(study):
    folder = study.results / "datasets/diabetes"
    costs = json.loads((folder / "answer.json").read_text())["costs"]
    chosen = study.table("diabetes", "choices").query("scaling == 'standardized'").iloc[0]
    assert_allclose(
        [costs["score_low"], costs["score_high"]], [chosen["score_low"], chosen["score_high"]]
    )
    page = (folder / "report.html").read_text()
    assert f"95% interval {costs['score_low']:.3f} to {costs['score_high']:.3f}" in page
    assert f"[{costs['score_low']:.3f}, {costs['score_high']:.3f}]" in page


def test_each_dataset_is_credited_to_its_own_source(study):
    diabetes, blobs = (
        (study.results / f"datasets/{name}/report.html").read_text()
        for name in ("diabetes", "blobs")
    )
    assert "The Annals of Statistics, doi:10.1214/009053604000000067" in diabetes
    assert "UCI Machine Learning" not in diabetes
    assert "UCI Machine Learning Repository" in blobs


def test_claims_leave_out_controls_and_provenance_names_the_data(study):
    claims = json.loads((study.results / "claims.json").read_text())
    assert claims["datasets"] == 3
    assert claims["claim_2"]["headline"] in study.output
    provenance = json.loads((study.results / "provenance.json").read_text())
    kept = json.loads((study.folder / "downloads/uci-7.json").read_text())
    assert provenance["data"]["blobs"]["sha256"] == kept["sha256"]
    assert provenance["versions"]["numpy"] == np.__version__


def test_the_terminal_shows_notes_and_no_job_records(study):
    assert "take the column's median" in study.output
    assert "jobid" not in study.output
    assert study.output.count("\n") < 80


def test_text_stays_text(study):
    page = (study.results / "datasets/NA/report.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x</b>" not in page
    tables = b"".join(study.tables("datasets/NA").values()).decode()
    assert "'=1+1" in tables
    assert not re.search(r'(^|,)"?=', tables, re.MULTILINE)
    assert (study.folder / "logs/datasets/NA/figures.log").read_text().splitlines()[1:] == ["done"]


def test_the_download_serves_later_runs_with_no_network(study, tmp_path):
    copy = study.copy(tmp_path)
    shutil.rmtree(copy.results)
    with serving() as empty:
        copy.run("results/datasets/blobs/dataset.json", "--config", f"uci_url={empty.url}")
        assert not empty.requests
        assert study.pending("--config", f"uci_url={empty.url}") == set()


def test_the_documented_lines_apply_a_tables_projection(study, monkeypatch):
    study.run("results/datasets/blobs/projections/standardized/k2.npz")
    assert (study.results / "summary.csv").exists()
    monkeypatch.chdir(study.results / "datasets/blobs/projections/standardized")
    variables = {"np": np, "pd": pd, "new_rows": FRAME}
    exec(code_blocks("docs/outputs.md", "python")[0], variables)
    assert_allclose(variables["Z"], pd.read_csv("k2.csv")[["pc_1", "pc_2"]], atol=1e-12)
