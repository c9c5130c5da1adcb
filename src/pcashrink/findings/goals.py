"""The smallest k that meets a goal, scored on rows that took no part in choosing it.

A quarter of the rows is set aside. Cross-validation inside the rest chooses k. Then the
projection is fitted on that rest, and the rows set aside give the score and its interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pcashrink.arrays import Array, at_components, sample_rows
from pcashrink.classify.accuracy import Scorer, add_tallies
from pcashrink.classify.folds import Split, assign_folds, splits_of
from pcashrink.classify.nested import NESTED
from pcashrink.classify.tally import Tally
from pcashrink.geometry.neighbors import query_recall
from pcashrink.geometry.pairs import differing_pairs, distances_by_k
from pcashrink.geometry.work import query_count
from pcashrink.parallel import with_progress
from pcashrink.projection.pca import ProjectedSplit, project_split

PAIR_SHARE = 0.95  # of pairs that must shrink by less than the goal
FEWEST_ROWS = 12
FEWEST_GROUPS = 4
INNER_FOLDS = 5
QUERIES = 2_000
PAIRS = 50_000


@dataclass(frozen=True)
class Goals:
    """Thresholds: accuracy that may be lost, recall to reach, relative shrinkage to allow."""

    accuracy: float = 0.01
    recall: float = 0.9
    shrinkage: float = 0.05


@dataclass
class Evidence:
    """Held-out measurements for every k, added up over splits."""

    recall: list[Array] = field(default_factory=list)  # for each split: queries x k
    within_goal: list[Array] = field(default_factory=list)  # for each split: pairs, by k
    pairs: int = 0
    tallies: dict[str, Tally] = field(default_factory=dict)


@dataclass(frozen=True)
class Chooser:
    X: Array
    y: Array | None
    groups: Array | None
    rank: int
    scaling: str
    metric: str
    goals: Goals
    neighbors: int
    classifiers: Sequence[str]
    seed: int
    threads: int

    def choose(self) -> dict[str, dict[str, Any]]:
        """For each goal: k, its held-out score with an interval, and a note."""
        rows = len(self.X)
        if rows < FEWEST_ROWS or self._independent(np.arange(rows)) < FEWEST_GROUPS:
            note = f"needs {FEWEST_ROWS} rows, in {FEWEST_GROUPS} groups if any, to set some aside"
            return {goal: {"note": note} for goal in ("accuracy", "recall", "shrinkage")}
        choosing, aside = outer = self._splits(np.arange(rows), 4)[0]
        # A classifier that is refitted has no accuracy between the ks of its grid.
        names = [name for name in self.classifiers if name in NESTED] or self.classifiers
        inner = self._measure(self._splits(choosing, INNER_FOLDS), names)
        best = max(inner.tallies, key=lambda name: inner.tallies[name].accuracy[-1], default=None)
        final = self._measure([outer], [best] if best else [])
        return {
            "accuracy": self._accuracy(inner.tallies[best], final.tallies[best], best)
            if best
            else {"note": "needs a target with classes"},
            "recall": self._recall(inner, final, aside),
            "shrinkage": self._shrinkage(inner, final, aside),
        }

    def _splits(self, rows: Array, folds: int) -> list[Split]:
        y, groups = (None if each is None else each[rows] for each in (self.y, self.groups))
        assigned = assign_folds(len(rows), y, groups, folds, 1, self.seed)
        return [(rows[train], rows[test]) for train, test in splits_of(assigned)]

    def _independent(self, rows: Array) -> int:
        return len(rows if self.groups is None else np.unique(self.groups[rows]))

    def _measure(self, splits: Sequence[Split], classifiers: Sequence[str]) -> Evidence:
        evidence = Evidence()
        scorer = None
        if self.y is not None:
            scorer = Scorer(self.y, self.rank, self.groups, seed=self.seed, threads=self.threads)
        for split in with_progress(splits, [1] * len(splits), f"{self.scaling} folds"):
            projected = project_split(self.X, *split, self.scaling, self.metric, self.threads)
            self._add_geometry(evidence, projected, len(splits))
            if scorer:
                named = {name: name for name in classifiers}
                add_tallies(evidence.tallies, scorer.score_all(named, split, projected))
            del projected
        return evidence

    def _add_geometry(self, evidence: Evidence, projected: ProjectedSplit, splits: int) -> None:
        ks, test = np.arange(1, self.rank + 1), projected.test
        budget = min(QUERIES, query_count(len(self.X), self.rank))
        queries = test[sample_rows(len(test), max(1, budget // splits), self.seed)]
        new = np.full(len(queries), -1)
        # Recall is easier among fewer rows. Fewer neighbours give the whole table's radius back.
        count = max(1, round(self.neighbors * len(projected.train) / len(self.X)))
        recall = query_recall(projected.train, queries, new, count, self.metric, self.threads)
        evidence.recall.append(at_components(recall, ks))
        first, second, full = differing_pairs(projected.test_rows, PAIRS // splits, self.seed)
        least = full * (1 - self.goals.shrinkage)
        within = [np.sum(kept > least) for kept in distances_by_k(test, first, second)]
        evidence.within_goal.append(at_components(np.array(within), ks))
        evidence.pairs += len(full)

    def _accuracy(self, inner: Tally, final: Tally, classifier: str) -> dict[str, Any]:
        full = inner.accuracy[-1]
        place = _first_reaching(inner.accuracy, full - self.goals.accuracy)
        chance = inner.by_class[:, -1].max() / inner.by_class[:, -1].sum()
        learns = full - 2 * inner.standard_error[-1] > chance
        return {
            "k": int(inner.ks[place]),
            "classifier": classifier,
            "goal": final.accuracy[-1] - self.goals.accuracy,
            **_score(final.accuracy[place], self._independent(np.flatnonzero(final.scored))),
            "note": "" if learns else "no classifier clearly beats naming the commonest class",
        }

    def _recall(self, inner: Evidence, final: Evidence, aside: Array) -> dict[str, Any]:
        if len(self.X) <= 3 * self.neighbors:
            return {"note": f"needs over three times as many rows as {self.neighbors} neighbours"}
        place = _first_reaching(np.vstack(inner.recall).mean(axis=0), self.goals.recall)
        recall = final.recall[0][:, place]
        units = min(len(recall), self._independent(aside))
        return {"k": place + 1, "goal": self.goals.recall, **_score(recall.mean(), units)}

    def _shrinkage(self, inner: Evidence, final: Evidence, aside: Array) -> dict[str, Any]:
        if not (inner.pairs and final.pairs):
            return {"note": "too few held-out rows differ"}
        shares = np.sum(inner.within_goal, axis=0) / inner.pairs
        place = _first_reaching(shares, PAIR_SHARE)
        # Pairs share rows. Counting only disjoint pairs can only widen the interval (Hoeffding).
        units = max(1, min(final.pairs, self._independent(aside) // 2))
        return {
            "k": place + 1,
            "goal": PAIR_SHARE,
            **_score(final.within_goal[0][place] / final.pairs, units),
            "note": ""
            if shares[place] >= PAIR_SHARE
            else "no k meets the goal for new rows: too much of each lies outside the components",
        }


def _first_reaching(curve: Array, level: float) -> int:
    """The first place at which the curve reaches the level; its last place if it never does."""
    reached = curve >= level - 1e-12
    return int(np.argmax(reached)) if reached.any() else len(curve) - 1


def _score(share: float, units: int) -> dict[str, float]:
    """A mean of values in [0, 1], with Wilson's 95% interval, which errs on the wide side."""
    z2 = 1.959964**2 / units
    centre = (share + z2 / 2) / (1 + z2)
    reach = np.sqrt(z2 * share * (1 - share) + z2**2 / 4) / (1 + z2)
    low, high = np.clip([centre - reach, centre + reach], [0, share], [share, 1])
    return {"score": share, "score_low": low, "score_high": high}
