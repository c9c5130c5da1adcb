"""search.csv: recall against bytes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, Rows, held
from pcashrink.config.engines import precisions_to_try
from pcashrink.core.analysis import Analysis
from pcashrink.core.calibration import Z_CHEAPEST_INDEX
from pcashrink.core.measure import Measure, Part, Shard
from pcashrink.core.pca import PCA
from pcashrink.index.collection import Collection
from pcashrink.index.engines import codes_of
from pcashrink.index.forecast import Bounds
from pcashrink.index.indexes import Index, families, grid
from pcashrink.index.narrowing import Narrowing
from pcashrink.measures.score import mean_score
from pcashrink.measures.search_trials import Grades, Trial, trials_of
from pcashrink.sparse import is_implicit

COLUMNS = (
    *("pca", "k", "precision", "bytes", "rescored", "recall", "recall_se", "ndcg"),
    *("recall_low", "renormalized", "rotation_seed", "queries"),
    *("total_bytes", "rotation", "centred", "factory"),
)
FINE_GRID_WORK = 5 * 10**9  # the most queries x rows x dimensions that get the fine grid of k
MOST_PROBED_ROWS = 10_000  # in more, or in several trials, the search goes by a forecast
MOST_HELD_CELLS = 2**22  # of a collection, which is otherwise scaled anew for each search
FLOAT32_LENGTHS = (1e-15, 1e15)  # of vectors whose products single precision can hold


class Search(Measure[pd.DataFrame]):
    """Recall and nDCG of an engine's indexes: those of a grid, and then any that may be cheaper.

    Parameters
    ----------
    analysis : Analysis
    certified_k : int, optional
        The k that meets the goal in float32. It joins the grid, with a few just above it.

    Examples
    --------
    >>> from pcashrink.core.dataset import Dataset
    >>> from pcashrink.config.settings import Settings
    >>> X = np.random.default_rng(0).normal(size=(200, 16))
    >>> table = Search(Analysis(Dataset(X, queries=X[:50] + 1), Settings())).run()
    >>> table.query("not pca and rescored == 0")["bytes"].tolist()
    [64, 32, 16, 8, 2]
    """

    def __init__(self, analysis: Analysis, certified_k: int | None = None) -> None:
        super().__init__(analysis)
        settings, self.certified_k = analysis.settings, certified_k
        vectors: Rows = analysis.projection.scaler.scaled(analysis.X)
        if analysis.X.size <= MOST_HELD_CELLS:
            vectors = held(vectors)
        self.collection = Collection(vectors, settings.metric, analysis.threads)
        self.codes = codes_of(settings.engine or "faiss", self.collection.euclidean)

    @cached_property
    def precisions(self) -> list[str]:
        """Those that may be named. A vector beyond float16's range could not even be stored."""
        settings = self.analysis.settings
        asked = precisions_to_try(settings.engine or "faiss", settings.precisions)
        overflows = self.collection.greatest_length > float(np.finfo(np.float16).max)
        return [name for name in asked if not (name == "float16" and overflows)]

    @cached_property
    def trials(self) -> list[Trial]:
        (floats,) = (code for code in self.codes if code.precision == "float32")
        return trials_of(self.analysis, self.collection, Index(False, self._width, floats))

    @cached_property
    def grid(self) -> list[Index]:
        """With float32, which guides the search even where it may not be named."""
        analysis, settings = self.analysis, self.analysis.settings
        codes = [code for code in self.codes if code.precision in ("float32", *self.precisions)]
        coarse = len(self.trials[0].asked) * analysis.X.size > FINE_GRID_WORK and not settings.exact
        rank = analysis.n_components
        return grid(codes, self._width, rank, self.certified_k, coarse, settings.metric)

    @cached_property
    def narrowing(self) -> Narrowing:
        analysis, settings = self.analysis, self.analysis.settings
        rank, rows = analysis.n_components, analysis.rows
        candidates = families(self.codes, self.precisions, rank, rows, settings.metric)
        return Narrowing(candidates, self.precisions, settings.goals.recall, rows)

    def part(self, shard: Shard) -> Part:
        """The grid's grades, for this shard's blocks of queries."""
        part: Part = {}
        turns = count()
        for place, trial in enumerate(self.trials if self._can_be_indexed else ()):
            blocks = range(len(trial.blocks))
            mine = [block for block in blocks if next(turns) % shard.count == shard.index]
            graded = zip(mine, trial.grade(self.grid, mine), strict=True)
            part |= {f"{place}_{block}": grades for block, grades in graded}
        return part

    def total(self, parts: Sequence[Part]) -> pd.DataFrame:
        if not (by_block := {key: grades for part in parts for key, grades in part.items()}):
            return pd.DataFrame(columns=COLUMNS)
        of_the_grid = [
            [by_block[f"{place}_{block}"] for block in range(len(trial.blocks))]
            for place, trial in enumerate(self.trials)
        ]
        summaries = self._summaries(self.grid, of_the_grid)

        def measure(indexes: Sequence[Index]) -> Bounds:
            graded = [list(trial.grade(indexes, trial.pilot)) for trial in self.trials]
            summaries.update(self._summaries(indexes, graded))
            return {index: summaries[index]["recall_low"] for index in indexes}

        known = {index: summary["recall_low"] for index, summary in summaries.items()}
        if self.analysis.rows <= MOST_PROBED_ROWS and len(self.trials) == 1:
            self.narrowing.run(known, measure)
        else:
            self.narrowing.run_by_forecast(known, measure, self.trials[0].rough_recall)
        return self._table(summaries)

    def projection_of(self, row: Mapping[str, Any]) -> PCA:
        """What gives the vectors that a row of the table stores."""
        pca, index = self.analysis.computed, Index.of_row(row, self.codes)
        axes = self.trials[0].scan.spaces.axes(index).astype(float)
        variances = (axes @ pca.components.T) ** 2 @ pca.eigenvalues
        mean = self.collection.mean * pca.scaler.scale if row["centred"] else pca.scaler.mean
        left = pca.eigenvalues.sum() + pca.residual_variance - variances.sum()
        return PCA(replace(pca.scaler, mean=mean), axes, variances, pca.rank, left, pca.recipe)

    @property
    def _width(self) -> int:
        return int(self.analysis.X.shape[1])

    @property
    def _can_be_indexed(self) -> bool:
        """These indexes store dense vectors, and search them in single precision."""
        length = np.sqrt(self.analysis.computed.eigenvalues.sum())
        return FLOAT32_LENGTHS[0] < length < FLOAT32_LENGTHS[1] and not is_implicit(self.analysis.X)

    def _summaries(
        self, indexes: Sequence[Index], graded: Sequence[Sequence[Grades]]
    ) -> dict[Index, dict[str, Array]]:
        """Each index's figures by depth, from each trial's first blocks."""
        recall, ndcg = (_joined(graded[0], key) for key in ("recall", "ndcg"))
        low = certified_recall(recall)
        if held_out := [block for of_a_trial in graded[1:] for block in of_a_trial]:
            pairs = zip(self.trials[1:], graded[1:], strict=True)
            rows = np.concatenate([rows for t, each in pairs for rows in t.blocks[: len(each)]])
            groups = None if (units := self.analysis.data.units) is None else units[rows]
            low = np.minimum(low, certified_recall(_joined(held_out, "recall"), groups))
        if indexes[0] == self.trials[0].exact_index and np.all(recall[:, 0] == 1):
            low[0] = 1  # the vectors as they are: any query would find its own neighbours
        judged = ndcg[~np.isnan(ndcg[:, 0, 0])]
        figures = {
            "recall": recall.mean(axis=0),
            "recall_se": recall.std(axis=0) / np.sqrt(len(recall)),
            "ndcg": judged.mean(axis=0) if len(judged) else ndcg[0],
            "recall_low": low,
            "queries": np.full(low.shape, len(recall)),
        }
        return {
            index: {name: values[place] for name, values in figures.items()}
            for place, index in enumerate(indexes)
        }

    def _table(self, summaries: Mapping[Index, Mapping[str, Array]]) -> pd.DataFrame:
        rows, trial = [], self.trials[0]
        for index, summary in summaries.items():
            if index.renormalized or index.code.precision not in self.precisions:
                continue
            cells = index.describe(self.analysis.rows, self.analysis.settings.seed)
            twin = summaries.get(replace(index, renormalized=True))
            for depth, rescored in enumerate([0, *trial.depths[1:]]):
                again = twin["recall"][depth] if twin else np.nan
                measured = {name: values[depth] for name, values in summary.items()}
                rows.append(cells | measured | {"rescored": rescored, "renormalized": again})
        return pd.DataFrame(rows, columns=COLUMNS).astype({"rotation_seed": "Int64"})


def certified_recall(recall: Array, groups: Array | None = None) -> Array:
    """The bound, from recall by query, index and depth."""
    score = mean_score(recall.reshape(len(recall), -1), groups)
    low = score.values - Z_CHEAPEST_INDEX * score.error
    return np.asarray(low.clip(min=0).reshape(recall.shape[1:]))


def _joined(blocks: Iterable[Grades], key: str) -> Array:
    return np.concatenate([block[key] for block in blocks])
