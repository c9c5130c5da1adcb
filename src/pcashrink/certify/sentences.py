"""An outcome in plain words. The terminal, the page and `BudgetPCA` all show these."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

from pcashrink.certify.boosting import BoostedTrees
from pcashrink.certify.evaluation import Evaluation
from pcashrink.certify.outcome import Outcome
from pcashrink.certify.recommend import Answer
from pcashrink.config.catalog import RIDGE
from pcashrink.core.analysis import Analysis
from pcashrink.measures.signal import NEIGHBORS
from pcashrink.sparse import is_implicit

NEAR_THE_CAP = 0.75  # a plateau that starts later may only be where the curve is cut off
SCORES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "roc_auc": "ROC AUC",
    "r2": "R²",
}


def sentence(analysis: Analysis, outcome: Outcome) -> str:
    """What to keep, and what is promised for it."""
    answer = outcome.answer
    if outcome.k_range:
        return _of_signal(analysis, outcome, *outcome.k_range)
    goal = _goal_clause(analysis, outcome, analysis.settings.goals.tolerance(outcome.aim))
    components = f"{answer.baseline_k:,} {analysis.scaling} components"
    if answer.certified:
        text = f"Keep {_kept(analysis, answer.k)}: with 95% confidence, {goal}."
        text += _baseline(analysis, outcome)
    elif answer.over_cap:
        text = _over_cap(analysis, outcome, goal)
    elif not answer.use_pca:
        text = _without_pca(outcome, components)
    elif answer.baseline_k == 1:
        text = "Keep the only component: the rows vary in one direction."
    elif not answer.informative:
        text = (
            f"Keep all {components}, as no k can be certified: {_no_signal(analysis)}. "
            "So the target cannot show which components matter."
        )
    elif answer.all_needed:
        text = f"Keep all {components}: {_why_all(outcome, goal)}."
    else:
        text = (
            f"Keep all {components} to be sure: {_evidence(analysis, outcome)} too few to certify "
            f"a smaller k at which {goal}."
        )
    fallback = answer.fallback
    if fallback and fallback.keeps_classes and fallback.loss < 1:
        rounded_up = ceil(1000 * fallback.loss - 1e-9) / 1000
        promised = _goal_clause(analysis, outcome, rounded_up)
        text += f" If you can spare more, keep {fallback.k:,}: with 95% confidence, {promised}."
    if _only_ranks(outcome):
        text += " That score is hardly above a guess's here; `scoring: roc_auc` shows more."
    if _misses_at_the_baseline(outcome):
        text += (
            f" Even all of them may miss the goal: new rows reach beyond these {analysis.rows:,}."
        )
    return text


def joint_sentence(analysis: Analysis, outcomes: Sequence[Outcome], common: Answer) -> str:
    """The same for the one answer of several goals."""
    if len(outcomes) == 1:
        return sentence(analysis, outcomes[0])
    components = f"{analysis.baseline_k:,} {analysis.scaling} components"
    if not common.use_pca and not common.over_cap:
        return _without_pca(next(each for each in outcomes if each.evaluation), components)
    neediest = max(outcomes, key=lambda each: (each.answer.k, each.answer.over_cap))
    if not neediest.answer.certified:  # its fallback would promise nothing of the other goals
        return sentence(analysis, replace(neediest, answer=replace(neediest.answer, fallback=None)))
    tolerance = analysis.settings.goals.tolerance
    goals = ", and ".join(_goal_clause(analysis, each, tolerance(each.aim)) for each in outcomes)
    if common.certified:
        return f"Keep {_kept(analysis, common.k)}: with 95% confidence, {goals}."
    apart = " and ".join(f"{each.answer.k:,} for {each.aim}" for each in outcomes)
    none = (
        f"Do not reduce: no k up to {_cap(analysis)}"
        if common.over_cap
        else f"Keep all {components}: no smaller k"
    )
    return f"{none} is certified at which {goals}. Taken alone, the budgets would keep {apart}."


def of_trees(trees: BoostedTrees, k: int) -> str:
    form = _number_format(trees.scoring)
    return (
        f"Boosted trees do clearly better with no PCA: their {SCORES[trees.scoring]} is "
        f"{trees.on_columns:{form}} on your own columns, and {trees.at_k:{form}} at k = {k:,}."
    )


def note(analysis: Analysis, outcome: Outcome) -> str:
    """The same in a few words, for a goal's row of choices.csv."""
    answer, data, notes = outcome.answer, analysis.data, []
    if outcome.k_range:
        plateau = "an estimate; the plateau is k = {} to {}".format(*outcome.k_range)
        notes.append(plateau if answer.informative else "no structure was found")
    elif answer.over_cap:
        notes.append("no k up to max_k is certified, so do not reduce")
    elif not answer.use_pca:
        notes.append("no k does as well as the columns, so do not use PCA")
    elif not answer.informative:
        notes.append("no model clearly beats guessing")
    elif answer.all_needed:
        notes.append("no smaller k meets the goal")
    elif not answer.certified and answer.baseline_k > 1:
        notes.append(f"{_evidence(analysis, outcome)} too few to certify a smaller k")
    elif answer.reference_k < answer.baseline_k:
        notes.append(f"against k = {answer.reference_k}, which clearly beats all components")
    if _misses_at_the_baseline(outcome):
        notes.append(
            "no k meets the goal for new rows: too much of each lies outside the components"
        )
    if data.time is not None:
        notes.append("the rows are a series, unless order is none")
    if data.near_copies or data.parents is not None:
        notes.append("near copies share a fold, unless duplicates is exact")
    return "; ".join(notes)


