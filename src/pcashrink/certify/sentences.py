"""An outcome in plain words. The terminal, the page and `BudgetPCA` all show these.

An answer is a list of paragraphs: what to do, what that costs, and then any remarks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

from pcashrink.certify import phrases
from pcashrink.certify.boosting import BoostedTrees
from pcashrink.certify.outcome import Outcome
from pcashrink.certify.recommend import Answer
from pcashrink.config.scores import SCORES, is_a_share, measured_amount, number_format
from pcashrink.core.analysis import Analysis
from pcashrink.core.calibration import NOTICEABLE
from pcashrink.measures.signal import NEIGHBORS

NEAR_THE_CAP = 0.75  # a plateau that starts later may only be where the curve is cut off


def paragraphs(analysis: Analysis, outcome: Outcome) -> list[str]:
    if outcome.k_range:
        return _of_signal(analysis, outcome, *outcome.k_range)
    headline, *cost = _verdict(analysis, outcome)
    return [headline, " ".join(filter(None, cost)), *_remarks(analysis, outcome)]


def joint_paragraphs(analysis: Analysis, outcomes: Sequence[Outcome], common: Answer) -> list[str]:
    """The same for the one answer of several goals."""
    if len(outcomes) == 1:
        return paragraphs(analysis, outcomes[0])
    if not common.use_pca and not common.over_cap:
        return _without_pca(analysis, next(each for each in outcomes if each.evaluation))
    neediest = max(outcomes, key=lambda each: (each.answer.k, each.answer.over_cap))
    if not neediest.answer.certified:  # its fallback would promise nothing of the other goals
        alone = replace(neediest, answer=replace(neediest.answer, fallback=None))
        return paragraphs(analysis, alone)
    goals = ", and ".join(phrases.goal(analysis, each) for each in outcomes)
    if common.certified:
        return [f"Keep {phrases.kept(analysis, common.k)}.", f"With 95% confidence, {goals}."]
    apart = " and ".join(f"{each.answer.k:,} for {each.aim}" for each in outcomes)
    tried = f"number up to {phrases.cap(analysis)}" if common.over_cap else "smaller number"
    return [
        "Do not reduce." if common.over_cap else f"Keep {phrases.all_kept(analysis)}.",
        f"For no {tried} is it sure that {goals}. Taken alone, the budgets would keep {apart}.",
    ]


def of_trees(trees: BoostedTrees, k: int) -> str:
    form = number_format(trees.scoring)
    return (
        "Boosted trees do clearly better with no PCA. "
        f"Their {SCORES[trees.scoring]} is {trees.on_columns:{form}} on your own columns, "
        f"and {trees.at_k:{form}} on {phrases.components(k)}."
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
        notes.append(f"against k = {answer.reference_k}, the best on these rows")
    if _misses_at_the_baseline(outcome):
        notes.append(
            "no k meets the goal for new rows: too much of each lies outside the components"
        )
    if data.time is not None:
        notes.append("the rows are a series, unless order is none")
    if data.near_copies or data.parents is not None:
        notes.append("near copies share a fold, unless duplicates is exact")
    return "; ".join(notes)


def _verdict(analysis: Analysis, outcome: Outcome) -> list[str]:
    """The headline, and the sentences that bear it out. Some may be empty."""
    answer, everything = outcome.answer, phrases.all_kept(analysis)
    goal, terms = phrases.goal(analysis, outcome), phrases.terms(analysis, outcome)
    if answer.certified:
        headline = f"Keep {phrases.kept(analysis, answer.k)}."
        return [headline, f"With 95% confidence, {goal}.", terms, _baseline(analysis, outcome)]
    if not answer.informative:
        return [
            "Do not reduce." if answer.over_cap else f"Keep {everything}.",
            f"On {phrases.new_rows(analysis)}, no model clearly beats guessing the target.",
            "So the target cannot show which components matter.",
        ]
    if answer.over_cap:
        return _over_cap(analysis, outcome)
    if not answer.use_pca:
        return _without_pca(analysis, outcome)
    if answer.baseline_k == 1:
        return ["Keep the only component.", "The rows vary in one direction."]
    stated = f"The goal is that {goal}."
    if not answer.all_needed:
        why = f"Your {_evidence(analysis, outcome)} too few to promise that goal with any fewer."
        return [f"Keep {everything}, to be sure.", stated, terms, why]
    loses_a_class = answer.fallback and not answer.fallback.keeps_classes
    why = "the model clearly misses a class" if loses_a_class else "that goal is missed"
    return [f"Keep {everything}.", stated, terms, f"With any fewer components, {why}."]


def _remarks(analysis: Analysis, outcome: Outcome) -> Iterator[str]:
    data = analysis.data
    if fallback := _of_fallback(analysis, outcome):
        yield fallback
    if data.time is not None:
        yield "Your rows are a series in time, so each test hid a whole stretch of them."
    if outcome.aim == "recall" and data.queries is None and analysis.by_inner_product:
        yield (
            "No queries were given, so this is for searching by document. "
            "Real queries may need more components."
        )
    if _only_ranks(outcome):
        yield (
            "That score is hardly above a guess's here. "
            "Set scoring to roc_auc, which judges how well the model ranks the rows."
        )
    if _misses_at_the_baseline(outcome):
        yield (
            "Even all of them may miss the goal. "
            f"New rows vary in ways that these {analysis.rows:,} do not."
        )


def _of_fallback(analysis: Analysis, outcome: Outcome) -> str:
    if (fallback := outcome.answer.fallback) is None:
        return ""
    if fallback.loss >= 1:
        return f"The best guess at fewer is {fallback.k:,}, but it may lose everything."
    rounded_up = ceil(1000 * fallback.loss - 1e-9) / 1000
    promise = f"With 95% confidence, {phrases.cost(outcome, rounded_up)}."
    if not fallback.keeps_classes:
        return f"If you can give up a class, keep {fallback.k:,}. {promise}"
    condition = "can spare more" if outcome.answer.use_pca else "must reduce"
    return f"If you {condition}, keep {fallback.k:,}. {promise}"


def _over_cap(analysis: Analysis, outcome: Outcome) -> list[str]:
    answer, evaluation = outcome.answer, outcome.evaluation
    verdict = "not met" if answer.all_needed else "not surely met"
    sentences = [
        "Do not reduce, or try more components.",
        f"The goal is that {phrases.goal(analysis, outcome)}.",
        phrases.terms(analysis, outcome),
        f"That is {verdict} within {phrases.cap(analysis)}. The setting max_k raises the cap.",
    ]
    if evaluation:
        form, rival = number_format(evaluation.scoring), phrases.rival(analysis, evaluation)
        sentences.append(
            f"The score is {outcome.score:{form}} at the cap, against "
            f"{evaluation.columns_score:{form}} for {rival} on your own columns."
        )
    return sentences


def _of_signal(analysis: Analysis, outcome: Outcome, first: int, last: int) -> list[str]:
    data, answer = analysis.data, outcome.answer
    row, columns = ("cell", "genes") if data.cells else ("row", "columns")
    if not answer.informative:
        rival = "its total count does" if data.cells else "chance does"
        return [
            "No structure was found.",
            f"Some {columns} were hidden from PCA. The {row}s most like a {row} predict its hidden "
            f"{columns} no better than {rival}. So no number of components is better than another. "
            "They may all be noise.",
        ]
    hidden = "of each cell's molecules" if data.counts else columns
    count = min(NEIGHBORS, analysis.rows - 1)
    reason = (
        f"Some {hidden} were hidden from PCA. With {phrases.components(answer.k)}, the {count} "
        f"{row}s most like a {row} best predict what was hidden."
    )
    if first < last:
        reason += f" Any number from {first:,} to {last:,} does about as well."
    remarks = []
    if outcome.overruled:
        remarks.append(
            "Some numbers seem to do better. "
            "They predict whole hidden genes worse, and so are ruled out."
        )
    if analysis.is_capped and first > NEAR_THE_CAP * analysis.n_components:
        remarks.append(
            f"That is near {phrases.cap(analysis)}. Raise max_k to see whether more do better."
        )
    headline = f"Keep about {phrases.kept(analysis, answer.k)}."
    return [headline, f"{reason} This is an estimate, not a promise.", *remarks]


def _baseline(analysis: Analysis, outcome: Outcome) -> str:
    """What a certified k is set against."""
    if (evaluation := outcome.evaluation) is None:
        return ""
    answer, rival = outcome.answer, phrases.rival(analysis, evaluation)
    text = f"The loss is against {rival} on your own columns."
    gain = evaluation.reference_score - evaluation.columns_score
    if answer.reference_k == answer.baseline_k or gain < NOTICEABLE:
        return text
    amount = measured_amount(gain, evaluation.scoring)
    if answer.reference_k == answer.k:
        return f"{text} On these rows it even gains {amount}."
    best = phrases.components(answer.reference_k)
    return f"{text} It is also against {best}, which gain {amount} on these rows."


def _without_pca(analysis: Analysis, outcome: Outcome) -> list[str]:
    evaluation = outcome.evaluation
    assert evaluation is not None
    lost = measured_amount(evaluation.rotation_loss, evaluation.scoring)
    text = (
        f"The best model here is {phrases.model(evaluation)}, and it does better on your own "
        f"columns. Even with {phrases.all_kept(analysis)}, it loses {lost} on these rows. "
        f"{phrases.terms(analysis, outcome)}"
    )
    return ["Do not use PCA.", text.strip()]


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
    return is_a_share(evaluation.scoring) and not evaluation.beats_chance


def _misses_at_the_baseline(outcome: Outcome) -> bool:
    keeps_all = outcome.answer.k == outcome.answer.baseline_k and not outcome.answer.estimated
    return outcome.evaluation is None and keeps_all and outcome.interval[1] < outcome.level
