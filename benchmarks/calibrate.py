"""Whether the recommended k keeps its promise, and the intervals their 95%, on fresh rows.

Each trial draws a sample, asks for k as `choose_k` does, fits that k on the whole sample, and
measures it on thousands of rows that took no part. It fails if a promise is not kept.
"""

import argparse
import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import populations
from joblib import Parallel, delayed
from timing import OUTPUT, publish

from pcashrink.blas import one_blas_thread
from pcashrink.certify.bounds import Z_95
from pcashrink.certify.geometry_goals import recall_goal, shrinkage_goal
from pcashrink.certify.refitting import search_accuracy
from pcashrink.config.catalog import models_for
from pcashrink.config.settings import Settings
from pcashrink.core.analysis import Analysis, Folds
from pcashrink.core.dataset import Dataset
from pcashrink.core.folds import Split
from pcashrink.io.clean.copies import fold_groups
from pcashrink.kernels.knn.neighbors import query_recall
from pcashrink.kernels.knn.tiles import NeighborSearch
from pcashrink.kernels.pairs.distances import distances, distances_by_k
from pcashrink.measures.predictions import score_models

FRESH_ROWS, FRESH_QUERIES = 12_000, 5_000
MOST_MISSES, LEAST_COVERAGE, MOST_RATIO, RATIO_FROM_ROWS = 0.05, 0.93, 1.5, 1_500


def true_scores(analysis, models, fresh, fresh_y):
    """Each model's score at each k, fitted on the whole sample."""
    data, rows = analysis.data, analysis.rows
    both = Dataset(np.vstack([data.X, fresh]), np.concatenate([data.y, fresh_y]))
    split = Split(np.arange(rows, len(both.X)), 0, np.arange(rows))
    settings = analysis.settings.replace(exact=True)
    folds = Folds(both, settings, [split])
    whole = Analysis(both, settings, analysis.scaling, folds=folds, projection=analysis.projection)
    tallies = score_models(whole, models)
    return {name: tally.score(analysis.scoring).values for name, tally in tallies.items()}


def true_recall(analysis, fresh):
    queries = analysis.projection.project(fresh[:FRESH_QUERIES]).coordinates[:]
    search = NeighborSearch.of(analysis.projected, queries, dot=analysis.by_inner_product)
    return query_recall(search, analysis.settings.neighbors).mean(axis=0)


def true_shrinkage(analysis, fresh, rng):
    """The relative shrinkage of pairs of fresh rows: k x pairs."""
    first, second = rng.integers(len(fresh), size=(2, 20_000))
    full = distances(analysis.projection.scaler.apply(fresh), first, second)
    first, second, full = (each[full > 1e-9 * full.max()] for each in (first, second, full))
    scores = np.asfortranarray(analysis.projection.transform(fresh))
    return 1 - np.array(list(distances_by_k(scores, first, second))) / full


def verdict(outcome, losses, tolerance, truth):
    """`losses` are the true ones at each k, and `truth` is what the outcome's score estimates."""
    answer, enough = outcome.answer, np.flatnonzero(losses <= tolerance + 1e-12)
    fallback, (low, high) = answer.fallback, outcome.interval
    return {
        "goal": outcome.aim,
        "certified": answer.certified,
        "missed": answer.certified and losses[answer.k - 1] > tolerance + 1e-12,
        "ratio": answer.k / (enough[0] + 1) if len(enough) else np.nan,
        "fallback_missed": float(losses[fallback.k - 1] > fallback.loss) if fallback else np.nan,
        "fallback_share": fallback.k / answer.baseline_k if fallback else np.nan,
        "covered": float(low - 1e-9 <= truth[answer.k - 1] <= high + 1e-9),
    }


def dataset_of(X, y, groups):
    """As `choose_k` makes it: classes and groups as codes, and copies of a row in one group."""
    y = y if y.dtype.kind == "f" else np.unique(y, return_inverse=True)[1]
    groups = None if groups is None else np.unique(groups, return_inverse=True)[1]
    return Dataset(X, y, fold_groups(X, y, groups, "auto"))


