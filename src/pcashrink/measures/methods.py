"""PCA beside its alternatives, all fitted inside the folds and measured on held-out rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, at_components, held
from pcashrink.config.catalog import CLASSIFIERS, Model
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
# One pass serves every k of these. A refitted model would double the run, and gets no baseline.
OTHER_MODELS = [model for model in CLASSIFIERS.values() if model.nested and model != KNN]


class Methods(FoldMeasure[tuple[pd.DataFrame, dict[str, Tally]]]):
    """The columns of methods.csv and, given a scorer of classes, each method's 5-NN tally.

    The random projection is also the null baseline of the `models`, so it is scored by each.
    """

    label = "other projections"

    def __init__(
        self, analysis: Analysis, scorer: Scorer | None, models: Sequence[Model] = ()
    ) -> None:
        super().__init__(analysis)
        self.scorer = scorer
        self.others = [model for model in models if model in OTHER_MODELS]

    def folds(self) -> list[int]:
        return self.affordable_folds()

    def on_fold(self, fold: Fold) -> Part:
        ks, part, seed = self.analysis.ks, {}, self.analysis.settings.seed
        pairs = differing_pairs(fold.unprojected(fold.test), PAIRS_PER_FOLD, seed)
        for method, fitted, onto in self._methods(fold):
            points = held(fitted.scores(fold.test[pairs.rows], onto))
            kept = np.array(list(distances_by_k(points, pairs.first, pairs.second)))
            part[method] = {
                "pairs": at_components(_shrinkage_sums(pairs.distances, kept), ks),
                "hits": self.scorer.on_fold(fitted, KNN, ks, onto) if self.scorer else {},
            }
            if self.scorer and method == "random":
                for model in self.others:
                    part[method][model.name] = self.scorer.on_fold(fitted, model, ks, onto)
        return part

    def add_up(self, parts: Sequence[Part]) -> tuple[pd.DataFrame, dict[str, Tally]]:
        tables, tallies = [], {}
        for method in parts[0]:
            sums = np.sum([part[method]["pairs"] for part in parts], axis=0)
            if self.scorer:
                tallies[method] = self._tally(KNN, [p[method].get("hits", {}) for p in parts])
            table = _method_table(method, sums, tallies.get(method))
            if self.scorer and method == "random":
                for model in self.others:
                    tally = self._tally(model, [p[method].get(model.name, {}) for p in parts])
                    table[f"{model.name}_accuracy"] = tally.score("accuracy").values
            if self.scorer and method == "fisher":  # it has one axis less than there are classes
                table = table.head(self.scorer.y.max())
            tables.append(table)
        return pd.concat(tables, ignore_index=True), tallies

    def _tally(self, model: Model, parts: Sequence[Part]) -> Tally:
        assert self.scorer
        return self.scorer.add_up(model, self.analysis.ks, self.folds(), parts)

    def _methods(self, fold: Fold) -> Iterator[tuple[str, Fold, Array | None]]:
        """Each method as a map from the computed scores. Dense rows have nothing beyond those."""
        whole, listed = fold.uncapped, fold.pca.n_components
        eigenvalues = fold.pca.eigenvalues
        yield "pca", fold, None
        yield "whitened", fold, np.diag(np.where(eigenvalues > 0, eigenvalues, 1) ** -0.5)
        if self.scorer:
            yield "fisher", whole, fisher_axes(whole.classes)[:, :listed]
        if whole.pca.is_complete:
            yield "random", whole, self._rotations[fold.index][:, :listed]
        else:
            yield "random", self._on_random_axes(fold), np.eye(listed)

    def _on_random_axes(self, fold: Fold) -> Fold:
        rng, pca = np.random.default_rng([self.analysis.settings.seed, fold.index]), fold.pca
        axes, varies = np.zeros(pca.components.shape), pca.scaler.varies
        axes[:, varies] = np.linalg.qr(rng.normal(size=(len(axes), varies.sum())).T).Q.T
        return replace(fold, computed=replace(pca, components=axes))

    @cached_property
    def _rotations(self) -> dict[int, Array]:
        """Drawn for all folds in turn, so that a shard's are those of a single job."""
        rng = np.random.default_rng(self.analysis.settings.seed)
        sizes = {index: self.analysis.fold(index).computed.n_components for index in self.folds()}
        return {index: random_rotation(size, rng) for index, size in sizes.items()}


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
            **{f"{model.name}_accuracy": np.nan for model in OTHER_MODELS},
        }
    )