def _kept(analysis: Analysis, k: int) -> str:
    """The rank of capped sparse rows is not known. Of cells, "raw" would suggest raw counts."""
    kind = "" if analysis.data.cells and analysis.scaling == "raw" else f"{analysis.scaling} "
    if not analysis.computed.is_complete:
        return f"{k:,} {kind}{'component' if k == 1 else 'components'}"
    return f"{k:,} of the {analysis.baseline_k:,} {kind}components"


def _cap(analysis: Analysis) -> str:
    return f"the cap of {analysis.n_components:,}"


def _over_cap(analysis: Analysis, outcome: Outcome, goal: str) -> str:
    answer, evaluation = outcome.answer, outcome.evaluation
    if not answer.informative:
        return (
            f"Do not reduce: {_no_signal(analysis)}. So no k up to {_cap(analysis)} is certified."
        )
    verdict = "not met" if answer.all_needed else "not surely met"
    text = f"Do not reduce, or raise max_k: the goal is {verdict} within {_cap(analysis)}."
    text += f" The goal is that {goal}."
    if evaluation:
        form, rival = _number_format(evaluation.scoring), _rival(analysis, evaluation)
        text += (
            f" It scores {outcome.score:{form}} at k = {answer.k:,}, and {rival} "
            f"{evaluation.columns_score:{form}} on your own columns."
        )
    return text


def _of_signal(analysis: Analysis, outcome: Outcome, first: int, last: int) -> str:
    data, answer = analysis.data, outcome.answer
    row, columns = ("cell", "genes") if data.cells else ("row", "columns")
    if not answer.informative:
        depth = ", beyond what its depth explains" if data.cells else ""
        return (
            f"No structure was found: at no k do a {row}'s neighbours predict its held-out "
            f"{columns}{depth}. So no k is better than another, and the components may be noise."
        )
    count = min(NEIGHBORS, analysis.rows - 1)
    text = (
        f"Keep about {_kept(analysis, answer.k)}: there, a {row}'s {count} nearest "
        f"neighbours best predict its held-out {'molecules' if data.counts else columns}."
    )
    if first < last:
        text += f" Any k from {first:,} to {last:,} predicts them about as well."
    if outcome.overruled:
        text += " Some k seem to do better, but predict held-out genes worse, and so are ruled out."
    if analysis.is_capped and first > NEAR_THE_CAP * analysis.n_components:
        text += f" That is near {_cap(analysis)}, so raise max_k to see whether more do better."
    return f"{text} This is an estimate, not a promise."


