"""The search for k under a slow model, which is refitted only where the rule has to look."""

from collections.abc import Mapping, Sequence

import numpy as np

from pcashrink.certify.accuracy_goal import accuracy_goal, is_informative
from pcashrink.certify.outcome import Outcome
from pcashrink.config.catalog import Model
from pcashrink.core.analysis import Analysis
from pcashrink.core.calibration import Z_FIXED_SEQUENCE
from pcashrink.measures.predictions import baselines, tally_at
from pcashrink.measures.scorer import Scorer
from pcashrink.measures.tally import Tally


def search_accuracy(
    analysis: Analysis, models: Sequence[Model], known: Mapping[str, Tally]
) -> Outcome:
    """The accuracy goal. `known` has the tallies of the models that were scored beforehand."""
    scorer = Scorer(analysis, analysis.settings.exact)
    tallies = {model.name: known.get(model.name) or _halving(scorer, model) for model in models}
    for model in baselines(analysis, models):
        tallies[model.name] = known.get(model.name) or tally_at(scorer, model, [])
    informative = is_informative(analysis, models, tallies)
    unfit = dict.fromkeys(tallies, 0)  # the largest k below the answer that could not be fitted
    while True:
        outcome = accuracy_goal(analysis, models, tallies, informative)
        assert outcome.evaluation is not None
        model, ks = outcome.evaluation.model, outcome.evaluation.score.ks
        passed = min(outcome.answer.k, analysis.most_testable + 1)
        failed = int(ks[ks < passed].max(initial=unfit[model.name]))
        if passed - failed <= 1 or not (informative and outcome.answer.use_pca):
            return outcome
        middle = (passed + failed) // 2
        between = tally_at(scorer, model, [middle])
        if len(between.ks) == 0:
            unfit[model.name] = middle
        tallies[model.name] = tallies[model.name].joined(between)


def _halving(scorer: Scorer, model: Model) -> Tally:
    """Halve k from the last that is listed until it clearly does worse than the best so far."""
    analysis = scorer.analysis
    tally = tally_at(scorer, model, [analysis.n_components])
    while tally.ks[0] > 1:
        half = tally_at(scorer, model, [tally.ks[0] // 2])
        if len(half.ks) == 0:
            break
        tally = tally.joined(half)
        score = tally.score(analysis.scoring)
        loss = score.loss_from(int(np.argmax(score.values)))
        if loss.values[0] - Z_FIXED_SEQUENCE * loss.error[0] > analysis.settings.goals.accuracy:
            break
    return tally
