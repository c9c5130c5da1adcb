"""One pass over a collection, which searches some indexes for some blocks of queries.

Vectors lie in columns here, one dimension a row, so that the first k dimensions are contiguous.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from threading import Lock
from typing import NamedTuple

import numpy as np

from pcashrink.arrays import Array, blocks
from pcashrink.index import kernels
from pcashrink.index.codes.quantizer import TILE, Quantizer, View
from pcashrink.index.collection import Collection
from pcashrink.index.engines import Code
from pcashrink.index.indexes import Index
from pcashrink.index.spaces import Space, Spaces
from pcashrink.parallel import ordered_map
from pcashrink.progress import with_progress

FEWEST_TILES = 16  # where the rows allow. An even number of like ones keeps threads busy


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
        self._quantizers: dict[tuple[Chain, int], Quantizer] = {}  # by training set
        self._training: dict[tuple[bytes, bool], Array] = {}

    def search(
        self,
        indexes: Sequence[Index],
        queries: Sequence[Queries],
        length: int,
        label: str,
        among: Array | None = None,
    ) -> list[Array]:
        """For each block of queries, its `length` best rows by query, index and nearness.

        A search `among` some rows is a rough one, in which a quantizer may encode its own.
        """
        chains = _chains(indexes)
        encoders = self._encoders(chains, label, is_rough=among is not None)
        mapped = [dict(self._map(block.vectors, chains)) for block in queries]
        asked = {c: [encoders[c][0].quantizer.asked(each[c]) for each in mapped] for c in chains}
        heaps = {i: [Heaps(block.own, self.owners, length) for block in queries] for i in indexes}
        wanted = length + int(np.bincount(self.owners).max())

        def offer(chain: Chain, columns: Array, rows: Array) -> None:
            views = [View(index.k, index.renormalized) for index in chains[chain]]
            for encoder in encoders[chain]:
                if len(encoded := rows[taken := encoder.takes(rows)]):
                    compare = encoder.quantizer.compare
                    for scores in compare(columns[:, taken], asked[chain], views, wanted):
                        scored = encoded[None] if scores.places is None else encoded[scores.places]
                        heaps[chains[chain][scores.view]][scores.block].offer(scores.values, scored)

        def search_tile(tile: slice) -> None:
            rows = np.arange(tile.start, tile.stop) if among is None else among[tile]
            vectors = self.collection.vectors[tile if among is None else rows]
            for chain, columns in self._map(vectors, chains):
                for piece in blocks(len(rows), chain.code.quantizer.tile):
                    offer(chain, columns[:, piece], rows[piece])

        count = len(self.collection if among is None else among)
        widest = max(chain.code.quantizer.tile for chain in chains)
        pairs = ceil(count / 2 / np.clip(count // FEWEST_TILES, TILE, widest))
        tiles = blocks(count, ceil(count / 2 / pairs))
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

    def _encoders(
        self, chains: Iterable[Chain], label: str, is_rough: bool
    ) -> dict[Chain, list[Encoder]]:
        encoders, untrained = {}, []
        for chain in chains:
            code, euclidean = chain.code, self.collection.euclidean
            sets = code.untrained(euclidean).training_sets(self.collection)
            sets = sets[:1] if is_rough else sets
            for number in range(max(1, len(sets))):
                if (chain, number) not in self._quantizers:
                    quantizer = self._quantizers[chain, number] = code.untrained(euclidean)
                    untrained += [(chain, quantizer, sets[number])] if sets else []
            first = self._quantizers[chain, 0]
            encoders[chain] = [Encoder(first)]
            if len(sets) == 2:
                second = Encoder(self._quantizers[chain, 1], sets[0])
                encoders[chain] = [Encoder(first, sets[0], all_others=True), second]
        self._train(untrained, label)
        return encoders

    def _train(self, untrained: Sequence[tuple[Chain, Quantizer, Array]], label: str) -> None:
        def train(task: tuple[Chain, Quantizer, Array]) -> None:
            chain, quantizer, columns = task
            quantizer.train(self.spaces.map(columns[: chain.k], chain.space))

        tasks = [
            (c, each, self._training_columns(rows, c.space.pca)) for c, each, rows in untrained
        ]
        trained = ordered_map(train, tasks, self.threads)
        list(with_progress(trained, [1] * len(tasks), f"{label}, training,"))
        # Only the scores are needed again.
        self._training = {(rows, pca): each for (rows, pca), each in self._training.items() if pca}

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
