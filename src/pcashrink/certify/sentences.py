"""An outcome in plain words. The terminal, the page and `BudgetPCA` all show these."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

from pcashrink.certify.outcome import Outcome
from pcashrink.core.analysis import Analysis

SCORES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "roc_auc": "ROC AUC",
    "r2": "R²",
}


def sentence(analysis: Analysis, outcome: Outcome) -> str:
    """What to keep, and what is promised for it."""
    answer = outcome.answer
    goal = _goal_clause(analysis, outcome, analysis.settings.goals.tolerance(outcome.aim))
    components = f"{answer.baseline_k:,} {analysis.scaling} components"
    if answer.certified:
        text = f"Keep {answer.k:,} of the {components}: with 95% confidence, {goal}."
        if answer.reference_k == answer.k:
            text += (
                " It is the best k on these rows, and clearly predicts better than all components."
            )
        elif answer.reference_k < answer.baseline_k:
            text += (
                f" That is against the best k on these rows, {answer.reference_k:,}, which clearly "
                "predicts better than all components."
            )
    elif answer.baseline_k == 1:
        text = "Keep the only component: the rows vary in one direction."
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
    return " ".join([text, *_warnings(analysis, outcome)])


def joint_sentence(analysis: Analysis, outcomes: Sequence[Outcome], k: int) -> str:
    """The same for the one k of several goals."""
    neediest = max(outcomes, key=lambda outcome: outcome.answer.k)
    if len(outcomes) == 1:
        return sentence(analysis, neediest)
    if not neediest.answer.certified:  # its fallback would promise nothing of the other goals
        return sentence(analysis, replace(neediest, answer=replace(neediest.answer, fallback=None)))
    tolerance = analysis.settings.goals.tolerance
    goals = ", and ".join(_goal_clause(analysis, each, tolerance(each.aim)) for each in outcomes)
    components = f"{analysis.baseline_k:,} {analysis.scaling} components"
    if k < analysis.baseline_k:
        return f"Keep {k:,} of the {components}: with 95% confidence, {goals}."
    apart = " and ".join(f"{each.answer.k:,} for {each.aim}" for each in outcomes)
    return (
        f"Keep all {components}: no smaller k is certified at which {goals}. "
        f"Taken alone, the budgets would keep {apart}."
    )


def note(analysis: Analysis, outcome: Outcome) -> str:
    """The same in a few words, for a goal's row of choices.csv."""
    answer, notes = outcome.answer, []
    if answer.all_needed:
        notes.append("no smaller k meets the goal")
    elif not answer.certified and answer.baseline_k > 1:
        notes.append(f"{_evidence(analysis, outcome)} too few to certify a smaller k")
    elif answer.reference_k < answer.baseline_k:
        notes.append(f"against k = {answer.reference_k}, which clearly beats all components")
    if _misses_at_the_baseline(outcome):
        notes.append(
            "no k meets the goal for new rows: too much of each lies outside the components"
        )
    if outcome.evaluation and not outcome.evaluation.beats_chance:
        notes.append("no model clearly beats guessing")
    return "; ".join(notes)


def _goal_clause(analysis: Analysis, outcome: Outcome, loss: float) -> str:
    if evaluation := outcome.evaluation:
        model, scoring = evaluation.model, evaluation.scoring
        points = f"{100 * loss:.4g} point{'' if loss == 0.01 else 's'}"
        amount = f"{loss:.4g}" if scoring in ("r2", "roc_auc") else points
        return f"{model.label} loses at most {amount} of {SCORES[scoring]} on new rows"
    if outcome.aim == "shrinkage":
        return f"95% of the distances between new rows shrink by less than {100 * loss:.4g}%"
    found = (
        f"at least {100 * (1 - loss):.4g}% of the {analysis.settings.neighbors} nearest neighbours"
    )
    if analysis.data.queries is None:
        return f"searching by document, a new row among the others, finds {found} on average"
    return f"new queries like yours find {found} on average"


def _why_all(outcome: Outcome, goal: str) -> str:
    fallback = outcome.answer.fallback
    if fallback and not fallback.keeps_classes:
        return "every smaller k clearly loses a class"
    return f"there is no smaller k at which {goal}"


def _evidence(analysis: Analysis, outcome: Outcome) -> str:
    data = analysis.data
    if outcome.aim == "recall" and data.queries is not None:
        return f"{len(data.queries):,} {'query is' if len(data.queries) == 1 else 'queries are'}"
    groups = "" if data.groups is None else f" in {data.groups.max() + 1:,} groups"
    return f"{analysis.rows:,} rows{groups} are"


def _misses_at_the_baseline(outcome: Outcome) -> bool:
    geometric = outcome.evaluation is None
    return geometric and not outcome.answer.certified and outcome.interval[1] < outcome.level


def _warnings(analysis: Analysis, outcome: Outcome) -> list[str]:
    if outcome.evaluation and not outcome.evaluation.beats_chance:
        return ["No model clearly beats guessing here, so there is little to lose."]
    if _misses_at_the_baseline(outcome):
        return [
            f"Even all of them may miss the goal: new rows reach beyond these {analysis.rows:,}."
        ]
    return []
