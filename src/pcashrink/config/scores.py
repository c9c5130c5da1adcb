"""How scores, goals and counts read, in sentences and on pages alike."""

SCORES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "roc_auc": "ROC AUC",
    "r2": "R²",
}


def is_a_share(scoring: str) -> bool:
    """Such a score is given in percent, and its differences in points."""
    return scoring.endswith("accuracy")


def number_format(scoring: str) -> str:
    return ".1%" if is_a_share(scoring) else ".3f"


def exact_percent(share: float) -> str:
    """With all its digits, as a user may have set it."""
    return f"{100 * share:.10g}%"


def exact_amount(difference: float, scoring: str) -> str:
    """The same for a difference of two scores."""
    points = f"{100 * difference:.10g} point{'' if difference == 0.01 else 's'}"
    return f"{points if is_a_share(scoring) else format(difference, '.10g')} of {SCORES[scoring]}"


def measured_amount(difference: float, scoring: str) -> str:
    """To a tenth of a point or, if it is less than that, to its first digit."""
    return exact_amount(round(difference, 3) or float(f"{difference:.1g}"), scoring)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"
