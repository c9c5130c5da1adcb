"""The coordinates in which an index stores its vectors: the components, rotated and centred."""

from typing import NamedTuple

import numpy as np

from pcashrink.arrays import Array
from pcashrink.index.collection import Collection
from pcashrink.index.engines import Layout
from pcashrink.index.indexes import Index


class Space(NamedTuple):
    """Indexes share one, unless it is rotated: then it has their k, and their code's group."""

    pca: bool
    layout: Layout
    k: int = 0
    group: int = 1

    @classmethod
    def of(cls, index: Index) -> "Space":
        if index.layout.rotation == "none":
            return cls(index.pca, index.layout)
        return cls(index.pca, index.layout, index.k, index.code.group)


class Spaces:
    """Maps into each space: from the scaled vectors or, with PCA, from their scores."""

    def __init__(self, collection: Collection, components: Array, seed: int) -> None:
        self.collection, self.components, self.seed = collection, components, seed
        self._rotations: dict[tuple[int, bool], Array] = {}

    def start(self, vectors: Array, pca: bool, k: int) -> Array:
        """The columns from which the spaces of at most k dimensions are mapped."""
        rows = vectors.astype(np.float32)
        return self.components[:k] @ rows.T if pca else np.ascontiguousarray(rows.T)

    def map(self, columns: Array, space: Space) -> Array:
        if space.layout.centred:
            columns = columns - self.start(self.collection.mean[None], space.pca, len(columns))
        if space.layout.rotation == "balanced":
            return columns[balanced_order(space.k, space.group)]
        return self._rotation(space).T @ columns if space.k else columns

    def axes(self, index: Index) -> Array:
        """The index's dimensions, one a row, over those of the scaled vectors."""
        axes = self.components[: index.k] if index.pca else np.eye(index.k)
        return self.map(axes, Space.of(index)._replace(layout=Layout(index.layout.rotation)))

    def _rotation(self, space: Space) -> Array:
        key = space.k, space.layout.rotation == "all_but_first"
        if key not in self._rotations:
            self._rotations[key] = rotation(*key, self.seed)
        return self._rotations[key]


def rotation(k: int, spares_the_first: bool, seed: int) -> Array:
    """A random one. Few bits suit even variances, and PCA makes them uneven.

    Without centring, the first component may be a direction that all vectors share. Spread over
    the others, it can drown them.
    """
    matrix, spared = np.eye(k, dtype=np.float32), int(spares_the_first)
    normal = np.random.default_rng(seed).normal(size=(k - spared, k - spared))
    matrix[spared:, spared:] = np.linalg.qr(normal).Q
    return matrix


def balanced_order(k: int, group: int) -> Array:
    """Each group of a product quantizer gets a strong component, and the stronger, the weaker rest.

    Its k-means then spends the group's bits where the variance is.
    """
    rounds = np.arange(k).reshape(group, -1)
    rounds[1:] = rounds[1:, ::-1]
    return rounds.T.ravel()
