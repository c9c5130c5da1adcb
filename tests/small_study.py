"""A study of classes, prices and vectors, for the tests of figures and pages."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from support import Project, blob_frame, blobs, rng

from pcashrink.report.pages import dataset_page

HOSTILE = ["</script><b>x</b>", "=1+1", "$a_b$", "日本"]
DATASETS = "classes", "prices", "vectors"


def run_small_study(folder):
    project = Project(folder)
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


def folder_of(project, name):
    return project.results / "datasets" / name


def page_of(project, name):
    return folder_of(project, name) / "report.html"


def answer_of(project, name):
    return json.loads((folder_of(project, name) / "answer.json").read_text(encoding="utf-8"))


def page_from(report, figures=Path("none"), in_study=False):
    return dataset_page(report, "euclidean", figures, Path("it's here/projection.npz"), in_study)