def _number_format(scoring: str) -> str:
    return ".1%" if scoring.endswith("accuracy") else ".3f"


def _rival(analysis: Analysis, evaluation: Evaluation) -> str:
    """The model that is fitted to the user's own columns."""
    is_ridge = (
        is_implicit(analysis.X) and analysis.is_capped and evaluation.model.on_sparse == RIDGE
    )
    return "ridge regression" if is_ridge else "the same model"


def _goal_clause(analysis: Analysis, outcome: Outcome, loss: float) -> str:
    if evaluation := outcome.evaluation:
        rows = _new_rows(analysis)
        return f"{evaluation.model.label} loses at most {_amount(loss, evaluation)} on {rows}"
    if outcome.aim == "shrinkage":
        return f"95% of the distances between new rows shrink by less than {100 * loss:.4g}%"
    found = (
        f"at least {100 * (1 - loss):.4g}% of the {analysis.settings.neighbors} nearest neighbours"
    )
    if analysis.data.queries is None:
        return f"searching by document, a new row among the others, finds {found} on average"
    return f"new queries like yours find {found} on average"


def _amount(loss: float, evaluation: Evaluation) -> str:
    points = f"{100 * loss:.4g} point{'' if loss == 0.01 else 's'}"
    amount = points if evaluation.scoring.endswith("accuracy") else f"{loss:.4g}"
    return f"{amount} of {SCORES[evaluation.scoring]}"


def _baseline(analysis: Analysis, outcome: Outcome) -> str:
    """What a certified k is set against."""
    answer = outcome.answer
    whole = "your own columns" if analysis.is_capped else "all components"
    if answer.reference_k == answer.k:
        return f" It is the best k on these rows, and clearly predicts better than {whole}."
    if answer.reference_k < answer.baseline_k:
        return (
            f" That is against your own columns, and against the best k on these rows, "
            f"{answer.reference_k:,}, which clearly predicts better than {whole}."
        )
    if outcome.evaluation is None:
        return ""
    return f" That is against {_rival(analysis, outcome.evaluation)} on your own columns."


def _without_pca(outcome: Outcome, components: str) -> str:
    evaluation = outcome.evaluation
    assert evaluation is not None
    lost = _amount(round(evaluation.rotation_loss, 3), evaluation)
    return (
        f"Do not use PCA: {evaluation.model.label} does better on your own columns. Even with all "
        f"{components} it loses {lost} on these rows."
    )


def _no_signal(analysis: Analysis) -> str:
    scoring = SCORES[analysis.scoring]
    return f"no model clearly beats guessing, by {scoring} on {_new_rows(analysis)}"


def _new_rows(analysis: Analysis) -> str:
    return "new rows" if analysis.data.time is None else "new stretches of the series"


def _why_all(outcome: Outcome, goal: str) -> str:
    fallback = outcome.answer.fallback
    if fallback and not fallback.keeps_classes:
        return "every smaller k clearly loses a class"
    return f"there is no smaller k at which {goal}"


def _evidence(analysis: Analysis, outcome: Outcome) -> str:
    data = analysis.data
    if outcome.aim == "recall" and data.queries is not None:
        return f"{len(data.queries):,} {'query is' if len(data.queries) == 1 else 'queries are'}"
    if data.time is not None:
        return f"{analysis.rows:,} rows of a series are"
    groups = "" if data.groups is None else f" in {data.groups.max() + 1:,} groups"
    return f"{analysis.rows:,} rows{groups} are"


def _only_ranks(outcome: Outcome) -> bool:
    """The target is informative, but not by the score that the promise is about."""
    if (evaluation := outcome.evaluation) is None or not outcome.answer.informative:
        return False
    return evaluation.scoring.endswith("accuracy") and not evaluation.beats_chance


def _misses_at_the_baseline(outcome: Outcome) -> bool:
    keeps_all = outcome.answer.k == outcome.answer.baseline_k and not outcome.answer.estimated
    return outcome.evaluation is None and keeps_all and outcome.interval[1] < outcome.level
