"""The search for the cheapest certified index, by branch and bound.

It rests on one assumption: fewer dimensions, or fewer bits of one kind, find no more neighbours.
Where that fails a cheaper index may go untried, but none is named without being measured.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf

from pcashrink.arrays import Array
from pcashrink.index.forecast import Bounds, Forecast, RoughRecall
from pcashrink.index.indexes import Index
from pcashrink.progress import working_on

Measure = Callable[[Sequence[Index]], Bounds]
WORTH_TRYING = 0.97  # the most that an index may take of the bytes of the cheapest so far
WORTH_A_FORECAST = 0.95  # the same for a forecast, which cannot tell finer steps apart
WORTH_A_PASS = 0.93  # and for a pass over a large collection
PASSES = 3


@dataclass(frozen=True)
class Narrowing:
    """`families` hold indexes by rising size. Only one of `precisions` may be the cheapest."""

    families: Sequence[Sequence[Index]]
    precisions: Collection[str]
    goal: float
    rows: int
    worth_trying: float = WORTH_TRYING

    def run(self, known: Bounds, measure: Measure) -> dict[Index, Array]:
        """What was known, and all that had to be measured."""
        bounds = dict(known)
        while True:
            probes = [next(self._probes(bounds, depth), None) for depth in _depths(bounds)]
            if not any(probes):
                return bounds
            with working_on(f"looking for a cheaper index, {len(bounds) - len(known)} tried"):
                bounds |= measure(list(dict.fromkeys(filter(None, probes))))

    def run_by_forecast(self, known: Bounds, measure: Measure, rough_recall: RoughRecall) -> None:
        """For a collection that takes long to search: only the expected winners are measured."""
        forecast = Forecast(known, rough_recall, self.goal)
        contest = replace(self, worth_trying=WORTH_A_FORECAST)
        for _ in range(PASSES):
            expected = contest.run(forecast.known, forecast.bounds)
            winners = []
            for depth in _depths(known):
                winner, so_far = (self.cheapest(b, depth) for b in (expected, forecast.known))
                if winner and self._cost(winner) <= WORTH_A_PASS * self._cost(so_far):
                    winners.append(winner)
            if not winners:
                break
            forecast.known |= measure(list(dict.fromkeys(winners)))
            leaders = [self.cheapest(forecast.known, depth) for depth in _depths(known)]
            if set(winners) <= set(leaders):  # so only their own k is still worth correcting
                leading = [each for each in contest.families if not set(winners).isdisjoint(each)]
                contest = replace(contest, families=leading)

    def _cost(self, index: Index | None) -> float:
        return index.total_bytes(self.rows) if index else inf

    def cheapest(self, bounds: Bounds, depth: int) -> Index | None:
        named = (i for i in bounds if i.code.precision in self.precisions and not i.renormalized)
        return min(
            (i for i in named if bounds[i][depth] >= self.goal), key=self._cost, default=None
        )

    def _probes(self, bounds: Bounds, depth: int) -> Iterator[Index]:
        """For each family that could still hold a cheaper index, the one to measure next."""
        cheapest = self.cheapest(bounds, depth)
        budget = self.worth_trying * self._cost(cheapest)
        passed = {index for index in bounds if bounds[index][depth] >= self.goal}
        failed = [i for i in bounds if i not in passed and i.pca and not i.renormalized]
        for family in filter(None, self.families):
            too_few = max((each.k for each in failed if _does_better(each, family[0])), default=0)
            untried = [i for i in family if i.k > too_few and self._cost(i) <= budget]
            if untried:
                # Most families are ruled out by their largest. The one that leads is bisected.
                leads = cheapest is not None and _are_kin(cheapest, family[0])
                yield untried[len(untried) // 2 if leads else -1]


def _depths(bounds: Bounds) -> range:
    return range(len(next(iter(bounds.values()))))


def _are_kin(first: Index, second: Index) -> bool:
    return (first.code, first.layout) == (second.code, second.layout)


def _does_better(first: Index, second: Index) -> bool:
    """Whether, at the same k, the first is expected to find at least what the second finds."""
    ours, theirs = first.code, second.code
    are_alike = ours.quantizer is theirs.quantizer and first.layout == second.layout
    is_finer = are_alike and ours.bits / ours.group > theirs.bits / theirs.group
    return ours.precision == "float32" or is_finer or _are_kin(first, second)
