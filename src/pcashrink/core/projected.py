"""Rows under a projection, in a form that keeps every true distance and inner product."""

from dataclasses import dataclass

from pcashrink.arrays import Rows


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
        return cls(scores, scores.shape[1], scores.shape[1])

    def __len__(self) -> int:
        return len(self.coordinates)

    @property
    def depths(self) -> int:
        """How many distances a pair has: one at each k, and the true one if no k gives it.

        Each depth adds one coordinate, and the last adds all that remain.
        """
        return min(self.n_components + 1, self.coordinates.shape[1])
