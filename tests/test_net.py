"""The results against those that were kept, and the library against the workflow."""

import json
from pathlib import Path

import net
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import Project

import pcashrink

KEPT = Path(net.__file__).parent
NAMES = sorted(path.name for path in KEPT.iterdir() if (path / "spectrum.csv").exists())


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("net"))
    entries = net.datasets(project.folder)
    twins = [entry | {"name": f"{entry['name']}_shards", "shards": 3} for entry in entries[:2]]
    workflow_folds = entries[0] | {"name": "defaults", "cv": {"folds": 5, "repeats": 3}}
    project.configure(*entries, *twins, workflow_folds, cv={"folds": 3, "repeats": 2})
    tables = [f"{name}/correlations.csv" for name in NAMES]
    tables += [f"{e['name']}/choices.csv" for e in (*entries, *twins, workflow_folds)]
    project.run(*(f"results/datasets/{table}" for table in tables))
    return project


@pytest.mark.parametrize("kept", sorted(KEPT.glob("*/*.csv")), ids=lambda p: "/".join(p.parts[-2:]))
def test_tables_hold_still(study, kept):
    name = kept.parent.name
    tolerance = 1e-6 if name == "skewed" else 1e-9  # its columns differ in size by 10^8
    table = study.table(name, kept.stem)
    assert_frame_equal(table, pd.read_csv(kept), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", ["plain", "visits"])
def test_shards_change_no_byte(study, name):
    whole, sharded = (study.tables(f"datasets/{each}") for each in (name, f"{name}_shards"))
    assert len(sharded) > 12
    assert sharded == {table: whole[table] for table in sharded}
    assert len(list(study.results.glob(f"datasets/{name}_shards/work/*_of_3.npz"))) == 9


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
        header, *lines = study.tables("datasets/defaults")[f"{name}.csv"].decode().splitlines()
        written = [line for line in lines if line.startswith(scaling)]
        table = table.reindex(columns=header.split(","))
        assert table.to_csv(index=False).splitlines()[1:] == written


def test_the_estimator_gives_the_workflows_answer(study):
    folder, frame = study.results / "datasets/defaults", pd.read_csv(study.folder / "plain.csv")
    answer = json.loads((folder / "answer.json").read_text())
    X = frame.drop(columns="kind")
    fitted = pcashrink.BudgetPCA(max_accuracy_loss=0.01, scaling="auto").fit(X, frame["kind"])
    assert (fitted.n_components_, fitted.certified_) == (answer["k"], answer["certified"])
    assert (fitted.sentence_, fitted.fallback_) == (answer["sentence"], answer["fallback"])
    assert np.array_equal(np.load(folder / "projection.npz")["components"], fitted.components_)
