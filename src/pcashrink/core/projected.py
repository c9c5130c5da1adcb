"""Rows under a projection, in a form that keeps every true distance and inner product."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pcashrink.arrays import EPSILON, Array, Computed, Rows, blocks, held

ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Rotated(Computed):
    """`rows` along other `axes`. A pair's difference then takes one product, and not two."""

    rows: Rows
    axes: Array


@dataclass(frozen=True)
class Projected:
    """What the kernels measure. They report each listed k, against the whole of `coordinates`.

    A row of `coordinates` is its scores and then its residual, if the components leave any. The
    two are orthogonal, so together they are as far from any other row as the scaled row is. They
    can be computed a tile at a time, from rows that are stored in any way.
    """

    coordinates: Rows
    n_components: int  # the leading coordinates that are scores
    rank: int  # of the rows. The work limit counts by it, so a shorter list changes no sample

    @classmethod
    def complete(cls, scores: Rows) -> "Projected":
        """From scores that leave nothing of the rows."""
        return Projected(scores, scores.shape[1], scores.shape[1])

    def __len__(self) -> int:
        return len(self.coordinates)

    @property
    def depths(self) -> int:
        """How many distances a pair has: one at each k, and the true one if no k gives it.

        Each depth adds one coordinate, and the last adds all that remain.
        """
        return min(self.n_components + 1, self.coordinates.shape[1])

    def take(self, rows: Array, kept: Array | slice = slice(None)) -> "Projected":
        """`rows[kept]`. All of `rows` are read, because computed rows may round by their block."""
        is_kept = np.zeros(len(rows), dtype=bool)
        is_kept[kept] = True
        parts = [self.coordinates[rows[b]][is_kept[b]] for b in blocks(len(rows), ROWS_AT_ONCE)]
        return replace(self, coordinates=np.concatenate(parts or [self.coordinates[:0]]))

    def points(self, rows: Array) -> Array:
        """Vectors that begin with these rows' scores, and are as long as the rows."""
        return self.coordinates[rows]

    def differences(self, first: Array, second: Array) -> tuple[Array, float]:
        """The same for the differences of pairs, with the length below which one is round-off."""
        points = self.coordinates
        rows, axes = (points.rows, points.axes) if isinstance(points, Rotated) else (points, None)
        differences = rows[first]
        floor = resolution(differences)
        differences -= rows[second]
        return differences if axes is None else (axes @ differences.T).T, floor

    def facing(self, queries: "Projected") -> Iterator[tuple[slice, "Projected", Array]]:
        """Some of the queries at a time: their places, and both sides in the same coordinates."""
        yield slice(None), self, held(queries.coordinates)


def longest_row(scores: Array) -> float:
    return float(np.sqrt(np.einsum("ij,ij->i", scores, scores).max(initial=0)))


def resolution(scores: Array) -> float:
    """Rows closer than this are one row: a matrix product may round two copies differently."""
    return 64 * EPSILON * longest_row(scores)
