"""One pass over a collection, which searches some indexes for some blocks of queries.

Vectors lie in columns here, one dimension a row, so that the first k dimensions are contiguous.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple

import numpy as np

from pcashrink.arrays import Array, blocks
from pcashrink.index import kernels
from pcashrink.index.codes.quantizer import Quantizer, View
from pcashrink.index.collection import Collection
from pcashrink.index.engines import Code
from pcashrink.index.indexes import Index
from pcashrink.index.spaces import Space, Spaces
from pcashrink.parallel import ordered_map, with_progress

TILE = 1024  # rows whose products with a block of queries stay in the processor's cache


class Queries(NamedTuple):
    vectors: Array
    own: Array  # for each, the owner of the rows that it passes over


class Chain(NamedTuple):
    """Indexes that differ only in k, up to this one, and so share their codes."""

    space: Space
    code: Code
    k: int


@dataclass(frozen=True)
class Encoder:
    """A trained quantizer, and the rows that it encodes."""

    quantizer: Quantizer
    rows: Array | None = None  # by default all
    all_others: bool = False  # in place of those rows

    def takes(self, rows: Array) -> slice | Array:
        if self.rows is None:
            return slice(None)
        return np.isin(rows, self.rows, assume_unique=True, invert=self.all_others)


class Heaps:
    """The best rows so far of one index, for a block of queries. Threads may offer at once."""

    def __init__(self, own: Array, owners: Array, length: int) -> None:
        self.own, self.owners, self.lock = own, owners, Lock()
        self.scores = np.full((len(own), length), -np.inf, np.float32)
        self.rows = np.full((len(own), length), -1, np.int32)

    def offer(self, scores: Array, rows: Array) -> None:
        with self.lock:
            kernels.keep_best(scores, rows, self.owners, self.own, self.scores, self.rows)

    def best(self) -> Array:
        """Each query's rows, best first, and -1 where no row is left."""
        return np.take_along_axis(self.rows, np.lexsort((self.rows, -self.scores)), axis=1)


class Scan:
    """The indexes of one collection. No code is stored: each search quantizes the rows anew.

    Parameters
    ----------
    collection : Collection
    components : ndarray of shape (rank, width)
        Of its PCA.
    owners : ndarray of shape (rows,)
        A query passes over the rows of one owner: a document itself, or its group.
    seed : int
        Of the rotations.
    """

    def __init__(self, collection: Collection, components: Array, owners: Array, seed: int) -> None:
        self.collection, self.owners, self.threads = collection, owners, collection.threads
        self.spaces = Spaces(collection, components.astype(np.float32), seed)
        self._encoders: dict[Chain, list[Encoder]] = {}
        self._training: dict[tuple[bytes, bool], Array] = {}

    def search(
        self,
        indexes: Sequence[Index],
        queries: Sequence[Queries],
        length: int,
        label: str,
        among: Array | None = None,
    ) -> list[Array]:
        """For each block of queries, its `length` best rows by query, index and nearness."""
        chains = _chains(indexes)
        self._train([chain for chain in chains if chain not in self._encoders], label)
        mapped = [dict(self._map(block.vectors, chains)) for block in queries]
        asked = {
            chain: [self._encoders[chain][0].quantizer.asked(each[chain]) for each in mapped]
            for chain in chains
        }
        heaps = {i: [Heaps(block.own, self.owners, length) for block in queries] for i in indexes}
        wanted = length + int(np.bincount(self.owners).max())

        def search_tile(tile: slice) -> None:
            rows = np.arange(tile.start, tile.stop) if among is None else among[tile]
            vectors = self.collection.vectors[tile if among is None else rows]
            for chain, columns in self._map(vectors, chains):
                views = [View(index.k, index.renormalized) for index in chains[chain]]
                for encoder in self._encoders[chain]:
                    if not len(encoded := rows[taken := encoder.takes(rows)]):
                        continue
                    compared = encoder.quantizer.compare(
                        columns[:, taken], asked[chain], views, wanted
                    )
                    for block, view, scores, places in compared:
                        scored = encoded[None] if places is None else encoded[places]
                        heaps[chains[chain][view]][block].offer(scores, scored)

        tiles = blocks(len(self.collection if among is None else among), TILE)
        list(with_progress(ordered_map(search_tile, tiles, self.threads), [1] * len(tiles), label))

        def best(block: int) -> Array:
            return np.stack([heaps[index][block].best() for index in indexes], axis=1)

        return list(ordered_map(best, range(len(queries)), self.threads))

    def _map(self, vectors: Array, chains: Iterable[Chain]) -> Iterable[tuple[Chain, Array]]:
        for pca in False, True:
            if mine := [chain for chain in chains if chain.space.pca == pca]:
                columns = self.spaces.start(vectors, pca, max(chain.k for chain in mine))
                for chain in mine:
                    yield chain, self.spaces.map(columns[: chain.k], chain.space)

    def _train(self, chains: Sequence[Chain], label: str) -> None:
        tasks = []
        for chain in chains:
            code, euclidean = chain.code, self.collection.euclidean
            sets = code.quantizer.training_sets(self.collection)
            first, second = (code.quantizer(code.bits, code.group, euclidean) for _ in range(2))
            self._encoders[chain] = (
                [Encoder(first, sets[0], all_others=True), Encoder(second, sets[0])]
                if len(sets) == 2
                else [Encoder(first)]
            )
            tasks += [
                (chain, quantizer, self._training_columns(rows, chain.space.pca))
                for quantizer, rows in zip((first, second), sets, strict=False)
            ]

        def train(task: tuple[Chain, Quantizer, Array]) -> None:
            chain, quantizer, columns = task
            quantizer.train(self.spaces.map(columns[: chain.k], chain.space))

        trained = ordered_map(train, tasks, self.threads)
        list(with_progress(trained, [1] * len(tasks), f"{label} training"))
        self._training = {key: each for key, each in self._training.items() if key[1]}

    def _training_columns(self, rows: Array, pca: bool) -> Array:
        def start(tile: slice) -> Array:
            vectors = self.collection.vectors[rows[tile]]
            return self.spaces.start(vectors, pca, len(self.spaces.components))

        if (key := (rows.tobytes(), pca)) not in self._training:
            tiles = ordered_map(start, blocks(len(rows), TILE), self.threads)
            self._training[key] = np.hstack(list(tiles))
        return self._training[key]


def _chains(indexes: Sequence[Index]) -> dict[Chain, list[Index]]:
    """Each with its indexes by rising k."""
    members = defaultdict(list)
    for index in sorted(indexes, key=lambda index: index.k):
        own_k = None if index.code.quantizer.nested else index.k
        members[Space.of(index), index.code, own_k].append(index)
    return {Chain(space, code, each[-1].k): each for (space, code, _), each in members.items()}
