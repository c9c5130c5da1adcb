"""One pass over a collection, which searches every index for some blocks of queries.

Vectors lie in columns here, one dimension a row, so that the first k dimensions are contiguous.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np

from pcashrink.arrays import Array, Rows, blocks
from pcashrink.index import kernels
from pcashrink.index.indexes import Index
from pcashrink.index.quantizers import Quantizer, rotation, training_rows
from pcashrink.parallel import ordered_map, with_progress

TILE = 1024  # rows whose products with a block of queries stay in the processor's cache


class Space(NamedTuple):
    """Coordinates that several indexes share: those of one k if rotated, else those of all."""

    pca: bool
    rotated_k: int = 0

    @classmethod
    def of(cls, index: Index) -> "Space":
        return cls(index.pca, index.k if index.rotated else 0)


class Spaces:
    """Maps scaled vectors into the space of each index."""

    def __init__(self, indexes: Sequence[Index], components: Array, seed: int) -> None:
        longest = max(index.k for index in indexes if index.pca)
        self.components = components[:longest].astype(np.float32)
        ks = sorted({index.k for index in indexes if index.rotated})
        self.rotations = {k: rotation(k, seed) for k in ks}

    def map(self, vectors: Array) -> Iterator[tuple[Space, Array]]:
        columns = np.ascontiguousarray(vectors.astype(np.float32).T)
        yield Space(pca=False), columns
        scores = self.components @ columns
        yield Space(pca=True), scores
        for k, matrix in self.rotations.items():
            yield Space(True, k), matrix.T @ scores[:k]


class Block:
    """Some queries, and the best rows so far of each index. Threads may offer rows at once."""

    def __init__(self, mapped: dict[Space, Array], own: Array, owners: Array, length: int) -> None:
        self.mapped, self.own, self.owners = mapped, own, owners
        shape = (len(own), length)
        self.heaps: dict[Index, tuple[Array, Array]] = defaultdict(
            lambda: (np.full(shape, -np.inf, np.float32), np.full(shape, -1, np.int32))
        )
        self.lock = Lock()

    def offer(self, index: Index, products: Array, first_row: int) -> None:
        with self.lock:
            kernels.keep_best(products, first_row, self.owners, self.own, *self.heaps[index])

    def take(self, index: Index) -> Array:
        """Each query's rows, best first, and -1 where no row is left."""
        scores, rows = self.heaps.pop(index)
        return np.take_along_axis(rows, np.lexsort((rows, -scores)), axis=1)


class Scan:
    """Every index of one collection. Nothing is stored: each search quantizes the rows anew.

    Parameters
    ----------
    vectors : Rows
        The collection, as it is searched by inner product.
    components : ndarray of shape (rank, width)
        Of its PCA.
    indexes : sequence of Index
    seed : int
        Of the rotations.
    threads : int
    """

    def __init__(
        self, vectors: Rows, components: Array, indexes: Sequence[Index], seed: int, threads: int
    ) -> None:
        self.vectors, self.indexes, self.threads = vectors, indexes, threads
        self.spaces = Spaces(indexes, components, seed)
        # A chain's indexes differ only in k, so each adds some dimensions to the last's products.
        self.chains: dict[Space, dict[str, list[Index]]] = defaultdict(lambda: defaultdict(list))
        for index in sorted(indexes):
            self.chains[Space.of(index)][index.precision].append(index)
        self.quantizers = self._train()

    def search(
        self, queries: Sequence[tuple[Array, Array]], owners: Array, length: int, label: str
    ) -> list[Array]:
        """For each block of queries, its `length` best rows by query, index and nearness.

        A block is its vectors and, for each, the value in `owners` of the rows that it passes over.
        """
        asking = [
            Block(dict(self.spaces.map(vectors)), own, owners, length) for vectors, own in queries
        ]
        tiles = blocks(len(self.vectors), TILE)
        searched = ordered_map(lambda tile: self._search_tile(tile, asking), tiles, self.threads)
        list(with_progress(searched, [1] * len(tiles), label))
        return [np.stack([block.take(index) for index in self.indexes], 1) for block in asking]

    def _train(self) -> dict[Space, Quantizer]:
        rows = training_rows(len(self.vectors))

        def train(tile: slice) -> dict[Space, Quantizer]:
            mapped = self.spaces.map(self.vectors[rows[tile]])
            return {space: Quantizer.trained_on(columns) for space, columns in mapped}

        quantizers, *others = ordered_map(train, blocks(len(rows), TILE), self.threads)
        for other in others:
            quantizers = {space: each.joined(other[space]) for space, each in quantizers.items()}
        return quantizers

    def _search_tile(self, tile: slice, asking: list[Block]) -> None:
        for space, columns in self.spaces.map(self.vectors[tile]):
            for precision, chain in self.chains[space].items():
                if precision == "binary":
                    found = _by_hamming(columns, chain[0], asking)
                else:
                    stored = self.quantizers[space].decoded(columns[: chain[-1].k], precision)
                    found = _by_inner_product(stored, chain, asking)
                for block, index, products in found:
                    block.offer(index, products, tile.start)


Products = Iterator[tuple[Block, Index, Array]]


def _by_hamming(columns: Array, index: Index, asking: list[Block]) -> Products:
    words = kernels.sign_words(columns)
    for block in asking:
        queries = kernels.sign_words(block.mapped[Space.of(index)])
        yield block, index, kernels.negative_hamming(queries, words)


def _by_inner_product(stored: Array, chain: list[Index], asking: list[Block]) -> Products:
    to_unit = {index: _inverse_norms(stored[: index.k]) for index in chain if index.renormalized}
    for block in asking:
        queries, summed = block.mapped[Space.of(chain[0])], chain[0].k
        products = queries[:summed].T @ stored[:summed]
        for index in chain:
            if index.k > summed:
                products += queries[summed : index.k].T @ stored[summed : index.k]
                summed = index.k
            yield block, index, products * to_unit[index] if index.renormalized else products


def _inverse_norms(columns: Array) -> Array:
    norms: Array = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    return 1 / np.where(norms > 0, norms, 1)
