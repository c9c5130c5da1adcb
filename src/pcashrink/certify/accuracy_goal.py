"""The goal that needs a target: which model judges, against which k, and at what cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pcashrink.arrays import Array
from pcashrink.certify.outcome import Judge, Outcome
from pcashrink.certify.recommend import Z_AFTER_SELECTION, Z_FIXED_SEQUENCE, Losses, recommend
from pcashrink.config.catalog import Model
from pcashrink.config.settings import Scoring
from pcashrink.core.analysis import Analysis
from pcashrink.measures.score import HELD_OUT_SHARE, Score, crowding
from pcashrink.measures.tally import Tally

Z_FOR_CLASSES = 1.7  # standard errors. Hits are bounded, so they need less margin than squares
Z_AT_THE_ANSWER = 2.4  # for a 95% interval of the score, whose model and k were picked by it
CLASS_LOSS = 0.1  # a class is lost if it clearly loses this share of its rows, or the goal's


@dataclass(frozen=True)
class Candidate:
    """A model's results, and the place among its ks of the one that the others must match."""

    model: Model
    tally: Tally
    score: Score
    reference: int

    @property
    def mark(self) -> float:
        return float(self.score.values[self.reference])


def accuracy_goal(
    analysis: Analysis, models: Sequence[Model], tallies: Mapping[str, Tally]
) -> Outcome:
    """Follow the model that does best, with all components or at a k that is clearly better."""
    scoring, tolerance = analysis.scoring, analysis.settings.goals.accuracy
    candidates = [_candidate(analysis, model, tallies[model.name]) for model in models]
    best = max(candidates, key=lambda candidate: candidate.mark)
    answer = recommend(_losses(analysis, best, candidates), tolerance)
    at_k = np.searchsorted(best.score.ks, answer.k)
    score, reach = best.score.values[at_k], Z_AT_THE_ANSWER * best.score.standard_error[at_k]
    low, high = np.clip([score - reach, score + reach], -np.inf if scoring == "r2" else 0, 1)
    lowest_mark = best.mark - Z_FIXED_SEQUENCE * best.score.sampling_error[best.reference]
    learns = lowest_mark > _guessing(best.tally, scoring)
    judge = Judge(best.model, scoring, best.score, best.tally, learns)
    return Outcome("accuracy", answer, best.mark - tolerance, score, (low, high), judge)


def _candidate(analysis: Analysis, model: Model, tally: Tally) -> Candidate:
    score = tally.score(analysis.scoring)
    testable = np.where(score.ks <= analysis.most_testable, score.values, -np.inf)
    best, full = int(np.argmax(testable)), len(score.ks) - 1
    gain = score.loss_from(best)
    clear = gain.values[full] > Z_AFTER_SELECTION * gain.error[full]
    if analysis.scoring == "r2" and gain.values[full] > 0:
        # An overfitted regression errs wildly on a few rows, which hides its loss in the variance.
        signs = np.sign(gain.sums[:, full])
        clear |= signs.sum() > Z_AFTER_SELECTION * np.sqrt(np.count_nonzero(signs))
    return Candidate(model, tally, score, best if clear and np.isfinite(testable[best]) else full)


def losses_at(analysis: Analysis, model: Model, tally: Tally, reference: int) -> Losses:
    """What each of the tally's ks loses against the `reference` k, on either side of it."""
    score = tally.score(analysis.scoring)
    judged = Candidate(model, tally, score, int(np.searchsorted(score.ks, reference)))
    losses = _paired_losses(analysis, judged, np.ones(len(score.ks), dtype=bool))
    if analysis.scoring == "r2":
        return losses
    allowed = _class_loss(analysis.settings.goals.accuracy)
    lost = [_clearly_lost(tally.class_recall(c), judged.reference, allowed) for c in tally.labels]
    return replace(losses, keeps_classes=~np.isin(score.ks, np.concatenate(lost)))


def _losses(analysis: Analysis, best: Candidate, candidates: Sequence[Candidate]) -> Losses:
    ks = best.score.ks
    losses = _paired_losses(
        analysis, best, (ks < ks[best.reference]) & (ks <= analysis.most_testable)
    )
    if analysis.scoring == "r2":
        return losses
    fewest = _fewest_that_keep_classes(best, candidates, analysis.settings.goals.accuracy)
    return replace(losses, promise=losses.promise.clip(max=1), keeps_classes=losses.ks >= fewest)


def _paired_losses(analysis: Analysis, best: Candidate, tried: Array) -> Losses:
    ks, loss = best.score.ks, best.score.loss_from(best.reference)
    measured = analysis.baseline_k, int(ks[best.reference]), ks[tried], loss.values[tried]
    if analysis.scoring != "r2":
        return Losses.from_errors(*measured, loss.error[tried], in_sequence=Z_FOR_CLASSES)
    # A fold overfits more with more components, which hides some of what they are worth.
    fit = HELD_OUT_SHARE * crowding(ks, best.tally.scored_groups)
    hidden = (fit[best.reference] - fit).clip(min=0) * min(1, 1 - best.mark)
    return Losses.from_errors(*measured, (loss.error + hidden)[tried])


def _class_loss(tolerance: float) -> float:
    return max(CLASS_LOSS, 2 * tolerance)


def _fewest_that_keep_classes(
    best: Candidate, candidates: Sequence[Candidate], tolerance: float
) -> int:
    """One more than the largest k that clearly loses a class.

    The burden of proof is the other way round here, as a rare class could never give a certificate.
    A class that the best model misses anyway is watched through a rival that finds it.
    """
    allowed, fewest = _class_loss(tolerance), 1
    close = best.mark - tolerance - Z_FIXED_SEQUENCE * best.score.error[best.reference]
    rivals = [each for each in candidates if each is not best and each.mark >= close]
    for label in best.tally.labels:
        found = best.tally.class_recall(label).values[best.reference]
        for each in best, *rivals:
            recall = each.tally.class_recall(label)
            lead = (
                recall.values[each.reference]
                - Z_FIXED_SEQUENCE * recall.error[each.reference]
                - found
            )
            if each is best or lead > allowed:
                lost = _clearly_lost(recall, each.reference, allowed)
                below = lost[lost < recall.ks[each.reference]]
                fewest = max(fewest, int(below.max(initial=0)) + 1)
    return fewest


def _clearly_lost(recall: Score, reference: int, allowed: float) -> Array:
    loss = recall.loss_from(reference)
    error = np.hypot(loss.sampling_error, loss.step / 2)
    lost = loss.values - Z_FIXED_SEQUENCE * error > allowed
    return np.asarray(recall.ks[lost])


def _guessing(tally: Tally, scoring: Scoring) -> float:
    """The score of a model that ignores the rows."""
    shares = np.bincount(tally.label, tally.counted * tally.predictions)
    return {
        "accuracy": float(shares.max() / shares.sum()),
        "balanced_accuracy": 1 / np.count_nonzero(shares),
        "roc_auc": 0.5,
        "r2": 0.0,
    }[scoring]
