"""One axis of a panel: the span of values that it covers, and the ruler that labels it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from pcashrink.arrays import Array

MARGIN = 0.05  # beyond the data, as a share of its range
NEAR_ZERO = 0.02  # the `asinh` scale is linear within this, and logarithmic beyond
Scale = Literal["linear", "log", "asinh"]
Marks = dict[float, str]
Room = Callable[[float, str], tuple[float, float]]  # where a label at a place starts and ends
Warp = Callable[[Array], Array]
WARPS: dict[Scale, tuple[Warp, Warp]] = {
    "linear": (np.positive, np.positive),
    "log": (lambda v: np.log10(np.where(v > 0, v, np.nan)), lambda v: 10.0**v),
    "asinh": (lambda v: np.arcsinh(v / NEAR_ZERO), lambda v: NEAR_ZERO * np.sinh(v)),
}


@dataclass
class Span:
    """Grows to cover the values that are drawn, unless `fixed` gives its start and end."""

    scale: Scale = "linear"
    fixed: tuple[float, float] | None = None
    lowest: float = np.inf
    highest: float = -np.inf

    def cover(self, values: ArrayLike) -> None:
        values = np.asarray(values, float)
        known = values[np.isfinite(values)]
        self.lowest = known.min(initial=self.lowest)
        self.highest = known.max(initial=self.highest)

    @property
    def limits(self) -> tuple[float, float]:
        if self.fixed:
            return self.fixed
        warp, back = WARPS[self.scale]
        low, high = warp(np.array([self.lowest, self.highest]))
        if not low <= high:
            low, high = 0, 1
        size = max(abs(low), abs(high)) or 1
        margin = MARGIN * (high - low if high - low > 1e-9 * size else size)
        start, end = back(np.array([low - margin, high + margin]))
        return start, end

    def place(self, values: ArrayLike) -> Array:
        """From 0 at the start to 1 at the end."""
        warp, _ = WARPS[self.scale]
        start, end = warp(np.array(self.limits, float))
        places: Array = (warp(np.asarray(values, float)) - start) / (end - start)
        return places


@dataclass(frozen=True)
class Ruler:
    label: str = ""
    percent: bool = False
    whole: bool = False
    ticks: Mapping[float, str] | None = None  # by default, round numbers
    line: bool = True  # a list of names has none

    def marks(self, span: Span, length: float, room: Room) -> Marks:
        """Labels by their distance along the axis, in points, less any that would touch another."""
        ticks = self._round(span, length) if self.ticks is None else self.ticks
        places = (length * span.place(list(ticks)).round(5)).tolist()
        marks, free = {}, -np.inf
        for place, text in sorted(zip(places, ticks.values(), strict=True)):
            start, end = room(place, text)
            if 0 <= place <= length and start >= free:
                marks[place], free = text, end
        return marks

    def _round(self, span: Span, length: float) -> dict[float, str]:
        low, high = sorted(span.limits)
        if span.scale == "log":
            powers = range(int(np.floor(np.log10(low))), int(np.log10(high)) + 1)
            steps = (1,) if high / low > 150 else (1, 3) if high / low > 12 else (1, 2, 5)
            values = [step * 10.0**power for power in powers for step in steps]
        else:
            spaces = int(np.clip(length // 22, 4, 6))
            locator = MaxNLocator(
                spaces, steps=[1, 2, 5, 10], integer=self.whole, min_n_ticks=3 - self.whole
            )
            values = [v for v in locator.tick_values(low, high) if not self.whole or v == int(v)]
        shown = _told_apart([100 * value if self.percent else value for value in values])
        return {v: text + "%" * self.percent for v, text in zip(values, shown, strict=True)}


def _told_apart(values: list[float]) -> list[str]:
    """Each value with as few digits as leave it true to a hundredth of a step."""
    slack = np.diff(values).min() / 100 if len(values) > 1 else 0
    digits = next(
        (n for n in range(5, 17) if all(abs(float(f"{v:.{n}g}") - v) <= slack for v in values)), 17
    )
    return [_compact(f"{value if abs(value) > slack else 0:.{digits}g}") for value in values]


def _compact(text: str) -> str:
    digits, _, exponent = text.partition("e")
    return (f"{digits}e{int(exponent)}" if exponent else text).replace("-", "−")
