"""The search for the cheapest certified index, by branch and bound.

It rests on one assumption: fewer dimensions, or fewer bits of one kind, find no more neighbours.
Where that fails a cheaper index may go untried, but none is named without being measured.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf

import numpy as np

from pcashrink.arrays import Array
from pcashrink.index.indexes import Index

Bounds = Mapping[Index, Array]  # each index's certified recall, without rescoring and with it
Measure = Callable[[Sequence[Index]], Bounds]
WORTH_TRYING = 0.97  # the most that an index may take of the bytes of the cheapest so far
PASSES = 4  # over a large collection


@dataclass(frozen=True)
class Narrowing:
    """`families` hold indexes by rising size. Only one of `precisions` may be the cheapest."""

    families: Sequence[Sequence[Index]]
    precisions: Collection[str]
    goal: float
    rows: int

    def run(self, known: Bounds, measure: Measure) -> dict[Index, Array]:
        """What was known, and all that had to be measured."""
        bounds = dict(known)
        while True:
            probes = [next(self._probes(bounds, depth), None) for depth in _depths(bounds)]
            if not any(probes):
                return bounds
            bounds |= measure(list(dict.fromkeys(filter(None, probes))))

    def run_by_forecast(
        self, known: Bounds, measure: Measure, rough_recall: Callable[[Sequence[Index]], Array]
    ) -> None:
        """For a collection that takes long to search: only the expected winners are measured.

        `rough_recall` is quick, and rises with the true one. The float32 indexes, for which both
        are known, translate it. Each measurement then corrects the next forecast.
        """
        bounds = dict(known)
        guides = [index for index in known if _is_exact(index) and not index.renormalized]
        rough = dict(zip(guides, rough_recall(guides), strict=True))
        order = sorted(guides, key=rough.__getitem__)
        scale, true = [rough[index] for index in order], np.array([known[i] for i in order]).T
        surprises: dict[object, Array] = {}

        @cache
        def translated(index: Index) -> Array:
            (recall,) = rough_recall([index])
            return np.array([np.interp(recall, scale, by_depth) for by_depth in true])

        def forecast(indexes: Sequence[Index]) -> Bounds:
            return {i: translated(i) + surprises.get(i.code, 0) for i in indexes}

        for _ in range(PASSES):
            expected = self.run(bounds, forecast)
            winners = [self._cheapest(expected, depth) for depth in _depths(bounds)]
            if not (untried := [i for i in dict.fromkeys(winners) if i and i not in bounds]):
                break
            bounds |= measure(untried)
            surprises |= {index.code: bounds[index] - translated(index) for index in untried}

    def _cost(self, index: Index) -> float:
        return index.total_bytes(self.rows)

    def _cheapest(self, bounds: Bounds, depth: int) -> Index | None:
        named = (i for i in bounds if i.code.precision in self.precisions and not i.renormalized)
        return min((i for i in named if bounds[i][depth] >= self.goal), key=self._cost, default=None)

    def _probes(self, bounds: Bounds, depth: int) -> Iterator[Index]:
        """For each family that could still hold a cheaper index, the one to measure next."""
        cheapest = self._cheapest(bounds, depth)
        budget = WORTH_TRYING * self._cost(cheapest) if cheapest else inf
        failed = [i for i in bounds if bounds[i][depth] < self.goal and i.pca and not i.renormalized]
        for family in filter(None, self.families):
            too_few = max((each.k for each in failed if _does_better(each, family[0])), default=0)
            untried = [i for i in family if i.k > too_few and self._cost(i) <= budget]
            if untried:
                # Most families are ruled out by their largest. The one that leads is bisected.
                leads = cheapest is not None and _are_kin(cheapest, family[0])
                yield untried[len(untried) // 2 if leads else -1]


def _depths(bounds: Bounds) -> range:
    return range(len(next(iter(bounds.values()))))


def _is_exact(index: Index) -> bool:
    return index.code.precision == "float32"


def _are_kin(first: Index, second: Index) -> bool:
    return (first.code, first.layout) == (second.code, second.layout)


def _does_better(first: Index, second: Index) -> bool:
    """Whether, at the same k, the first is expected to find at least what the second finds."""
    ours, theirs = first.code, second.code
    has_more_bits = ours.bits / ours.group > theirs.bits / theirs.group
    is_finer = ours.quantizer is theirs.quantizer and first.layout == second.layout and has_more_bits
    return _is_exact(first) or is_finer or _are_kin(first, second)
