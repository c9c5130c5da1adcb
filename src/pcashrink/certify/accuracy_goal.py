"""The goal that needs a target: which model it follows, and what each k loses of its score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from pcashrink.arrays import Array
from pcashrink.certify.evaluation import Evaluation
from pcashrink.certify.outcome import Outcome
from pcashrink.certify.recommend import Answer, Losses, recommend
from pcashrink.config.catalog import Model
from pcashrink.core.analysis import Analysis
from pcashrink.core.calibration import (
    CLASS_LOSS,
    HELD_OUT_SHARE,
    TAIL_OF_A_LOSS,
    Z_AT_THE_ANSWER,
    Z_FIXED_SEQUENCE,
    Z_FOR_CLASSES,
    Z_FOR_SPARSE,
)
from pcashrink.errors import InputError
from pcashrink.measures.predictions import tally_at
from pcashrink.measures.score import Score, overfit_ratio
from pcashrink.measures.scorer import Scorer
from pcashrink.measures.tally import Tally


def accuracy_goal(
    analysis: Analysis, models: Sequence[Model], tallies: Mapping[str, Tally], informative: bool
) -> Outcome:
    """Follow the model that does best, without PCA or at a k that is clearly better."""
    scoring, tolerance = analysis.scoring, analysis.settings.goals.accuracy
    evaluations = [_evaluation(analysis, model, tallies) for model in models]
    best = max(evaluations, key=lambda evaluation: evaluation.merit)
    if informative:
        answer = recommend(_losses_below_the_reference(analysis, best, evaluations), tolerance)
        answer = replace(answer, use_pca=answer.certified or best.rotation_loss <= tolerance)
    else:
        all_of_them = analysis.baseline_k
        answer = Answer(all_of_them, all_of_them, all_of_them, informative=False)
    answer = answer.within(analysis.n_components)
    at_k = np.searchsorted(best.score.ks, answer.k)
    score, margin = best.score.values[at_k], Z_AT_THE_ANSWER * best.score.standard_error[at_k]
    low, high = np.clip([score - margin, score + margin], -np.inf if scoring == "r2" else 0, 1)
    reference = best.score.values[np.searchsorted(best.score.ks, answer.reference_k)]
    level = max(reference, best.columns_score) - tolerance
    return Outcome("accuracy", answer, level, score, (low, high), best)


def is_informative(
    analysis: Analysis, models: Sequence[Model], tallies: Mapping[str, Tally]
) -> bool:
    """Whether any model predicts the target.

    One may rank the rows well and yet always guess the commonest class, so ROC AUC has a say too.
    """
    if any(_evaluation(analysis, model, tallies).beats_chance for model in models):
        return True
    if analysis.scoring in ("r2", "roc_auc"):
        return False
    scorer = Scorer(analysis, analysis.settings.exact, ranks=True)
    ranked = ((model, tally_at(scorer, model, tallies[model.name].ks)) for model in models)
    return any(Evaluation(m, "roc_auc", t, analysis.most_testable).beats_chance for m, t in ranked)


def losses_at(analysis: Analysis, evaluation: Evaluation, reference_k: int) -> Losses:
    """What each k that was evaluated loses against `reference_k`, on either side of it."""
    tally, reference = evaluation.tally, int(np.searchsorted(evaluation.tally.ks, reference_k))
    losses = _losses(analysis, evaluation, reference, np.arange(len(tally.ks)))
    if analysis.scoring == "r2":
        return losses
    allowed = _class_loss(analysis.settings.goals.accuracy)
    lost = [_clearly_lost(tally.class_recall(label), reference, allowed) for label in tally.labels]
    return replace(losses, keeps_classes=~np.isin(tally.ks, np.concatenate(lost)))


def _evaluation(analysis: Analysis, model: Model, tallies: Mapping[str, Tally]) -> Evaluation:
    on_columns = tallies.get(model.without_pca.name)
    if on_columns is not None and len(on_columns.ks) == 0:  # it cannot be fitted to them
        on_columns = None
    tally = tallies[model.name]
    if analysis.is_capped:  # the columns also take the place of all components
        if on_columns is None:
            raise InputError(
                f"{model.label} cannot be fitted to your own columns, which `max_k` leaves as the "
                "only thing to certify a k against; pass another model"
            )
        tally = tally.joined(replace(on_columns, ks=np.array([analysis.baseline_k])))
    return Evaluation(model, analysis.scoring, tally, analysis.most_testable, on_columns)


def _losses_below_the_reference(
    analysis: Analysis, best: Evaluation, evaluations: Sequence[Evaluation]
) -> Losses:
    ks = best.score.ks
    tried = (ks < ks[best.reference]) & (analysis.typical_matching_ks(ks) <= analysis.most_testable)
    tried[best.reference] = best.on_columns is not None
    losses = _losses(analysis, best, best.reference, np.flatnonzero(tried))
    if analysis.scoring == "r2":
        return losses
    fewest = _fewest_that_keep_classes(best, evaluations, analysis.settings.goals.accuracy)
    keeps_classes = losses.ks >= min(fewest, losses.reference_k)
    return replace(losses.at_most_one(), keeps_classes=keeps_classes)


def _losses(analysis: Analysis, evaluation: Evaluation, reference: int, tried: Array) -> Losses:
    """Against the reference and against the columns. `reference` and `tried` are places."""
    ks = evaluation.tally.ks
    # Where the whole table has components that a fold lacks, its k keeps less than the fold's.
    matching = np.searchsorted(ks, analysis.typical_matching_ks(ks), "right").clip(min=1) - 1
    matching[reference] = reference
    references = [reference] if evaluation.on_columns is None else [reference, len(ks)]
    each = [
        _paired_losses(analysis, evaluation, against, places)
        for against in references
        for places in (tried, matching[tried])
    ]
    return reduce(Losses.worst_with, each)


def _paired_losses(
    analysis: Analysis, evaluation: Evaluation, reference: int, tried: Array
) -> Losses:
    score = evaluation.with_columns
    loss = score.loss_from(reference)
    error, z = loss.error, Z_FOR_CLASSES if analysis.computed.is_complete else Z_FOR_SPARSE
    if analysis.scoring == "r2":
        # A fold overfits more with more components, which hides some of what they are worth.
        overfit = HELD_OUT_SHARE * overfit_ratio(score.ks, evaluation.tally.fitted_units)
        unexplained = min(1, 1 - score.values[reference])
        hidden = (overfit[reference] - overfit).clip(min=0) * unexplained
        tails = evaluation.tally.extreme_share
        error = error * (1 + TAIL_OF_A_LOSS * tails) + tails * np.abs(loss.values) + hidden
        z = Z_FIXED_SEQUENCE
    error[reference] = 0
    reference_k, ks = int(score.ks[reference]), score.ks[tried]
    return Losses.from_errors(
        analysis.baseline_k, reference_k, ks, loss.values[tried], error[tried], z
    )


def _class_loss(tolerance: float) -> float:
    return max(CLASS_LOSS, 2 * tolerance)


def _fewest_that_keep_classes(
    best: Evaluation, evaluations: Sequence[Evaluation], tolerance: float
) -> int:
    """One more than the largest k that clearly loses a class.

    The burden of proof is the other way round here, as a rare class could never give a certificate.
    A class that the best model misses anyway is checked through a rival that finds it.
    """
    allowed, fewest = _class_loss(tolerance), 1
    close = best.reference_score - tolerance - Z_FIXED_SEQUENCE * best.score.error[best.reference]
    rivals = [each for each in evaluations if each is not best and each.reference_score >= close]
    for label in best.tally.labels:
        found_by_best = best.tally.class_recall(label).values[best.reference]
        for each in best, *rivals:
            recall, reference = each.tally.class_recall(label), each.reference
            surely_found = recall.values[reference] - Z_FIXED_SEQUENCE * recall.error[reference]
            if each is best or surely_found - found_by_best > allowed:
                lost = _clearly_lost(recall, reference, allowed)
                below = lost[lost < recall.ks[reference]]
                fewest = max(fewest, int(below.max(initial=0)) + 1)
    return fewest


def _clearly_lost(recall: Score, reference: int, allowed: float) -> Array:
    loss = recall.loss_from(reference)
    error = np.hypot(loss.sampling_error, loss.max_row_influence / 2)
    lost = loss.values - Z_FIXED_SEQUENCE * error > allowed
    return np.asarray(recall.ks[lost])
