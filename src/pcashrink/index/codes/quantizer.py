"""A quantizer, and those that every engine has. Vectors lie in columns, in float32."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from pcashrink.arrays import Array
from pcashrink.index import kernels
from pcashrink.index.collection import Collection, sampling_step

TILE = 1024  # rows whose products with a block of queries stay in the processor's cache


class View(NamedTuple):
    """How one index reads the stored vectors."""

    k: int
    renormalized: bool = False


class Scores(NamedTuple):
    """By query and vector: the greater, the nearer. `places` names the vectors, unless all."""

    block: int
    view: int
    values: Array
    places: Array | None = None


class Quantizer:
    """As it stands, it keeps float32."""

    nested: ClassVar[bool] = True  # whether a code's first k dimensions are the code of those
    tile: ClassVar[int] = TILE  # rows that it is best given at once

    def __init__(self, bits: int, group: int, euclidean: bool) -> None:
        """It spends `bits` on each `group` of dimensions."""
        self.bits, self.group, self.euclidean = bits, group, euclidean

    def training_step(self, rows: int) -> int:
        """From one row that the engine is to train it on to the next."""
        return sampling_step(rows)

    def training_sets(self, collection: Collection) -> list[Array]:
        """No rows, or one set, or two: then the second's quantizer encodes the first's rows."""
        return []

    def train(self, columns: Array) -> None:
        pass

    def stored(self, columns: Array) -> Array:
        """What a search sees of the collection's vectors."""
        return columns

    def asked(self, queries: Array) -> Array:
        """And of the queries."""
        return queries

    def compare(
        self, columns: Array, asked: Sequence[Array], views: Sequence[View], wanted: int
    ) -> Iterator[Scores]:
        """At least the `wanted` best scores of each block of queries, under views of rising k."""
        stored = self.stored(columns)
        squares = {
            view: np.einsum("ij,ij->j", stored[: view.k], stored[: view.k])
            for view in views
            if self.euclidean or view.renormalized
        }
        for block, queries in enumerate(asked):
            summed = views[0].k
            products = queries[:summed].T @ stored[:summed]
            for number, view in enumerate(views):
                if view.k > summed:
                    products += queries[summed : view.k].T @ stored[summed : view.k]
                    summed = view.k
                if self.euclidean:
                    yield Scores(block, number, products - squares[view] / 2)
                elif view.renormalized:
                    yield Scores(block, number, products * inverse(np.sqrt(squares[view])))
                else:
                    yield Scores(block, number, products)


class HalfVectors(Quantizer):
    """Float16, which a database applies to the queries too."""

    def stored(self, columns: Array) -> Array:
        return columns.astype(np.float16).astype(np.float32)

    def asked(self, queries: Array) -> Array:
        return self.stored(queries)


class Signs(Quantizer):
    """Of vectors and queries alike, compared by Hamming distance."""

    nested = False

    def asked(self, queries: Array) -> Array:
        return kernels.sign_words(queries)

    def compare(
        self, columns: Array, asked: Sequence[Array], views: Sequence[View], wanted: int
    ) -> Iterator[Scores]:
        words = kernels.sign_words(np.ascontiguousarray(columns))
        for block, queries in enumerate(asked):
            yield Scores(block, 0, kernels.negative_hamming(queries, words))


def inverse(values: Array) -> Array:
    """1 where there is nothing to divide by."""
    return 1 / np.where(values > 0, values, 1)
