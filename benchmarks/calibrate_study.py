"""Whether the study's 95% intervals cover the truth. It fails if any covers under 93%.

Along k, the truth is the correlation with the accuracy that models fitted on a whole sample get on
fresh rows. Across datasets, it is the value in the population that the datasets are drawn from.
"""

import argparse
import sys
import zlib
from pathlib import Path

import calibrate
import numpy as np
import pandas as pd
import populations
from scipy import stats
from timing import publish

from pcashrink.blas import one_blas_thread
from pcashrink.config.catalog import models_for
from pcashrink.config.settings import Settings
from pcashrink.core.analysis import Analysis
from pcashrink.core.dataset import Dataset
from pcashrink.measures.predictions import score_models
from pcashrink.measures.shrinkage import Shrinkage
from pcashrink.measures.spectrum import spectrum_table
from pcashrink.study.across import median_of, spearman_interval
from pcashrink.study.correlations import correlation_table
from pcashrink.study.losses import PREDICTORS
from pcashrink.study.predictors import SETTING, compare_predictors, predictor_table

SIZES, FRESH_ROWS = (100, 300, 1_000), 4_000
STUDY_SIZES, STUDIES_PER_SAMPLE = (6, 16, 37), 20
NO_BASELINE = pd.DataFrame(columns=["k", "accuracy", "mean_shrinkage"])


def within(truth, low, high):
    return (low - 1e-9 <= truth) & (truth <= high + 1e-9)


def is_plain(population):
    """Whether it has classes, more rows than columns, and the default settings."""
    _, y, _ = population.draw(np.random.default_rng(0), 10)
    return population.kind in ("Classes", "Groups") and y.dtype.kind != "f"


def along_k(population, rows, seed):
    """One sample's intervals, for each classifier, measure and coefficient."""
    rng = np.random.default_rng([zlib.crc32(population.name.encode()), rows, seed])
    X, y, groups = population.draw(rng, rows + FRESH_ROWS)
    classes = np.unique(y[:rows])
    fresh = rows + np.flatnonzero(np.isin(y[rows:], classes))
    own_groups = None if groups is None else np.unique(groups[:rows], return_inverse=True)[1]
    dataset = Dataset(X[:rows], np.searchsorted(classes, y[:rows]), own_groups)
    analysis = Analysis(dataset, Settings(seed=seed), ("raw", "standardized")[seed % 2])
    models = models_for(analysis.settings.classifiers, continuous=False)
    scores = {name: each.score("accuracy") for name, each in score_models(analysis, models).items()}
    curves = spectrum_table(analysis).merge(Shrinkage(analysis).run())
    fresh_y = np.searchsorted(classes, y[fresh])
    true = calibrate.true_scores(analysis, models, X[fresh], fresh_y, "accuracy")
    table = correlation_table(curves, NO_BASELINE, scores, seed).dropna(subset="pearson_low")
    for row in table[table["y"] == "accuracy"].itertuples():
        x, accuracy = curves[row.x][:-1], true[row.classifier].to_numpy()[:-1]
        if np.ptp(accuracy) > 0:
            r, rho = stats.pearsonr(x, accuracy).statistic, stats.spearmanr(x, accuracy).statistic
            yield "Pearson along k", within(r, row.pearson_low, row.pearson_high)
            yield "Spearman along k", within(rho, row.spearman_low, row.spearman_high)


def invented_levels(datasets=5_000):
    """Losses that are skewed, often tied and noisy, with predictors from useless to very good."""
    rng = np.random.default_rng(0)
    harm, own = rng.normal(size=datasets), rng.normal(size=(len(PREDICTORS), datasets))
    parts = []
    for model, noise in ("knn", 0.03), ("lda", 0.003):
        for level in 0.8, 0.9, 0.95:
            here = harm + 0.4 * rng.normal(size=datasets)
            loss = (1 - level) * 0.3 * np.exp(here) + noise * rng.standard_t(4, datasets)
            measures = np.outer([0, 0.3, 1, 3], here) + own + 0.5 * rng.normal(size=own.shape)
            setting = dict(zip(SETTING, ("classes", "raw", model, level), strict=True))
            columns = {"dataset": range(datasets), "k": 1, "rank": 2, "score_loss": loss.round(2)}
            parts.append(
                pd.DataFrame(setting | columns | dict(zip(PREDICTORS, measures, strict=True)))
            )
    return pd.concat(parts, ignore_index=True)


