"""The goals that need no target: recall and shrinkage."""

import numpy as np

from pcashrink.arrays import Array
from pcashrink.certify.bounds import Z_95, wilson_interval
from pcashrink.certify.outcome import Outcome
from pcashrink.certify.recommend import Answer, Losses, recommend
from pcashrink.core.analysis import Analysis
from pcashrink.core.calibration import (
    FITTING_VARIANCE,
    HELD_OUT_SHARE,
    RECALL_GAIN,
    Z_AFTER_SELECTION,
    Z_FIXED_SEQUENCE,
)
from pcashrink.kernels.pairs.distances import distances_by_k
from pcashrink.measures.new_rows import HeldOutPairs, NewPairs, NewRecall
from pcashrink.measures.score import Score, few_units_allowance, mean_score, overfit_ratio

PAIR_SHARE = 0.95  # of pairs that must shrink by less than the goal


def recall_goal(analysis: Analysis, of_queries: Array | None = None) -> Outcome:
    """`of_queries` is recall by query and k. Separate queries are new rows already."""
    goal = analysis.settings.goals.recall
    if of_queries is None:
        tried = analysis.most_testable
        score = NewRecall(analysis).run().allowing_for_folds(analysis.rows, RECALL_GAIN)
    else:
        score, tried = mean_score(of_queries), min(analysis.baseline_k - 1, analysis.n_components)
    losses = _recall_losses(score, tried, analysis.baseline_k)
    answer = recommend(losses, 1 - goal).within(analysis.n_components)
    recall, margin = score.values[answer.k - 1], Z_95 * score.standard_error[answer.k - 1]
    if (
        answer.k == answer.baseline_k
    ):  # all components keep every neighbour among the rows that they span
        recall, margin = 1.0, 0.0
    low, high = np.clip([recall - margin, recall + margin], 0, 1)
    return Outcome("recall", answer, goal, recall, (low, high), losses=losses)


def _recall_losses(recall: Score, tried: int, baseline_k: int) -> Losses:
    ks, lost, error = recall.ks[:tried], 1 - recall.values[:tried], recall.error[:tried]
    return Losses.from_errors(baseline_k, baseline_k, ks, lost, error).at_most_one()


def shrinkage_goal(analysis: Analysis) -> Outcome:
    """The loss is the relative shrinkage that 95% of the pairs of new rows stay under."""
    goal = analysis.settings.goals.shrinkage
    baseline_k, tried = analysis.baseline_k, analysis.most_testable
    pairs = NewPairs(analysis).run()
    if len(pairs.distances) == 0:
        answer = Answer(baseline_k, baseline_k, baseline_k).within(analysis.n_components)
        return Outcome("shrinkage", answer, PAIR_SHARE, np.nan, (np.nan, np.nan))
    by_k = distances_by_k(pairs.scores[:, :tried], pairs.first, pairs.second)
    levels = [_levels(1 - kept / pairs.distances, pairs) for kept in by_k]
    measured, sequence_bound, selection_bound = np.reshape(levels, (tried, 3)).T
    losses = Losses(
        baseline_k=baseline_k,
        reference_k=baseline_k,
        ks=analysis.ks[:tried],
        measured=measured,
        sequence_bound=sequence_bound,
        selection_bound=selection_bound,
        keeps_classes=np.ones(tried, dtype=bool),
    )
    answer = recommend(losses, goal).within(analysis.n_components)
    *_, kept = distances_by_k(pairs.scores[:, : answer.k], pairs.first, pairs.second)
    shrinkage = 1 - kept / pairs.distances
    # Fitted on all rows, the projection shrinks less than a fold's, above all on wide data.
    gain = 1 + 2 * HELD_OUT_SHARE * overfit_ratio(analysis.ks, analysis.rows)[answer.k - 1]
    low, _ = _interval(shrinkage < goal, pairs)
    _, high = _interval(shrinkage < goal * gain, pairs)
    passing = float(np.mean(shrinkage < goal))
    return Outcome("shrinkage", answer, PAIR_SHARE, passing, (low, high), losses=losses)


def _interval(passing: Array, pairs: HeldOutPairs) -> tuple[float, float]:
    return wilson_interval(passing.mean(), _independent_pairs(passing, pairs) / FITTING_VARIANCE)


def _levels(shrinkage: Array, pairs: HeldOutPairs) -> Array:
    """The 95th percentile of relative shrinkage as measured, and its two upper bounds."""
    start = int(PAIR_SHARE * len(shrinkage))  # only what lies above it has to be in order
    highest = np.sort(np.partition(shrinkage, start)[start:]).clip(min=0.0)
    percentile = highest[0]
    size = _independent_pairs(shrinkage < percentile, pairs)
    error = np.sqrt(PAIR_SHARE * (1 - PAIR_SHARE) / size)
    shares = PAIR_SHARE + error * np.array([0, Z_FIXED_SEQUENCE, Z_AFTER_SELECTION])
    levels = highest[np.minimum(shares * len(shrinkage), len(shrinkage) - 1).astype(int) - start]
    # Few rows ask for a share above 1. The largest shrinkage that was seen is stretched by as much.
    stretch = np.maximum(1, (shares - PAIR_SHARE) / (1 - PAIR_SHARE))
    return np.asarray(np.minimum(1, levels * stretch))


def _independent_pairs(passing: Array, pairs: HeldOutPairs) -> float:
    """Pairs share rows. This many independent ones would give the share that passes as closely."""
    share, units = passing.mean(), len(pairs.pairs_by_unit)
    failing = np.flatnonzero(~passing)  # mostly the few
    ends = pairs.units[np.concatenate([pairs.first[failing], pairs.second[failing]])]
    surplus = (1 - share) * pairs.pairs_by_unit - np.bincount(ends, minlength=units)
    variance = np.sum(surplus**2) / len(passing) ** 2 * few_units_allowance(units) ** 2
    disjoint = max(1, min(units // 2, len(passing)))
    if variance < 1e-20:
        return float(disjoint)
    return float(np.clip(share * (1 - share) / variance, 1, len(passing)))
