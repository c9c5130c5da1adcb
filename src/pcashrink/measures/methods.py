"""PCA beside its alternatives, all fitted inside the folds and measured on held-out rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, at_components, held
from pcashrink.config.catalog import CLASSIFIERS
from pcashrink.core.analysis import Analysis
from pcashrink.core.fisher import fisher_axes
from pcashrink.core.fold import Fold
from pcashrink.core.linalg import random_rotation
from pcashrink.core.measure import FoldMeasure, Part
from pcashrink.kernels.pairs.distances import differing_pairs, distances_by_k
from pcashrink.measures.scorer import Scorer
from pcashrink.measures.tally import Tally

PAIRS_PER_FOLD = 2_000
KNN = CLASSIFIERS["knn"]


class Methods(FoldMeasure[tuple[pd.DataFrame, dict[str, Tally]]]):
    """The columns of methods.csv and, given a scorer of classes, each method's 5-NN tally."""

    label = "other projections"

    def __init__(self, analysis: Analysis, scorer: Scorer | None) -> None:
        analysis.require_all_components()
        super().__init__(analysis)
        self.scorer = scorer

    def folds(self) -> list[int]:
        return self.affordable_folds()

    def on_fold(self, fold: Fold) -> Part:
        ks, part = self.analysis.ks, {}
        pairs = differing_pairs(fold.scaled(fold.test), PAIRS_PER_FOLD, self.analysis.settings.seed)
        for method, onto in self._methods(fold):
            points = held(fold.scores(fold.test[pairs.rows], onto))
            kept = np.array(list(distances_by_k(points, pairs.first, pairs.second)))
            part[method] = {
                "pairs": at_components(_shrinkage_sums(pairs.distances, kept), ks),
                "hits": self.scorer.on_fold(fold, KNN, ks, onto) if self.scorer else {},
            }
        return part

    def add_up(self, parts: Sequence[Part]) -> tuple[pd.DataFrame, dict[str, Tally]]:
        tables, tallies = [], {}
        for method in parts[0]:
            sums = np.sum([part[method]["pairs"] for part in parts], axis=0)
            if self.scorer:
                hits = [part[method].get("hits", {}) for part in parts]
                tallies[method] = self.scorer.add_up(KNN, self.analysis.ks, self.folds(), hits)
            table = _method_table(method, sums, tallies.get(method))
            if self.scorer and method == "fisher":  # it has one axis less than there are classes
                table = table.head(self.scorer.y.max())
            tables.append(table)
        return pd.concat(tables, ignore_index=True), tallies

    def _methods(self, fold: Fold) -> Iterator[tuple[str, Array | None]]:
        """Each method as a map from PCA's scores, which span all that the training rows do."""
        eigenvalues = fold.pca.eigenvalues
        yield "pca", None
        yield "whitened", np.diag(np.where(eigenvalues > 0, eigenvalues, 1) ** -0.5)
        if self.scorer:
            yield "fisher", fisher_axes(fold.classes())
        yield "random", self._rotations[fold.index]

    @cached_property
    def _rotations(self) -> dict[int, Array]:
        """Drawn for all folds in turn, so that a shard's are those of a single job."""
        rng = np.random.default_rng(self.analysis.settings.seed)
        return {i: random_rotation(self.analysis.fold(i).rank, rng) for i in self.folds()}


def _shrinkage_sums(full: Array, kept: Array) -> Array:
    shrinkage = full - kept
    relative = shrinkage / full
    terms = [np.ones_like(relative), shrinkage, relative, relative < -1e-9]
    return np.array([term.sum(axis=1) for term in terms])


def _method_table(method: str, sums: Array, tally: Tally | None) -> pd.DataFrame:
    pairs = sums[0].astype(int)
    shrinkage, relative, lengthened = sums[1:] / np.where(pairs > 0, pairs, np.nan)
    score = tally.score("accuracy") if tally else None
    return pd.DataFrame(
        {
            "method": method,
            "k": np.arange(1, len(pairs) + 1),
            "pairs": pairs,
            "mean_shrinkage": shrinkage,
            "mean_relative_shrinkage": relative,
            "lengthened": lengthened,
            "scored_rows": tally.scored_rows if tally else 0,
            "accuracy": score.values if score else np.nan,
            "accuracy_se": score.standard_error if score else np.nan,
        }
    )
