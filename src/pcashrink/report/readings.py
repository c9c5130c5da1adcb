"""Values read off the curves: at a few k for the page's text, and at every k for its charts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcashrink.arrays import Array
from pcashrink.certify.bounds import Z_95
from pcashrink.report.curves import Curve, MeasureCurves

CHARTED = ("signal", "accuracy", "recall", "shrinkage", "variance")
LISTED_KS = 14
STEPS = 10**6  # a curve travels as whole millionths of its unit


@dataclass(frozen=True)
class Reading:
    number: float
    value: str
    interval: str = ""


def reading(measure: MeasureCurves, curve: Curve, k: int) -> Reading | None:
    """None at a k that the curve skips."""
    if not len(places := np.flatnonzero(curve.ks == k)):
        return None
    place = places[0]
    low, high = (measure.show(end[place]) for end in curve.band(measure.kind))
    value = float(curve.values[place])
    return Reading(value, measure.show(value), f"{low} to {high}" if low != high else "")


def nearest_k(curve: Curve, k: int) -> int:
    return int(curve.ks[np.abs(curve.ks - k).argmin()])


def first_at_goal(measure: MeasureCurves) -> int | None:
    """The smallest k at which the measure's leading curve meets its goal, as measured."""
    if measure.goal is None:
        return None
    curve, sign = measure.curves[0], -1 if measure.name == "shrinkage" else 1
    ks = curve.ks[sign * curve.values >= sign * measure.goal]
    return int(ks[0]) if len(ks) else None


def listed_ks(answer: Mapping[str, Any], measures: Mapping[str, MeasureCurves]) -> list[int]:
    """The k for a printed table: the answer's, and a spread of those that every curve has."""
    ks = min((measures[name].curves[0].ks for name in CHARTED if name in measures), key=len)
    if len(ks) > LISTED_KS:
        ks = ks[np.searchsorted(ks, np.geomspace(ks[0], ks[-1], LISTED_KS).round())]
    fallback = [answer["fallback"]["k"]] if answer["fallback"] else []
    return sorted({*ks.tolist(), answer["k"], *fallback})


def chart_data(
    answer: Mapping[str, Any],
    ranks: Mapping[str, int],
    measures_by_scaling: Mapping[str, Mapping[str, MeasureCurves]],
) -> dict[str, object]:
    """What explorer.js draws and reads."""
    return {
        "answer": {key: value for key, value in answer.items() if key != "cheapest"},
        "ranks": ranks,
        "z95": Z_95,
        "measures": {
            scaling: [_packed(measure) for measure in measures.values()]
            for scaling, measures in measures_by_scaling.items()
        },
    }


def _packed(measure: MeasureCurves) -> dict[str, object]:
    return vars(measure) | {
        "floor": measure.floor,
        "goal_text": measure.goal_text,
        "curves": [
            {"label": curve.label, "colour": curve.colour, "ks": _ks(curve)}
            | _packed_values(curve, measure)
            for curve in measure.curves
        ],
    }


def _ks(curve: Curve) -> int | list[int]:
    """Only their count, if none is skipped."""
    return (
        len(curve.ks) if np.array_equal(curve.ks - 1, range(len(curve.ks))) else curve.ks.tolist()
    )


def _packed_values(curve: Curve, measure: MeasureCurves) -> dict[str, object]:
    """Distances span many orders of magnitude, and keep their leading digits instead."""
    if measure.kind != "distance":
        return {"values": _steps(curve.values), "se": _steps(curve.se)}
    return {"values": _digits(curve.values), "se": _digits(curve.se)}


def _steps(values: Array) -> dict[str, object]:
    """Differences of whole numbers, which take a third of the room of the values."""
    differences = np.diff(np.round(STEPS * values), prepend=0)
    return {"per_unit": STEPS, "steps": [int(step) for step in np.trim_zeros(differences, "b")]}


def _digits(values: Array) -> list[float]:
    return [float(f"{value:.3g}") for value in np.trim_zeros(values, "b")]
