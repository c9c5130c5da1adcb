"""A guess at an index's certified recall, which spares a pass over a large collection."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pcashrink.arrays import Array
from pcashrink.index.indexes import Index

Bounds = Mapping[Index, Array]  # each index's certified recall, without rescoring and with it
RoughRecall = Callable[[Sequence[Index]], Array]  # by index and depth, from a part of the rows
CAUTION = 0.03  # of the recall that may be lost, so that a first guess is more often enough


class Forecast:
    """The rough recall, corrected by how far it is off for a known index near the goal."""

    def __init__(self, known: Bounds, rough_recall: RoughRecall, goal: float) -> None:
        self.known = {index: low for index, low in known.items() if not index.renormalized}
        self.rough_recall, self.goal = rough_recall, goal
        self._rough: dict[Index, Array] = {}

    def bounds(self, indexes: Sequence[Index]) -> Bounds:
        depths = range(len(next(iter(self.known.values()))))
        witnesses = {index: [self._witness(index, depth) for depth in depths] for index in indexes}
        needed = dict.fromkeys([*indexes, *(each for row in witnesses.values() for each in row)])
        if new := [index for index in needed if index not in self._rough]:
            self._rough |= zip(new, self.rough_recall(new), strict=True)

        def bound(index: Index) -> Array:
            pairs = enumerate(witnesses[index])
            errors = [self.known[each][depth] - self._rough[each][depth] for depth, each in pairs]
            return np.asarray(self._rough[index] + errors - CAUTION * (1 - self.goal))

        return {index: bound(index) for index in indexes}

    def _witness(self, index: Index, depth: int) -> Index:
        """Of the same code if any is known, as that errs most alike, and otherwise in float32."""
        alike = [other for other in self.known if other.pca and other.code == index.code]
        floats = [other for other in self.known if other.code.precision == "float32"]
        return min(alike or floats, key=lambda other: abs(self.known[other][depth] - self.goal))