def across_datasets(levels, size, studies):
    """Studies drawn from a population. A family of intervals covers only if all of them do."""
    keys = [*SETTING, "predictor"]
    true = predictor_table(levels).set_index(keys)["spearman"]
    true_mean, names = true.groupby("predictor").mean(), levels["dataset"].unique()
    first = levels.merge(levels[SETTING].head(1))
    by_name, rng = levels.set_index("dataset"), np.random.default_rng(size)
    for _ in range(studies):
        drawn = pd.DataFrame({"dataset": range(size)}, index=rng.choice(names, size))
        sample = drawn.join(by_name).reset_index(drop=True)
        loss = median_of(sample.merge(first[SETTING].head(1))["score_loss"])
        yield "Median", within(first["score_loss"].median(), loss.low, loss.high)
        table = predictor_table(sample)
        (comparison,) = compare_predictors(sample, table)
        if comparison.settings == 0:
            continue
        cells = table.join(true.rename("truth"), on=keys).dropna()
        alone = spearman_interval(cells["spearman"], cells["datasets"])
        yield "One predictor", within(cells["truth"], *alone).mean()
        yield "Every predictor", within(cells["truth"], cells["low"], cells["high"]).all()
        means = [within(true_mean[n], p.low, p.high) for n, p in comparison.predictors.items()]
        gaps = [
            within(true_mean[d.first] - true_mean[d.second], d.low, d.high)
            for d in comparison.differences
        ]
        yield "Every mean and difference", all(means + gaps)


def coverage_rows(samples=4, downloads=Path("downloads"), results=Path("results")):
    """One row for each interval and size. The UCI study's folders add real tables and losses."""
    tables = [
        *filter(is_plain, populations.generated()),
        *filter(is_plain, populations.real(downloads)),
    ]
    sources = [invented_levels()]
    if (path := results / "losses_by_level.csv").exists():
        real = pd.read_csv(path).query("target == 'classes' and kept_variance == 0.95")
        sources += [real] if real["dataset"].nunique() >= max(STUDY_SIZES) else []
    trials = []
    with one_blas_thread():
        for rows in SIZES:
            for table in tables:
                found = [each for seed in range(samples) for each in along_k(table, rows, seed)]
                trials += [(name, f"{rows:,} rows", covers) for name, covers in found]
        for size in STUDY_SIZES:
            for levels in sources:
                found = across_datasets(levels, size, samples * STUDIES_PER_SAMPLE)
                trials += [(name, f"{size} datasets", covers) for name, covers in found]
    table = pd.DataFrame(trials, columns=["Interval", "Size", "covers"]).astype({"covers": float})
    by_size = table.groupby(["Interval", "Size"], sort=False)["covers"]
    rows = by_size.agg(Trials="size", Covered="mean").reset_index()
    return rows.sort_values("Interval", kind="stable").to_dict("records")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=4, help="of each table and size")
    parser.add_argument(
        "--downloads", type=Path, default=Path("downloads"), help="of the UCI study"
    )
    parser.add_argument("--results", type=Path, default=Path("results"), help="of the UCI study")
    rows = coverage_rows(**vars(parser.parse_args()))
    publish("calibration_study", [row | {"Covered": f"{row['Covered']:.1%}"} for row in rows])
    if short := [row for row in rows if row["Covered"] < calibrate.LEAST_COVERAGE]:
        sys.exit("Too narrow: " + "; ".join(f"{row['Interval']}, {row['Size']}" for row in short))


if __name__ == "__main__":
    main()
