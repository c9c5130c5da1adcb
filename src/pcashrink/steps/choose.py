"""Certify a k for each goal, set the classic rules beside them, and give the one answer."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pcashrink.arrays import Array
from pcashrink.blas import one_blas_thread
from pcashrink.certify import sentences
from pcashrink.certify.boosting import BoostedTrees, boosted_trees
from pcashrink.certify.budgets import common_answer
from pcashrink.certify.choices import choice_table, score_loss_table
from pcashrink.certify.document import aim_of, answer_document
from pcashrink.certify.geometry_goals import recall_goal, shrinkage_goal
from pcashrink.certify.outcome import Outcome
from pcashrink.certify.recommend import Answer
from pcashrink.certify.refitting import search_accuracy
from pcashrink.certify.signal_aim import signal_outcome
from pcashrink.config.engines import out_of_reach
from pcashrink.config.settings import Aim
from pcashrink.extras import how_to_install
from pcashrink.index.cheapest import Row, cheapest, describe
from pcashrink.index.engines import codes_of
from pcashrink.index.indexes import Index
from pcashrink.io.export import with_every_k
from pcashrink.measures.signal import COLUMNS, Signal, held_out_columns, held_out_molecules
from pcashrink.measures.tally import Tally
from pcashrink.sparse import is_implicit
from pcashrink.steps.neighbors import recall
from pcashrink.steps.outputs import Scaled, output


def outcome(scaled: Scaled, aim: Aim | None = None) -> Outcome:
    """What a goal comes to. By default it is the one that the answer serves."""
    goals = {"accuracy": _accuracy_goal, "recall": _recall_goal, "shrinkage": _shrinkage_goal}
    goals["signal"] = _signal_aim
    return goals[aim or aim_of(scaled.dataset, scaled.settings)](scaled)


@one_blas_thread()
def meet_all(scaled: Scaled, aims: Sequence[Aim]) -> tuple[Answer, str]:
    """One answer for several goals, and its sentence."""
    outcomes = [outcome(scaled, aim) for aim in aims]
    common = common_answer(scaled.analysis, outcomes)
    return common, " ".join(sentences.joint_paragraphs(scaled.analysis, outcomes, common))


@output
def signal(scaled: Scaled) -> pd.DataFrame:
    return _signal(scaled).table() if _seeks_signal(scaled) else pd.DataFrame(columns=COLUMNS)


@output
def choices(scaled: Scaled) -> pd.DataFrame:
    curves = scaled["spectrum"].merge(scaled["shrinkage"]).merge(scaled["ppca"])
    curves = curves.merge(recall(scaled))
    aims: list[Aim] = ["recall", "shrinkage"]
    if scaled.dataset.y is not None:
        aims.insert(0, "accuracy")
    if _seeks_signal(scaled):
        aims.append("signal")
    return choice_table(scaled.analysis, {aim: outcome(scaled, aim) for aim in aims}, curves)


@output
def score_loss(scaled: Scaled) -> pd.DataFrame:
    evaluation = None if scaled.dataset.y is None else outcome(scaled, "accuracy").evaluation
    table = score_loss_table(evaluation)
    return table[table["k"] <= scaled.analysis.n_components]


@output
def paragraphs(scaled: Scaled) -> list[str]:
    """The answer in words."""
    served, settings = outcome(scaled), scaled.settings
    texts = sentences.paragraphs(scaled.analysis, served)
    if served.aim == "recall" and settings.engine and len(scaled["search"]):
        row, width = _cheapest_index(scaled), scaled.dataset.X.shape[1]
        texts.append(describe(row, settings.goals.recall, settings.engine, width))
        if out_of_reach(settings.engine) and not settings.precisions:
            install = how_to_install("embeddings")
            texts.append(f"The codes PQ and RaBitQ may be cheaper, and need faiss: {install}.")
    elif (trees := _boosted_trees(scaled)) and trees.clear_loss:
        texts.append(sentences.of_trees(trees, served.answer.k))
    return texts


@output
def answer(scaled: Scaled) -> dict[str, Any]:
    served, table = outcome(scaled), scaled["choices"]
    choice = table[table["rule"] == served.aim].iloc[0]
    reason = scaled.outputs.scaling_choice[1]
    texts, trees = paragraphs(scaled), _boosted_trees(scaled)
    document = answer_document(scaled.analysis, served, choice, texts, reason, trees)
    if scaled.settings.engine:
        document["cheapest"] = _cheapest_index(scaled)
    return document


@output
def projection(scaled: Scaled) -> dict[str, Array]:
    """With every other k and scaling that the page offers."""
    under = map(scaled.outputs.under, scaled.settings.scalings)
    whole: dict[str, dict[str, Array]] = {
        each.scaling: each.export(each.projection.n_components) for each in under
    }
    return with_every_k(outcome(scaled).answer.k, scaled.scaling, whole)


@output
def _accuracy_goal(scaled: Scaled) -> Outcome:
    known = {name: Tally(**arrays) for name, arrays in scaled["tallies"].items()}
    return search_accuracy(scaled.analysis, scaled.outputs.models, known)


@output
def _recall_goal(scaled: Scaled) -> Outcome:
    return recall_goal(scaled.analysis, scaled["query_recall"])


@output
def _shrinkage_goal(scaled: Scaled) -> Outcome:
    return shrinkage_goal(scaled.analysis)


def _seeks_signal(scaled: Scaled) -> bool:
    return bool(scaled.dataset.cells) or scaled.settings.aim == "signal"


@output
def _signal(scaled: Scaled) -> Signal:
    return (held_out_molecules if scaled.dataset.counts else held_out_columns)(scaled.analysis)


@output
def _signal_aim(scaled: Scaled) -> Outcome:
    return signal_outcome(scaled.analysis, _signal(scaled))


@output
def _boosted_trees(scaled: Scaled) -> BoostedTrees | None:
    """For a table with a target. Vectors have no columns that mean anything on their own."""
    is_a_table = not (scaled.analysis.by_inner_product or is_implicit(scaled.dataset.X))
    if scaled.dataset.y is None or not is_a_table or outcome(scaled).aim == "signal":
        return None
    return boosted_trees(scaled.analysis, outcome(scaled).answer.k)


@output
def _cheapest_index(scaled: Scaled) -> Row | None:
    """With all else that it takes to build it."""
    settings, rows = scaled.settings, len(scaled.dataset.X)
    if (row := cheapest(scaled["search"], settings.goals.recall)) is None:
        return None
    euclidean = settings.metric == "euclidean"
    code = Index.of_row(row, codes_of(settings.engine or "faiss", euclidean)).code
    step = code.untrained(euclidean).training_step(rows) if code.factory else None
    return row | {"engine": settings.engine, "neighbors": settings.neighbors, "training_step": step}