def trial(population, rows, seed):
    rng = np.random.default_rng([zlib.crc32(population.name.encode()), seed, rows])
    X, y, groups = population.draw(rng, rows + FRESH_ROWS)
    continuous = y.dtype.kind == "f"
    known = np.ones(len(y), bool) if continuous else np.isin(y, y[:rows])
    fresh, fresh_y = X[rows:][known[rows:]], y[rows:][known[rows:]]
    fresh_y = fresh_y if continuous else np.searchsorted(np.unique(y[:rows]), fresh_y)
    data = dataset_of(X[:rows], y[:rows], None if groups is None else groups[:rows])
    settings = Settings(seed=seed, **population.arguments)
    with one_blas_thread():
        analysis = Analysis(data, settings, ("raw", "standardized")[seed % 2])
        models = models_for(analysis.settings.classifiers, continuous)
        tallies = score_models(analysis, models)
        accuracy = search_accuracy(analysis, models, tallies)
        of_recall, of_shrinkage = recall_goal(analysis), shrinkage_goal(analysis)
        scores, recall = true_scores(analysis, models, fresh, fresh_y), true_recall(analysis, fresh)
        shrinkage = true_shrinkage(analysis, fresh, rng)
    goals = settings.goals
    curve = scores[accuracy.evaluation.model.name]
    reference = max(curve[-1], curve[accuracy.answer.reference_k - 1])
    percentile, within = np.quantile(shrinkage, 0.95, axis=1), shrinkage < goals.shrinkage
    measured = {name: tally.score(analysis.scoring) for name, tally in tallies.items()}
    covers = [
        abs(s.values - scores[name]) <= Z_95 * s.standard_error for name, s in measured.items()
    ]
    results = [
        verdict(accuracy, reference - curve, goals.accuracy, curve) | {"curves": np.mean(covers)},
        verdict(of_recall, 1 - recall, 1 - goals.recall, recall),
        verdict(of_shrinkage, percentile, goals.shrinkage, within.mean(axis=1)),
    ]
    about = {"table": population.name, "kind": population.kind, "unseen": population.unseen}
    return [about | {"rows": rows, "seed": seed} | result for result in results]


def summary(trials):
    """One row for each goal and each slice of the trials."""
    slices = {f"{rows:,} rows": trials["rows"] == rows for rows in (100, 300, 1_500, 3_000)}
    slices |= {
        kind: trials["kind"] == kind for kind in trials["kind"].unique() if kind != "Classes"
    }
    slices |= {"Not tuned on": trials["unseen"], "All": trials["rows"] > 0}
    for goal in "accuracy", "recall", "shrinkage":
        for name, chosen in slices.items():
            if len(part := trials[chosen & (trials["goal"] == goal)]):
                yield {
                    "Goal": goal,
                    "Samples": f"{name} ({len(part)})",
                    "Certified": part["certified"].mean(),
                    "Missed": part["missed"].mean(),
                    "k / least": part["ratio"][part["rows"] >= RATIO_FROM_ROWS].median(),
                    "Fallback missed": part["fallback_missed"].mean(),
                    "Covered at k": part["covered"].mean(),
                    "Covered along k": part["curves"].mean(),
                }


def broken(row):
    misses = max(row["Missed"], np.nan_to_num(row["Fallback missed"]))
    coverage = np.nanmin([row["Covered at k"], row["Covered along k"]])
    return misses > MOST_MISSES or coverage < LEAST_COVERAGE or row["k / least"] > MOST_RATIO


def shown(row):
    def cell(name, value):
        if isinstance(value, str):
            return value
        return "" if np.isnan(value) else f"{value:.2f}" if "/" in name else f"{value:.1%}"

    return {name: cell(name, value) for name, value in row.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=6, help="of each table and size")
    parser.add_argument(
        "--downloads", type=Path, default=Path("downloads"), help="of the UCI study"
    )
    parser.add_argument("--tables", nargs="*", help="only those of these names")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    tables = [*populations.generated(), *populations.real(arguments.downloads)]
    tasks = [
        delayed(trial)(table, rows, seed)
        for table in tables
        if table.name in (arguments.tables or [table.name])
        for rows in table.sizes
        if 4 * rows <= table.most_rows  # or the truth would be as noisy as the estimate
        # Small samples are quick, and vary the most.
        for seed in range(arguments.samples * (2 if rows < 1_000 else 1))
    ]
    results = Parallel(arguments.jobs, prefer="threads")(tasks)
    trials = pd.DataFrame([row for result in results for row in result])
    rows = list(summary(trials))
    publish("calibration", [shown(row) for row in rows])
    trials.to_csv(OUTPUT / "calibration.csv", index=False)
    if failures := [f"{row['Goal']}, {row['Samples']}" for row in rows if broken(row)]:
        sys.exit(f"Short of the promise: {'; '.join(failures)}")


if __name__ == "__main__":
    main()
