"""Whether the recommended k keeps its promise, and the intervals their 95%, on fresh rows.

Each trial draws a sample, asks for k as `choose_k` does, fits that k on the whole sample, and
measures it on thousands of rows that took no part. It fails if a promise is not kept.
"""

import argparse
import sys
import zlib
from pathlib import Path

import hard_cases
import numpy as np
import pandas as pd
import populations
from joblib import Parallel, delayed
from timing import OUTPUT, publish

from pcashrink import analyze
from pcashrink.arguments.clean_arrays import as_dataset
from pcashrink.certify.bounds import Z_95
from pcashrink.core.analysis import Analysis, Folds
from pcashrink.core.dataset import Dataset
from pcashrink.core.folds import Split
from pcashrink.kernels.knn.neighbors import query_recall
from pcashrink.kernels.knn.tiles import NeighborSearch
from pcashrink.kernels.pairs.distances import distances, distances_by_k
from pcashrink.measures.predictions import baselines, score_models
from pcashrink.measures.tally import Tally
from pcashrink.steps.choose import outcome

FRESH_ROWS, FRESH_QUERIES = 12_000, 5_000
MOST_MISSES, LEAST_COVERAGE, MOST_RATIO, RATIO_FROM_ROWS = 0.05, 0.93, 1.5, 1_500


def true_scores(analysis, models, fresh, fresh_y, scoring=None):
    """Each model's score by k, fitted on the whole sample."""
    data, rows, scoring = analysis.data, analysis.rows, scoring or analysis.scoring
    both = Dataset(np.vstack([data.X, fresh]), np.concatenate([data.y, fresh_y]))
    split = Split(np.arange(rows, len(both.X)), 0, np.arange(rows))
    settings = analysis.settings.replace(exact=True, scoring=scoring)
    folds = Folds(both, settings, [split])
    whole = Analysis(both, settings, analysis.scaling, folds=folds, projection=analysis.projection)
    scores = {name: tally.score(scoring) for name, tally in score_models(whole, models).items()}
    return {name: pd.Series(score.values, score.ks) for name, score in scores.items()}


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


def sampled(population, rows, seed, **keys):
    """A sample as `choose_k` takes it, and fresh rows of its classes."""
    rng = np.random.default_rng([zlib.crc32(population.name.encode()), seed, rows])
    X, y, groups, fresh, fresh_y = population.split(rng, rows, FRESH_ROWS)
    if not (continuous := y.dtype.kind == "f"):
        known = np.isin(fresh_y, y)
        fresh, fresh_y = fresh[known], np.searchsorted(np.unique(y), fresh_y[known])
    keys = {"scalings": [("raw", "standardized")[seed % 2]], **population.arguments, **keys}
    metric = keys.get("metric", "euclidean")
    data = as_dataset(X, y, metric=metric, continuous=continuous, groups=groups)
    return analyze(data, seed=seed, n_jobs=1, **keys), fresh, fresh_y


def accuracy_verdict(scaled, fresh, fresh_y):
    analysis, accuracy = scaled.analysis, outcome(scaled, "accuracy")
    model, models = accuracy.evaluation.model, scaled.outputs.models
    scores = true_scores(analysis, [*models, *baselines(analysis, models)], fresh, fresh_y)
    curve = scores[model.name].to_numpy()
    on_columns = scores.get(model.without_pca.name, scores[model.name]).iloc[-1]
    reference = max(on_columns, curve[-1], curve[accuracy.answer.reference_k - 1])
    measured = (Tally(**scaled["tallies"][m.name]).score(analysis.scoring) for m in models)
    covers = [
        abs(score.values - scores[m.name]) <= Z_95 * score.standard_error
        for m, score in zip(models, measured, strict=True)
    ]
    result = verdict(accuracy, reference - curve, analysis.settings.goals.accuracy, curve)
    return result | {"curves": np.mean(covers)}


def trial(population, rows, seed):
    result, fresh, fresh_y = sampled(population, rows, seed)
    scaled = result.outputs.answered
    analysis, goals = scaled.analysis, scaled.settings.goals
    results = [accuracy_verdict(scaled, fresh, fresh_y)]
    if population.kind not in hard_cases.KINDS:
        recall = true_recall(analysis, fresh)
        shrinkage = true_shrinkage(analysis, fresh, np.random.default_rng(seed))
        percentile, within = np.quantile(shrinkage, 0.95, axis=1), shrinkage < goals.shrinkage
        results += [
            verdict(outcome(scaled, "recall"), 1 - recall, 1 - goals.recall, recall),
            verdict(outcome(scaled, "shrinkage"), percentile, goals.shrinkage, within.mean(axis=1)),
        ]
    about = {"table": population.name, "kind": population.kind, "unseen": population.unseen}
    return [about | {"rows": rows, "seed": seed} | result for result in results]


def summary(trials):
    """One row for each goal and each slice of the trials."""
    usual = ~trials["kind"].isin(hard_cases.KINDS)
    sizes = 100, 300, 1_500, 3_000
    slices = {f"{rows:,} rows": usual & (trials["rows"] == rows) for rows in sizes}
    slices |= {
        kind: trials["kind"] == kind for kind in trials["kind"].unique() if kind != "Classes"
    }
    slices |= {"Not tuned on": trials["unseen"], "All": trials["rows"] > 0}
    slices["Independent rows"] = ~trials["kind"].isin(["Groups", "Series", "Near copies", "SMOTE"])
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
    parser.add_argument("--tables", nargs="*", help="only those of these names or kinds")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    tables = [*populations.generated(), *populations.real(arguments.downloads)]
    tables += hard_cases.calibrated()
    tasks = [
        delayed(trial)(table, rows, seed)
        for table in tables
        if {table.name, table.kind} & {*(arguments.tables or [table.name])}
        for rows in table.sizes
        if 4 * rows <= table.most_rows  # or the truth would be as noisy as the estimate
        # Small samples are quick, and vary the most.
        for seed in range(arguments.samples * (2 if rows < 1_000 else 1))
    ]
    results = Parallel(arguments.jobs)(tasks)
    trials = pd.DataFrame([row for result in results for row in result])
    rows = list(summary(trials))
    publish("calibration", [shown(row) for row in rows])
    trials.to_csv(OUTPUT / "calibration.csv", index=False)
    if failures := [f"{row['Goal']}, {row['Samples']}" for row in rows if broken(row)]:
        sys.exit(f"Short of the promise: {'; '.join(failures)}")


if __name__ == "__main__":
    main()
