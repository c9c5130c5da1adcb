"""One k for several goals. More components can cost accuracy, so the largest k may not do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pcashrink.arrays import Array, thinning_grid
from pcashrink.certify.accuracy_goal import losses_at
from pcashrink.certify.outcome import Outcome
from pcashrink.certify.recommend import Answer
from pcashrink.core.analysis import Analysis
from pcashrink.measures.predictions import tally_at
from pcashrink.measures.scorer import Scorer


def common_answer(analysis: Analysis, outcomes: Sequence[Outcome]) -> Answer:
    """Only a lone goal has a fallback."""
    if len(outcomes) == 1:
        return outcomes[0].answer
    k, baseline_k = _common_k(analysis, outcomes), analysis.baseline_k
    rotation_loss = max(o.evaluation.rotation_loss if o.evaluation else 0 for o in outcomes)
    informative = all(outcome.answer.informative for outcome in outcomes)
    use_pca = k < baseline_k or not informative or rotation_loss <= analysis.settings.goals.accuracy
    answer = Answer(k, baseline_k, baseline_k, use_pca=use_pca, informative=informative)
    return answer.within(analysis.n_components)


def _common_k(analysis: Analysis, outcomes: Sequence[Outcome]) -> int:
    """The smallest k at which every goal is certified. It is the baseline if there is none."""
    if any(outcome.answer.over_cap for outcome in outcomes):
        return analysis.baseline_k
    least = max(outcome.answer.k for outcome in outcomes)
    if all(outcome.answer.k == least for outcome in outcomes):
        return least
    ks = np.arange(least, analysis.most_testable + 1)
    if any(outcome.evaluation and not outcome.evaluation.model.nested for outcome in outcomes):
        grid = thinning_grid(analysis.n_components)  # each k takes a refit
        ks = ks[(ks == least) | np.isin(ks, grid)]
    for outcome in outcomes:
        ks = ks[_holds(analysis, outcome, ks, least)]
    return int(ks[0]) if len(ks) else analysis.baseline_k


def _holds(analysis: Analysis, outcome: Outcome, ks: Array, least: int) -> Array:
    """Whether the goal is certified at each of `ks`."""
    if (evaluation := outcome.evaluation) is None:
        assert outcome.losses is not None
        losses, bound = outcome.losses, outcome.losses.sequence_bound
    else:
        if len(unknown := np.setdiff1d(ks, evaluation.tally.ks)):
            more = tally_at(Scorer(analysis, analysis.settings.exact), evaluation.model, unknown)
            evaluation = replace(evaluation, tally=evaluation.tally.joined(more))
        losses = losses_at(analysis, evaluation, outcome.answer.reference_k)
        # The least k is given by the other goals. Any other is picked, and needs the wider margin.
        bound = np.where(losses.ks == least, losses.sequence_bound, losses.selection_bound)
    passes = (bound <= analysis.settings.goals.tolerance(outcome.aim)) & losses.keeps_classes
    return np.isin(ks, [*losses.ks[passes], outcome.answer.k])
