"""How often the cheapest index misses its goal, once it has been chosen among all of an engine's.

A pool of queries stands for all that will come, so its recall is the truth. Samples are drawn
from it, and each is searched as a run would. The real vectors in PCASHRINK_TEST_DATA are taken too.
"""

import os
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from timing import publish

import pcashrink
from pcashrink.blas import one_blas_thread
from pcashrink.config.engines import PRECISIONS
from pcashrink.measures.search import Search, certified_recall

SAMPLES, SIZES, GOALS = 100, (50, 300), (0.8, 0.9, 0.95)


def generated(metric, rows=3_000, queries=1_500, width=96):
    """Topics, a falling spectrum and a shared direction."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(60, width))[rng.integers(60, size=rows + queries)]
    latent += rng.normal(size=latent.shape) + 4 * np.eye(width)[0]
    mixing = np.linalg.qr(rng.normal(size=(width, width))).Q / np.arange(4, width + 4)[:, None]
    return f"generated, {metric}", metric, *np.split(latent @ mixing, [rows])


def collections():
    yield from map(generated, ("cosine", "euclidean"))
    for model in ("minilm", "e5") if (folder := os.environ.get("PCASHRINK_TEST_DATA")) else ():
        files = (
            Path(folder, f"embeddings/{model}_{part}.npy") for part in ("documents", "queries")
        )
        yield model, "cosine", *map(np.load, files)


@one_blas_thread()
def misses(result):
    """By size of the sample, for the certified bound and for the bare recall."""
    search = Search(result.outputs.answered.analysis, result.k)
    (trial,), pool = search.trials, {}

    def recall_of(indexes):
        if new := [index for index in indexes if index not in pool]:
            recall = np.concatenate([each["recall"] for each in trial.grade(new, trial.pilot)])
            pool.update(zip(new, recall.swapaxes(0, 1), strict=True))
        return np.stack([pool[index] for index in indexes], axis=1)

    rules = {"bound": certified_recall, "recall alone": lambda recall: recall.mean(axis=0)}
    for seed, size, rule in product(range(SAMPLES), SIZES, rules):
        sample = np.random.default_rng([seed, size]).integers(len(trial.asked), size=size)

        def measure(indexes, sample=sample, rule=rule):
            return dict(zip(indexes, rules[rule](recall_of(indexes)[sample]), strict=True))

        of_the_grid = measure(search.grid)
        for goal in GOALS:
            narrowing = replace(search.narrowing, goal=goal)
            bounds = narrowing.run(of_the_grid, measure)
            for depth in 0, 1:
                if index := narrowing.cheapest(bounds, depth):
                    missed = pool[index][:, depth].mean() < goal
                    yield {"rule": rule, "queries": size, "goal": goal, "missed": missed}


if __name__ == "__main__":
    trials = pd.DataFrame(
        {"data": name, "engine": engine} | each
        for (name, metric, documents, queries), engine in product(collections(), PRECISIONS)
        for each in misses(
            pcashrink.analyze(
                documents, queries=queries, metric=metric, engine=engine, scalings="raw"
            )
        )
    )
    rates = trials.pivot_table("missed", ["data", "engine", "queries", "goal"], "rule") * 100
    summary = rates.groupby(["data", "engine"]).agg(["mean", "max"])
    summary.columns = [f"Missed by the {rule}, {kind} (%)" for rule, kind in summary.columns]
    publish("index", summary.round(2).reset_index().to_dict("records"))
    print(trials.groupby("rule")["missed"].agg(["sum", "size"]))
    sys.exit(int(rates["bound"].max() > 5))
