"""search.csv: recall against bytes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, blocks, sample_rows
from pcashrink.core.analysis import Analysis
from pcashrink.core.calibration import Z_CHEAPEST_INDEX
from pcashrink.core.folds import assign_folds
from pcashrink.core.measure import Measure, Part, Shard
from pcashrink.index import grading
from pcashrink.index.indexes import Index, indexes_to_try
from pcashrink.index.ndcg import Judgments
from pcashrink.index.scan import Scan
from pcashrink.measures.score import mean_score
from pcashrink.parallel import ordered_map
from pcashrink.sparse import is_implicit

COLUMNS = (
    *("pca", "k", "precision", "bytes", "rescored", "recall", "recall_se", "ndcg"),
    *("recall_low", "renormalized", "rotation_seed", "queries"),
)
GRADES = ("recall", "ndcg")  # of each query, by row of the table
SHORTLIST = 4  # times the neighbours
DOCUMENT_QUERIES = 1_000  # unless `exact`
FINE_GRID_WORK = 5 * 10**10  # the most queries x rows x dimensions that get the fine grid of k
FOLDS = 5
BLOCK = 256  # queries in one matrix product. Shards take whole blocks, so they change no digit
MOST_LISTED = 2**24  # rows in the shortlists of one pass over the collection
FLOAT32_LENGTHS = (1e-15, 1e15)  # of vectors whose products single precision can hold


@dataclass(frozen=True)
class Trial:
    """Queries, by their numbers, that are searched under one projection."""

    asked: Array
    held_out: Array | None = None  # the rows that the projection must not have seen


class Search(Measure[pd.DataFrame]):
    """Recall and nDCG of each index, under `cosine` or `dot`.

    Without queries, documents are searched against the others. They helped to fit the PCA, as
    new ones will not have, so they are searched again under one that never saw them, for the bound.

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
    >>> table = Search(Analysis(Dataset(X, queries=X[:50] + 1), Settings(metric="dot"))).run()
    >>> table.query("not pca and rescored == 0")["bytes"].tolist()
    [64, 32, 16, 8, 2]
    """

    def __init__(self, analysis: Analysis, certified_k: int | None = None) -> None:
        super().__init__(analysis)
        data, settings, scaler = analysis.data, analysis.settings, analysis.projection.scaler
        self.vectors = scaler.scaled(analysis.X)
        self.by_document = data.queries is None
        preprocessed = analysis.projection.preprocessed
        self.queries = analysis.X if data.queries is None else preprocessed(data.queries)
        self.judgments = None if data.relevance is None else Judgments(data.relevance)
        self.count = min(settings.neighbors, analysis.rows - self.by_document)
        self.shortlist = min(SHORTLIST * self.count, analysis.rows - self.by_document)
        work = len(self.trials[0].asked) * analysis.X.size
        self.indexes = indexes_to_try(
            analysis.X.shape[1],
            analysis.n_components,
            certified_k,
            coarse=work > FINE_GRID_WORK and not settings.exact,
            cosine=settings.metric == "cosine",
        )

    @cached_property
    def trials(self) -> list[Trial]:
        """First the one with the exported projection, then those that hold their queries out."""
        analysis, groups = self.analysis, self.analysis.data.units
        rows, seed = analysis.rows, analysis.settings.seed
        if not self.by_document:
            return [Trial(np.arange(len(self.queries)))]
        asked = sample_rows(rows, rows if analysis.settings.exact else DOCUMENT_QUERIES, seed)
        fold_of = assign_folds(rows, None, groups, FOLDS, 1, seed)[0]
        trials, wanted = [Trial(asked)], len(asked)
        for fold in np.unique(fold_of):  # as few as will do: each is a pass over the collection
            members = np.flatnonzero(fold_of == fold)
            chosen = members[sample_rows(len(members), wanted, seed)]
            held_out = chosen if groups is None else np.flatnonzero(np.isin(groups, groups[chosen]))
            trials.append(Trial(chosen, held_out))
            wanted -= len(chosen)
            if wanted == 0:
                break
        return trials

    def part(self, shard: Shard) -> Part:
        part: Part = {}
        first_block = 0
        for trial in self.trials if self._can_be_indexed else ():
            size = min(BLOCK, ceil(len(trial.asked) / 4), self._queries_in_a_pass)
            numbered = enumerate(blocks(len(trial.asked), size), first_block)
            mine = {
                str(number): trial.asked[block]
                for number, block in numbered
                if number % shard.count == shard.index
            }
            first_block += ceil(len(trial.asked) / size)
            if mine:
                part |= zip(mine, self._search(trial, list(mine.values())), strict=True)
        return part

    def total(self, parts: Sequence[Part]) -> pd.DataFrame:
        by_number = {int(number): block for part in parts for number, block in part.items()}
        if not by_number:
            return pd.DataFrame(columns=COLUMNS)
        graded = [by_number[number] for number in sorted(by_number)]
        of_all_trials, ndcg = (np.vstack([each[key] for each in graded]) for key in GRADES)
        recall, held_out = np.split(of_all_trials, [len(self.trials[0].asked)])
        table = pd.DataFrame([row for index in self.indexes for row in self._rows_of(index)])
        table = table.astype({"rotation_seed": "Int64"}).assign(
            recall=recall.mean(axis=0),
            recall_se=recall.std(axis=0) / np.sqrt(len(recall)),
            ndcg=pd.DataFrame(ndcg).mean(),
            recall_low=self._bound(recall, held_out),
            queries=len(recall),
        )
        return _with_renormalized(table)[list(COLUMNS)]

    def _bound(self, recall: Array, held_out: Array) -> Array:
        scores = [mean_score(recall)]
        if len(held_out):
            groups = self.analysis.data.units
            rows = np.concatenate([trial.asked for trial in self.trials[1:]])
            scores.append(mean_score(held_out, None if groups is None else groups[rows]))
        bounds = [each.values - Z_CHEAPEST_INDEX * each.error for each in scores]
        low: Array = np.min(bounds, axis=0)
        if np.all(recall[:, :2] == 1):
            low[:2] = 1  # the vectors as they are: any query would find its own neighbours
        return low.clip(min=0)

    @property
    def _queries_in_a_pass(self) -> int:
        return max(1, MOST_LISTED // (len(self.indexes) * self.shortlist))

    @property
    def _can_be_indexed(self) -> bool:
        """These indexes store dense vectors, and search them in single precision."""
        length = np.sqrt(self.analysis.computed.eigenvalues.sum())
        return FLOAT32_LENGTHS[0] < length < FLOAT32_LENGTHS[1] and not is_implicit(self.analysis.X)

    def _search(self, trial: Trial, asked: list[Array]) -> Iterator[Part]:
        """The grades of each block of queries."""
        analysis, groups = self.analysis, self.analysis.data.units
        components, owners = analysis.computed.components, np.arange(analysis.rows)
        if trial.held_out is not None:
            components = _components_without(trial.held_out, analysis)
            owners = owners if groups is None else groups.astype(np.int64)
        own = owners if self.by_document else np.full(len(self.queries), -1)
        seed, threads = analysis.settings.seed, analysis.threads
        scan = Scan(self.vectors, components, self.indexes, seed, threads)
        passes = blocks(len(asked), self._queries_in_a_pass // len(asked[0]))
        for number, batch in enumerate(passes, 1):
            queries = [(self._scaled(block), own[block]) for block in asked[batch]]
            label = f"{analysis.scaling} {'indexes' if trial.held_out is None else 'held-out rows'}"
            label += f", pass {number} of {len(passes)}," if len(passes) > 1 else ""
            found = scan.search(queries, owners, self.shortlist, label)
            yield from ordered_map(
                self._grade, list(zip(asked[batch], found, strict=True)), threads
            )

    def _scaled(self, numbers: Array) -> Array:
        return self.analysis.projection.scaler.apply(self.queries[numbers])

    def _grade(self, block: tuple[Array, Array]) -> Part:
        numbers, found = block
        recall, ndcg = np.full((2, len(numbers), 2 * len(self.indexes)), np.nan)
        for place, query in enumerate(self._scaled(numbers)):
            search = (found[place], query, self.vectors, self.count)
            recall[place] = grading.recall(*search).ravel()
            if self.judgments:
                ndcg[place] = grading.ndcg(*search, self.judgments, numbers[place]).ravel()
        return {"recall": recall, "ndcg": ndcg}

    def _rows_of(self, index: Index) -> Iterator[dict[str, object]]:
        for rescored in (0, self.shortlist):
            yield vars(index) | {
                "bytes": index.bytes,
                "rescored": rescored,
                "rotation_seed": self.analysis.settings.seed if index.rotated else None,
            }


def _components_without(rows: Array, analysis: Analysis) -> Array:
    """The PCA of the other rows. Nothing is centred, so theirs is the whole scatter less these."""
    pca = analysis.computed
    scatter = np.diag(analysis.rows * pca.eigenvalues)
    for block in blocks(len(rows), 4096):
        scores = pca.transform(analysis.X[rows[block]])
        scatter -= scores.T @ scores
    return np.asarray(np.linalg.eigh(scatter).eigenvectors[:, ::-1].T @ pca.components)


def _with_renormalized(table: pd.DataFrame) -> pd.DataFrame:
    """Turn the rows of the renormalized indexes into a column of their twins."""
    again, keys = table.pop("renormalized"), ["pca", "k", "precision", "rescored"]
    twins = table.loc[again, [*keys, "recall"]].rename(columns={"recall": "renormalized"})
    return table[~again].merge(twins, on=keys, how="left")
