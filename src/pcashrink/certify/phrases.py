"""The parts of an answer's sentences: counts, goals and scores, in a newcomer's words."""

from pcashrink.certify.evaluation import Evaluation
from pcashrink.certify.outcome import Outcome
from pcashrink.config.catalog import RIDGE
from pcashrink.config.scores import counted, exact_amount, exact_percent
from pcashrink.core.analysis import Analysis
from pcashrink.sparse import is_implicit

SCORES_EXPLAINED = {
    "accuracy": "",
    "balanced_accuracy": "Balanced accuracy gives every class the same weight.",
    "roc_auc": "ROC AUC is how well a model tells the classes apart, from 0.5 for a guess to 1.",
    "r2": "R² is the share of the target's variation that a model predicts.",
}


def components(k: int, kind: str = "") -> str:
    return counted(k, f"{kind}component")


def kept(analysis: Analysis, k: int) -> str:
    """The rank of capped sparse rows is not known."""
    if not analysis.computed.is_complete:
        return components(k, _kind(analysis))
    return f"{k:,} of the {components(analysis.baseline_k, _kind(analysis))}"


def all_kept(analysis: Analysis) -> str:
    return f"all {components(analysis.baseline_k, _kind(analysis))}"


def cap(analysis: Analysis) -> str:
    return f"the cap of {components(analysis.n_components)}"


def model(evaluation: Evaluation) -> str:
    return evaluation.model.in_words or evaluation.model.label


def rival(analysis: Analysis, evaluation: Evaluation) -> str:
    """The model that is fitted to the user's own columns."""
    is_ridge = (
        is_implicit(analysis.X) and analysis.is_capped and evaluation.model.on_sparse == RIDGE
    )
    return "a linear model (ridge regression)" if is_ridge else "the same model"


def new_rows(analysis: Analysis) -> str:
    return "new rows" if analysis.data.time is None else "new stretches of the series"


def goal(analysis: Analysis, outcome: Outcome) -> str:
    """As a clause."""
    loss = analysis.settings.goals.tolerance(outcome.aim)
    if evaluation := outcome.evaluation:
        lost = exact_amount(loss, evaluation.scoring)
        return f"{model(evaluation)} loses at most {lost} on {new_rows(analysis)}"
    if outcome.aim == "shrinkage":
        return f"95% of the distances between new rows shrink by less than {exact_percent(loss)}"
    return (
        f"a search still finds at least {exact_percent(1 - loss)} of a new {_searcher(analysis)}'s "
        f"{analysis.settings.neighbors:,} nearest neighbours, on average"
    )


def cost(outcome: Outcome, loss: float) -> str:
    """The same for another loss, once the goal has been stated."""
    if evaluation := outcome.evaluation:
        return f"the model then loses at most {exact_amount(loss, evaluation.scoring)}"
    if outcome.aim == "shrinkage":
        return f"95% of the distances then shrink by less than {exact_percent(loss)}"
    return f"a search then finds at least {exact_percent(1 - loss)} of the neighbours"


def terms(analysis: Analysis, outcome: Outcome) -> str:
    """A sentence on the words of the goal, or none if they need none."""
    if evaluation := outcome.evaluation:
        return SCORES_EXPLAINED[evaluation.scoring]
    if outcome.aim == "shrinkage":
        return "Dropping components can only bring rows closer together."
    if analysis.data.queries is not None:
        return "Those are its best matches with no PCA. The query must be like yours."
    return f"Those are the {_searcher(analysis)}s most like it with no PCA."


def _kind(analysis: Analysis) -> str:
    """Raw components are what PCA means to most, so only the others are named."""
    return "" if analysis.scaling == "raw" else f"{analysis.scaling} "


def _searcher(analysis: Analysis) -> str:
    if analysis.data.queries is not None:
        return "query"
    return "cell" if analysis.data.cells else "vector" if analysis.by_inner_product else "row"
