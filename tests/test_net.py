"""The results against those that were kept, and each interface against the workflow."""

import json
import shlex
from contextlib import chdir
from pathlib import Path

import net
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pandas.testing import assert_frame_equal
from support import Project

import pcashrink
from pcashrink.cli import main

KEPT = Path(net.__file__).parent
NAMES = sorted(path.parent.name for path in KEPT.glob("*/answer.json"))
CV = {"folds": 3, "repeats": 2}
AMOUNTS = "amounts.csv --target amount --classifiers svm --classifiers lda --goal accuracy=0.05"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("net"))
    project.entries = {entry["name"]: entry for entry in net.datasets(project.folder)}
    twins = [
        project.entries[name] | {"name": f"{name}_shards", "shards": 3}
        for name in ("visits", "vectors")
    ]
    default_folds = [
        project.entries[name] | {"name": f"{name}_default", "cv": {"folds": 5, "repeats": 3}}
        for name in ("plain", "amounts")
    ]
    entries = [*project.entries.values(), *twins, *default_folds]
    project.configure(*entries, cv=CV)
    tables = [f"{e['name']}/{t}.csv" for e in entries for t in ("columns", "correlations")]
    project.run(*(f"results/datasets/{table}" for table in tables))
    return project


@pytest.mark.parametrize("kept", sorted(KEPT.glob("*/*.csv")), ids=lambda p: "/".join(p.parts[-2:]))
def test_tables_hold_still(study, kept):
    name = kept.parent.name
    # The columns of the first differ in size by 10^8, and the second's classes part perfectly.
    tolerance = 1e-6 if name in ("skewed", "wide") else 1e-9
    tables = study.table(name, kept.stem), pd.read_csv(kept)
    if kept.stem == "search":  # normalised again, single numbers all tie
        for table in tables:
            table.loc[table["k"] == 1, "renormalized"] = np.nan
    assert_frame_equal(*tables, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", NAMES)
def test_answers_hold_still(study, name):
    files = (folder / name / "answer.json" for folder in (study.results / "datasets", KEPT))
    new, old = (pd.json_normalize(json.loads(file.read_text())) for file in files)
    assert_frame_equal(new, old, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(("name", "sharded_steps"), [("visits", 3), ("vectors", 4)])
def test_shards_change_no_byte(study, name, sharded_steps):
    whole, sharded = (study.tables(f"datasets/{each}") for each in (name, f"{name}_shards"))
    assert len(sharded) > 15
    assert sharded == whole
    shards = study.results.glob(f"datasets/{name}_shards/work/*_of_3.npz")
    assert len(list(shards)) == 3 * sharded_steps


@pytest.mark.parametrize("name", NAMES)
def test_analyze_gives_the_workflows_tables_byte_for_byte(study, name):
    with chdir(study.folder):
        result = pcashrink.analyze(**study.entries[name], cv=CV)
    written = {f"{n}.csv": table.to_csv(index=False).encode() for n, table in result.tables.items()}
    assert written == study.tables(f"datasets/{name}")
    folder = study.results / "datasets" / name
    assert result.answer == json.loads((folder / "answer.json").read_text())


def test_the_command_writes_the_workflows_files_and_the_workflow_accepts_them(study):
    with chdir(study.folder):
        CliRunner().invoke(
            main, shlex.split(f"analyze {AMOUNTS} --out out"), catch_exceptions=False
        )
    out = Project(study.folder / "out")
    assert out.tables("datasets/amounts") == study.tables("datasets/amounts_default")
    for name in "answer.json", "projection.npz", "work/X.npy", "work/pca.npz":
        ours = out.files()[f"datasets/amounts/{name}"]
        assert ours == study.files()[f"datasets/amounts_default/{name}"]
    target = "results/datasets/amounts/report.html"
    assert out.pending(target, "--configfile", "analyze.yaml") == set()


@pytest.mark.parametrize("scaling", ["raw", "standardized"])
def test_the_library_gives_the_workflows_tables(study, scaling):
    frame = pd.read_csv(study.folder / "plain.csv")
    X, y = frame.drop(columns="kind"), frame["kind"]
    geometry = pcashrink.shrinkage_curve(X, y, scaling=scaling, n_jobs=2)
    library = {
        "spectrum": geometry,
        "shrinkage": geometry,
        "neighbors": pcashrink.neighbor_curve(X, scaling=scaling),
        "choices": pcashrink.choose_k(X, y, scaling=scaling),
    }
    for name, table in library.items():
        header, *lines = study.tables("datasets/plain_default")[f"{name}.csv"].decode().splitlines()
        written = [line for line in lines if line.startswith(scaling)]
        table = table.reindex(columns=header.split(","))
        assert table.to_csv(index=False).splitlines()[1:] == written


def test_the_estimator_gives_the_workflows_answer(study):
    folder, frame = (
        study.results / "datasets/plain_default",
        pd.read_csv(study.folder / "plain.csv"),
    )
    answer = json.loads((folder / "answer.json").read_text())
    X = frame.drop(columns="kind")
    fitted = pcashrink.BudgetPCA(max_accuracy_loss=0.01).fit(X, frame["kind"])
    assert (fitted.n_components_, fitted.certified_) == (answer["k"], answer["certified"])
    assert (fitted.sentence_, fitted.fallback_) == (answer["sentence"], answer["fallback"])
    assert np.array_equal(np.load(folder / "projection.npz")["components"], fitted.components_)
