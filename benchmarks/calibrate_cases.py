"""What must hold by default on data as people have it, beside the promise itself.

Models are judged by scikit-learn, on fresh rows. It fails if a figure is on the wrong side.
"""

import argparse
import sys
import warnings
from pathlib import Path

import hard_cases
import numpy as np
import populations
from calibrate import sampled
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import publish

from pcashrink import analyze
from pcashrink.steps.choose import outcome

BOTH_SCALINGS = {"scalings": ["raw", "standardized"]}


def true_loss(model, result, fresh, fresh_y, scoring):
    """Of the model at the answer's k, against the same model on the columns."""
    data, scorer = result.outputs.dataset, get_scorer(scoring)
    at_k = result.outputs.answered.projection.first(result.k).transform
    with warnings.catch_warnings(action="ignore"):
        on_columns = scorer(model.fit(data.X, data.y), fresh, fresh_y)
        return on_columns - scorer(model.fit(at_k(data.X), data.y), at_k(fresh), fresh_y)


def booster(result):
    continuous = result.outputs.dataset.continuous
    kind = HistGradientBoostingRegressor if continuous else HistGradientBoostingClassifier
    return kind(max_iter=60, early_stopping=False)


def rare_class(population, seed):
    result, *fresh = sampled(population, population.sizes[0], seed, **BOTH_SCALINGS)
    logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1_000))
    lost = true_loss(logistic, result, *fresh, "roc_auc")
    return {"Rare classes: a logistic model loses over 0.05 of AUC": lost > 0.05}


def rotation(population, seed):
    keys = {"classifiers": ["boosted_trees"], **BOTH_SCALINGS}
    result, *fresh = sampled(population, min(1_000, population.most_rows // 4), seed, **keys)
    lost = true_loss(booster(result), result, *fresh, result.outputs.answered.analysis.scoring)
    if population.name == "XOR":
        return {"Trees on XOR: PCA is advised": result.use_pca}
    return {"Trees: certified, and lose over 2 points": result.certified and lost > 0.02}


def boosting(population, seed):
    result, *fresh = sampled(
        population, min(2_000, population.most_rows // 2), seed, **BOTH_SCALINGS
    )
    trees = result.answer["boosted_trees"]
    lost = true_loss(booster(result), result, *fresh, trees["scoring"])
    if lost > 0.03:
        return {"Booster: a loss over 3 points is not told": not trees["clear_loss"]}
    return (
        {"Booster: a loss under half a point is told": trees["clear_loss"]} if lost < 0.005 else {}
    )


def noise(population, seed):
    result, *_ = sampled(population, population.sizes[0], seed)
    scored = outcome(result.outputs.answered)
    chance = 0 if scored.evaluation.scoring == "r2" else 0.5
    return {
        f"{population.kind}: noise scores over 0.1 above chance": scored.score > chance + 0.1,
        f"{population.kind}: noise is informative": scored.answer.informative,
    }


def signal(population, rows, seed):
    result, *_ = sampled(hard_cases.without_signal(population), rows, seed)
    return {"No signal: it is informative": outcome(result.outputs.answered).answer.informative}


def meats(target, seed):
    others = sorted({"fat", "water", "protein"} - {target})
    k = analyze(*hard_cases.r_table("modeldata/meats", target, *others), seed=seed, n_jobs=1).k
    return {"Spectra of meats: k is over 40": k > 40}


def small_table(population, seed):
    result, *_ = sampled(population, population.sizes[0], seed)
    scored = outcome(result.outputs.answered)
    score, answer = scored.evaluation.score, scored.answer
    meeting = score.ks[score.values >= scored.level]
    if not answer.informative or 2 * meeting.min(initial=answer.k) > answer.k:
        return {}
    return {"Small tables: half of k met the goal, with no fallback": answer.fallback is None}


def clean(population, seed):
    """Independent rows, as drawn and sorted by a column."""
    rng = np.random.default_rng(seed)
    X, y, _ = population.draw(rng, min(population.most_rows, rng.choice([200, 600, 2_000])))
    order = np.argsort(X[:, rng.integers(X.shape[1])], kind="stable")
    drawn, ordered = (analyze(X[rows], y[rows]).outputs.dataset for rows in (slice(None), order))
    return {
        "Clean tables: taken as a series": drawn.time is not None,
        "Clean tables, sorted: taken as a series": ordered.time is not None,
        "Clean tables: near copies are found": bool(drawn.near_copies or drawn.synthetic_rows),
    }


def noise_populations():
    for seed, memory in enumerate((0.9, 0.99)):
        yield from (hard_cases.series(memory, 0.0, classes, seed) for classes in (True, False))
    for subjects in map(hard_cases.without_signal, hard_cases.subjects()):
        yield from (hard_cases.repeated(subjects, noise) for noise in (0.03, 0.1, 0.3))
        if subjects.name != "linear":
            yield hard_cases.oversampled(subjects)
    yield from hard_cases.real_series()
    for table in ("modeldata/cells", "class"), ("ISLR/College", "Private"):
        X, _ = hard_cases.r_table(*table)
        real = hard_cases.without_signal(
            populations.of_table(table[0], X, np.arange(len(X)) % 2, "")
        )
        yield from (hard_cases.repeated(real, noise) for noise in (0.03, 0.1))
        yield hard_cases.oversampled(real)


def tasks(downloads, seeds):
    rare, small = [*hard_cases.rare_classes()], [*hard_cases.small_tables()]
    generated = [each for each in populations.generated() if each.kind in ("Classes", "R²")]
    real = [*rare[3:], *small]
    independent = [*generated, *real, *populations.real(downloads), *hard_cases.heavy_tails()]
    for seed in seeds:
        yield from (delayed(rare_class)(each, seed) for each in rare)
        yield from (delayed(noise)(each, seed) for each in noise_populations())
        yield from (delayed(signal)(each, rows, seed) for each in generated for rows in (150, 900))
        yield from (delayed(signal)(each, each.sizes[0], seed) for each in real)
        yield from (delayed(small_table)(each, seed) for each in small)
        yield from (delayed(clean)(each, seed) for each in independent)
    for seed in range(3 * len(seeds)):
        yield from (delayed(meats)(target, seed) for target in ("fat", "water", "protein"))
    for seed in seeds[::3]:
        for each in hard_cases.exclusive_or(seed), *real:
            yield from (delayed(rotation)(each, seed), delayed(boosting)(each, seed))


def allowed(finding):
    """The most that is let pass."""
    if finding.startswith(("Spectra", "Trees on XOR")):
        return 0.0
    return 1 / 3 if finding.startswith("Booster") else 0.05 if "Clean" in finding else 0.1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=6, help="of each table")
    parser.add_argument(
        "--downloads", type=Path, default=Path("downloads"), help="of the UCI study"
    )
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    findings = {}
    for trial in Parallel(arguments.jobs)(tasks(arguments.downloads, range(arguments.samples))):
        for finding, happened in trial.items():
            findings.setdefault(finding, []).append(bool(happened))
    rows = [
        {
            "Finding": name,
            "Samples": len(each),
            "Times": sum(each),
            "Allowed": f"{allowed(name):.0%}",
        }
        for name, each in sorted(findings.items())
    ]
    publish("calibration_cases", rows)
    if failures := [name for name, each in findings.items() if np.mean(each) > allowed(name)]:
        sys.exit(f"Too often: {'; '.join(failures)}")


if __name__ == "__main__":
    main()
