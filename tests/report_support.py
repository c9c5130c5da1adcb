"""Reports read from a folder or made up at awkward sizes, and the geometry of a drawn figure."""

import html
import json
import re
from dataclasses import replace
from functools import cache
from itertools import combinations, cycle, product

import numpy as np
import pandas as pd
from matplotlib.text import Text

from pcashrink.folder.tables import read_table, rows_for
from pcashrink.report.results import DatasetReport, StudyReport
from pcashrink.study.losses import PREDICTORS

GOALS = {"accuracy": 0.01, "recall": 0.9, "shrinkage": 0.05}
SCALINGS = ["raw", "standardized"]
MODELS = ["knn", "lda", "naive_bayes"]
LEGIBLE = 6  # points


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def words_of(page):
    """The text of a page, with its images' descriptions."""
    page = re.sub(r"<(script|style)\b.*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r'<img alt="(.*?)".*?>|<.*?>', r"\1", page)).split())


def read_dataset(folder):
    @cache
    def rows(stem, scaling):
        if stem == "search" and not (folder / "search.csv").exists():
            return pd.DataFrame()
        return rows_for(read_table(folder / f"{stem}.csv"), scaling)

    dataset, answer = (read_json(folder / f"{name}.json") for name in ("dataset", "answer"))
    scalings = list(read_table(folder / "spectrum.csv")["scaling"].unique())
    return DatasetReport(folder.name, dataset, answer, GOALS, scalings, rows)


def read_study(folder):
    documents = {name: read_json(folder / f"{name}.json") for name in ("claims", "provenance")}
    tables = {path.stem: read_table(path) for path in folder.glob("*.csv")}
    tables["levels"] = tables.pop("losses_by_level")
    return StudyReport(documents, tables)


def changed(report, change):
    """With `change(stem, rows)` in place of each table's rows."""
    return replace(report, rows=lambda stem, scaling: change(stem, report.rows(stem, scaling)))


def awkward_names(count):
    """Names that differ only in their middle, in their end, or in a script that fonts may lack."""
    forms = cycle(
        [
            "mean_concentration_of_compound_{}_in_the_second_sample_of_the_day",
            "W" * 70 + "{}",
            "測定された温度の平均値その{}番目のセンサーによる",
            "Средняя концентрация вещества № {} в пробе воды из реки",
            "_$a_{}$ <b>\n$\\frac{{$",
        ]
    )
    return [form.format(number) for number, form in zip(range(count), forms, strict=False)]


def grid(random=(), **columns):
    """Every combination of the columns' values, and random shares in the other columns."""
    table = pd.DataFrame(product(*columns.values()), columns=list(columns))
    table[list(random)] = np.random.default_rng(0).random((len(table), len(random)))
    return table


def made_up_dataset(rank=3, classes=("a", "b"), features=("x", "y", "z"), name="toy", unit=1.0):
    """Tables of the right shape. `unit` is the size of a distance."""
    k = np.arange(1, rank + 1)
    lost = (1 - k / rank) ** 3
    along_k = pd.DataFrame({"k": k})
    plane = grid(["pc_1", "pc_2", "fisher_1", "fisher_2"], row=range(4), **{"class": classes})
    tables = {
        "spectrum": along_k.assign(
            eigenvalue=unit**2 / k,
            explained_variance=1 - lost,
            reconstruction_error=unit**2 * lost,
            label_variance=lost,
        ),
        "shrinkage": along_k.assign(mean_shrinkage=unit * lost, mean_shrinkage_se=0.0, pairs=99),
        "accuracy": grid(["accuracy"], classifier=MODELS, k=k).assign(accuracy_se=0.02),
        "choices": grid(["score"], rule=["accuracy"], k=[2], certified=[True], goal=[0.9]).assign(
            classifier="lda", score_low=0.1, score_high=0.9
        ),
        "plane": plane,
        "loadings": grid(["loading"], component=range(1, 7), feature=features),
        "top_loadings": grid(["loading"], component=range(1, 7), feature=features[:8], alias=[""]),
        "column_correlations": grid(
            ["correlation"], stage=["before", "after"], x=features, y=features
        ),
    }
    dataset = {"classes": dict.fromkeys(classes, 4), "target_is": "classes", "cells": False}
    dataset["feature_names"] = list(features)
    answer = {"aim": "accuracy", "scaling": "raw", "k": rank, "rank": rank, "fallback": {"k": 1}}
    answer |= {"max_k": None, "informative": True, "metric": "euclidean"}
    answer["use_pca"] = True
    return DatasetReport(
        name, dataset, answer, GOALS, SCALINGS, lambda stem, _: tables.get(stem, pd.DataFrame())
    )


def made_up_study(names):
    """The last dataset is a control."""
    each = {"dataset": names, "scaling": SCALINGS}
    coefficients = ["pearson", "spearman", "inverse_k_pearson", "random_pearson"]
    costs = ["reconstruction_error", "mean_shrinkage"]
    correlations = grid(
        coefficients, **each, classifier=MODELS, x=costs, y=["accuracy", "mean_shrinkage"]
    )
    r = correlations["pearson"]
    setting = {"target": ["classes"], "model": MODELS, "kept_variance": [0.8, 0.9, 0.95, 0.99]}
    tables = {
        "summary": grid(**each).assign(control=lambda table: table["dataset"] == names[-1]),
        "correlations": correlations.assign(
            pearson_low=r - 0.2, pearson_high=r, strength=np.where(r > 0.9, "strong", "unclear")
        ),
        "levels": grid(["score_loss", *PREDICTORS], **each, **setting, k=[1], rank=[2]),
        "predictors": grid(["spearman"], scaling=SCALINGS, **setting, predictor=PREDICTORS).assign(
            low=-0.2, high=1.0
        ),
    }
    claims = {"strong": 0.7, "claim_1": {"noise_baseline": {"pearson": 0.98}}}
    return StudyReport({"claims": claims}, tables)


def legend_of(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


def row_names(figure):
    return [text.get_text() for text in figure.axes[0].get_yticklabels()]


def drawn_texts(figure):
    """Each text that a drawing puts on the paper, with its box."""
    texts = figure.findobj(Text)
    for text in texts:
        text.stale = True
    figure.draw_without_rendering()
    drawn = (text for text in dict.fromkeys(texts) if text.get_text() and not text.stale)
    return [(text, text.get_window_extent()) for text in drawn]


def faults_in(figure):
    texts = drawn_texts(figure)
    assert len(texts) > 3
    faults = [
        f"{a.get_text()!r} touches {b.get_text()!r}"
        for (a, first), (b, second) in combinations(texts, 2)
        if first.overlaps(second)
    ]
    for text, box in texts:
        if not all(figure.bbox.contains(*corner) for corner in box.corners()):
            faults.append(f"{text.get_text()!r} leaves the figure")
        if text.get_size() < LEGIBLE:
            faults.append(f"{text.get_text()!r} is too small")
    return [f"{figure.get_suptitle()}: {fault}" for fault in faults]
