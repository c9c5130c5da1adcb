"""The queries that try the indexes out, and their grades."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from pcashrink.arrays import Array, Rows, blocks, sample_rows
from pcashrink.core.analysis import Analysis
from pcashrink.core.folds import assign_folds
from pcashrink.index import grading
from pcashrink.index.collection import Collection
from pcashrink.index.indexes import Index
from pcashrink.index.ndcg import Judgments
from pcashrink.index.scan import Queries, Scan
from pcashrink.parallel import ordered_map

SHORTLIST = 4  # times the neighbours, by default
DOCUMENT_QUERIES = 1_000  # unless `exact`
FOLDS = 5
BLOCK = 256  # queries in one matrix product. Shards take whole blocks, so they change no digit
MOST_LISTED = 2**24  # rows in the shortlists of one pass over the collection
GRID_SIZE = 128  # about the most indexes in such a pass
PILOT_QUERIES = 10_240  # the most that the search beyond the grid takes of a trial
FEWEST_POOLED_ROWS = 10_240  # that `rough_recall` searches
POOLED_SHARE = 20  # and the most rows that one of them should stand for: half the usual shortlist

Grades = dict[str, Array]  # recall and nDCG, each by query, index and depth


@dataclass
class Trial:
    """Queries, by their numbers, that are searched under one projection."""

    analysis: Analysis
    collection: Collection
    exact_index: Index  # the vectors as they are
    asked: Array
    held_out: Array | None = None  # the rows that the projection must not have seen

    def __post_init__(self) -> None:
        data, settings = self.analysis.data, self.analysis.settings
        self.by_document = data.queries is None
        others = self.analysis.rows - self.by_document
        self.count = min(settings.neighbors, others)
        usual = min(SHORTLIST * self.count, others)
        self.shortlist = usual if settings.shortlist is None else min(settings.shortlist, others)
        self.depths = [self.count, self.shortlist] if self.shortlist else [self.count]
        # Single precision proposes the true neighbours, so it must list more than are needed.
        self.length = max(usual, self.shortlist)
        self._judgments = None if data.relevance is None else Judgments(data.relevance)
        self._exact: dict[int, tuple[Array, Array]] = {}  # by block: the candidates, and the true

    @cached_property
    def blocks(self) -> list[Array]:
        """Dealt out, so that each is spread over all the queries."""
        size = min(BLOCK, ceil(len(self.asked) / 4), self._queries_in_a_pass(GRID_SIZE))
        count = ceil(len(self.asked) / size)
        return [self.asked[first::count] for first in range(count)]

    @property
    def pilot(self) -> range:
        """The blocks on which the search beyond the grid is run."""
        queries = min(PILOT_QUERIES, MOST_LISTED // self.length)
        return range(len(self.blocks))[: queries // len(self.blocks[0])]

    @cached_property
    def scan(self) -> Scan:
        analysis, groups = self.analysis, self.analysis.data.units
        components, owners = analysis.computed.components, np.arange(analysis.rows)
        if self.held_out is not None:
            components = _components_without(self.held_out, analysis)
            owners = owners if groups is None else groups.astype(np.int64)
        listed = components[: analysis.n_components]
        return Scan(self.collection, listed, owners, analysis.settings.seed)

    def grade(self, indexes: Sequence[Index], numbers: Sequence[int]) -> Iterator[Grades]:
        """For each of the blocks with these numbers."""
        lacks_truth = any(number not in self._exact for number in numbers)
        searched = list(dict.fromkeys([*[self.exact_index] * lacks_truth, *indexes]))
        places = [searched.index(index) for index in indexes]

        def grade(block: tuple[int, Array]) -> Grades:
            number, found = block
            queries = self._queries(number).vectors
            if (exact := self._exact.get(number)) is None:
                true = grading.true_neighbors(found[:, 0], queries, self.collection, self.count)
                exact = found[:, 0].copy(), true
                if number in self.pilot:
                    self._exact[number] = exact
            found = found[:, places]
            recall = grading.recall(found, exact[1], self.count, self.depths)
            if self._judgments is None:
                return {"recall": recall, "ndcg": np.full_like(recall, np.nan)}
            judged = self.blocks[number], self.collection, self._judgments, self.depths
            return {"recall": recall, "ndcg": grading.ndcg(found, queries, *judged)}

        in_a_pass = self._queries_in_a_pass(len(searched)) // len(self.blocks[0])
        passes = blocks(len(numbers), max(1, in_a_pass))
        for done, batch in enumerate(passes, 1):
            label = self._label + (f", pass {done} of {len(passes)}," if len(passes) > 1 else "")
            queries = [self._queries(number) for number in numbers[batch]]
            found = self.scan.search(searched, queries, self.length, label)
            by_block = list(zip(numbers[batch], found, strict=True))
            yield from ordered_map(grade, by_block, self.analysis.threads)

    def rough_recall(self, indexes: Sequence[Index]) -> Array:
        """By index and depth: of some queries, among only the rows that lie near them.

        For each query, the rows that lie near the others stand in for the rest of the collection.
        """
        if 0 not in self._exact:  # as shards have measured the grid
            list(self.grade([self.exact_index], self.pilot))
        rows = self.analysis.rows
        pooled = max(FEWEST_POOLED_ROWS, rows // POOLED_SHARE)
        filling = max(1, pooled // (self.length * len(self.blocks[0])))
        numbers = self.pilot[: filling if rows > pooled else None]
        candidates, true = (np.vstack([self._exact[n][part] for n in numbers]) for part in (0, 1))
        queries, pool = [self._queries(n) for n in numbers], np.unique(candidates[candidates >= 0])
        found = np.vstack(self.scan.search(indexes, queries, self.depths[-1], self._label, pool))
        stands_for = (rows - self.length) / max(1, len(pool) - self.length)
        ranks = np.where(grading.is_among(found, candidates), 1, stands_for).cumsum(axis=-1)
        lists = (np.where(ranks <= depth, found, -1) for depth in self.depths)
        recall = [grading.recall(each, true, self.count, self.depths[-1:]) for each in lists]
        return np.asarray(np.concatenate(recall, axis=-1).mean(axis=0))

    @property
    def _label(self) -> str:
        return f"{self.analysis.scaling} {'indexes' if self.held_out is None else 'held-out rows'}"

    def _queries_in_a_pass(self, indexes: int) -> int:
        return max(1, MOST_LISTED // (indexes * self.length))

    @cached_property
    def _all_queries(self) -> Rows:
        analysis = self.analysis
        given = analysis.data.queries
        return analysis.X if given is None else analysis.projection.preprocessed(given)

    def _queries(self, block: int) -> Queries:
        numbers = self.blocks[block]
        vectors = self.analysis.projection.scaler.apply(self._all_queries[numbers])
        own = self.scan.owners[numbers] if self.by_document else np.full(len(numbers), -1)
        return Queries(vectors, own)


def trials_of(analysis: Analysis, collection: Collection, exact_index: Index) -> list[Trial]:
    """First the one with the exported projection, then any that hold their queries out.

    Documents helped to fit the PCA, as new ones will not have. So where they stand in for
    queries, they are searched again under one that never saw them.
    """
    rows, seed, groups = analysis.rows, analysis.settings.seed, analysis.data.units
    if analysis.data.queries is not None:
        return [Trial(analysis, collection, exact_index, np.arange(len(analysis.data.queries)))]
    asked = sample_rows(rows, rows if analysis.settings.exact else DOCUMENT_QUERIES, seed)
    fold_of = assign_folds(rows, None, groups, FOLDS, 1, seed)[0]
    trials, wanted = [Trial(analysis, collection, exact_index, asked)], len(asked)
    for fold in np.unique(fold_of):  # as few as will do: each is a pass over the collection
        members = np.flatnonzero(fold_of == fold)
        chosen = members[sample_rows(len(members), wanted, seed)]
        held_out = chosen if groups is None else np.flatnonzero(np.isin(groups, groups[chosen]))
        trials.append(Trial(analysis, collection, exact_index, chosen, held_out))
        wanted -= len(chosen)
        if wanted == 0:
            break
    return trials


def _components_without(rows: Array, analysis: Analysis) -> Array:
    """The PCA of the other rows about the same origin: the whole scatter, less that of these."""
    pca = analysis.computed
    scatter = np.diag(analysis.rows * pca.eigenvalues)
    for block in blocks(len(rows), 4096):
        scores = pca.transform(analysis.X[rows[block]])
        scatter -= scores.T @ scores
    return np.asarray(np.linalg.eigh(scatter).eigenvectors[:, ::-1].T @ pca.components)
