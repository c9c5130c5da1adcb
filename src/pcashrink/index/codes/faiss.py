"""The quantizers of faiss. PQ and RaBitQ are faiss's own, and the simple ones need no faiss."""

from collections.abc import Iterator, Sequence

import numpy as np

from pcashrink.arrays import Array
from pcashrink.blas import one_openmp_thread
from pcashrink.config.engines import KMEANS_STEPS
from pcashrink.extras import require
from pcashrink.index.codes.quantizer import TILE, HalfVectors, Quantizer, Scores, View
from pcashrink.index.collection import Collection

ROWS_A_CENTROID = 39  # the fewest that faiss trains on without a warning
FEWEST_TRAINING_ROWS = 2_048  # if the collection has twice as many


class HalfCodes(HalfVectors):
    """`SQfp16`."""

    def asked(self, queries: Array) -> Array:
        return queries


class Ranges(Quantizer):
    """`SQ8` and `SQ4`: even steps between each dimension's least and greatest training value."""

    def training_sets(self, collection: Collection) -> list[Array]:
        return [collection.sample]

    def train(self, columns: Array) -> None:
        self.low = columns.min(axis=1, keepdims=True)
        self.width = columns.max(axis=1, keepdims=True) - self.low

    def stored(self, columns: Array) -> Array:
        steps = 2**self.bits - 1
        codes: Array = columns - self.low
        codes /= np.where(self.width > 0, self.width, 1)
        codes *= steps
        np.floor(codes.clip(0, steps, out=codes), out=codes)
        codes *= self.width / steps
        codes += self.low + self.width / steps / 2  # the middle of the code's step
        return codes


class Learned(Quantizer):
    """Trained twice, on different rows: it would flatter the vectors that it has seen."""

    nested = False

    def training_step(self, rows: int) -> int:
        return max(2, rows // max(FEWEST_TRAINING_ROWS, ROWS_A_CENTROID << self.bits))

    def training_sets(self, collection: Collection) -> list[Array]:
        rows, step = len(collection), self.training_step(len(collection))
        return [np.arange(0, rows, step), np.arange(step // 2, rows, step)]


class ProductQuantizer(Learned):
    def train(self, columns: Array) -> None:
        faiss, k = require("faiss", "embeddings"), len(columns)
        self.codebooks = faiss.ProductQuantizer(k, k // self.group, self.bits)
        self.codebooks.cp.niter = KMEANS_STEPS
        with one_openmp_thread():
            self.codebooks.train(columns.T)

    def stored(self, columns: Array) -> Array:
        with one_openmp_thread():
            return np.asarray(self.codebooks.decode(self.codebooks.compute_codes(columns.T)).T)


class RaBitQ(Learned):
    """Its scores are no products with decoded vectors, so faiss searches too."""

    tile = 8 * TILE  # the more rows it has seen, the more it passes over after their first bit

    def train(self, columns: Array) -> None:
        faiss = require("faiss", "embeddings")
        metric = faiss.METRIC_L2 if self.euclidean else faiss.METRIC_INNER_PRODUCT
        self.empty = faiss.IndexRaBitQ(len(columns), metric, self.bits)
        self.empty.train(columns.T)

    def asked(self, queries: Array) -> Array:
        return np.ascontiguousarray(queries.T)

    def compare(
        self, columns: Array, asked: Sequence[Array], views: Sequence[View], wanted: int
    ) -> Iterator[Scores]:
        index = require("faiss", "embeddings").clone_index(self.empty)
        with one_openmp_thread():
            index.add(columns.T)
            found = [index.search(queries, min(wanted, index.ntotal)) for queries in asked]
        for block, (values, places) in enumerate(found):
            yield Scores(block, 0, -values if self.euclidean else values, places)
