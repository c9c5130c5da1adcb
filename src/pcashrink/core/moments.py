"""Rows reduced to what PCA and the Gaussian models need: counts, means and scatter.

The moments of several sets of rows join into those of their union without reading a row again. So
the folds of one repeat are read once, and each training set is put together from the others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from pcashrink.arrays import EPSILON, Array, Computed, Rows
from pcashrink.core.linalg import triangular_factor
from pcashrink.core.squat import WORTH_REDUCING
from pcashrink.parallel import ordered_map
from pcashrink.sparse import SparseRows

CENTRING_ROWS = 256  # their mean is near enough to that of all to measure from


@dataclass(frozen=True)
class Moments:
    """Parts of a table, each of one label.

    A part's scatter about its mean is that of its rows in `factor`: its own centred rows if they
    are few, and otherwise their triangular factor. A covariance would lose small eigenvalues.
    """

    labels: Array
    counts: Array
    means: Array
    factor: Array
    part_of: Array  # for each row of `factor`

    @classmethod
    def joined(cls, each: Sequence["Moments"]) -> "Moments":
        firsts = np.cumsum([0, *(len(moments.counts) for moments in each)])
        return cls(
            np.concatenate([moments.labels for moments in each]),
            np.concatenate([moments.counts for moments in each]),
            np.vstack([moments.means for moments in each]),
            np.vstack([moments.factor for moments in each]),
            np.concatenate([m.part_of + first for m, first in zip(each, firsts, strict=False)]),
        )

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def mean(self) -> Array:
        # Measured from one of the means, a constant column stays exactly constant.
        return np.asarray(self.means[0] + self.counts @ (self.means - self.means[0]) / self.rows)

    @property
    def deviation(self) -> Array:
        """Of each column, with 1/N."""
        within = np.einsum("ij,ij->j", self.factor, self.factor)
        between = self.counts @ (self.means - self.mean) ** 2
        return np.asarray(np.sqrt((within + between) / self.rows))

    def about(self, origin: Array) -> Array:
        """A few rows that have the same scatter as all the rows have about `origin`."""
        return np.vstack([self.factor, np.sqrt(self.counts)[:, None] * (self.means - origin)])


def moments_of(
    X: Rows,
    rows: Array,
    convert: Callable[[Array], Array],
    labels: Array | None = None,
    threads: int = 1,
) -> Moments:
    """Of these rows of X after `convert`, which returns a float64 copy. `labels` covers all X."""
    if labels is None:
        return _of_one_label(X, rows, convert, 0, threads)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    present, starts = np.unique(labels[rows], return_index=True)
    classes = zip(present, np.split(rows, starts[1:]), strict=True)
    return Moments.joined([_of_one_label(X, each, convert, c, threads) for c, each in classes])


def column_moments(
    X: SparseRows,
    rows: Array,
    convert: Callable[[csr_array], csr_array] = lambda block: block,
    threads: int = 1,
) -> Moments:
    """Of sparse rows. Only each column's mean and deviation hold, and nothing between columns."""
    # A large offset is in every row, so measuring from the first keeps it out of the sums.
    origin = convert(X.matrix[rows[:1]]).toarray()[0].astype(float)

    def of_block(part: slice) -> Array:
        block = convert(X.matrix[rows[part]])
        columns = block.indices.astype(np.intp)
        apart = block.data - origin[columns]
        return np.array([np.bincount(columns, w, len(origin)) for w in (None, apart, apart**2)])

    parts = ordered_map(of_block, X.blocks(len(rows)), threads)
    stored, sums, squares = sum(parts, np.zeros((3, 1)))
    sums, squares = sums - (len(rows) - stored) * origin, squares + (len(rows) - stored) * origin**2
    factor = np.sqrt((squares - sums**2 / len(rows)).clip(min=0))[None]
    only_part, mean = np.zeros(1, dtype=np.int64), origin + sums / len(rows)
    return Moments(only_part, np.array([len(rows)]), mean[None], factor, only_part)


def precision_of(X: Rows) -> float:
    kind = X[:1].dtype
    return float(np.finfo(kind).eps) if kind.kind == "f" else EPSILON


def _of_one_label(
    X: Rows, rows: Array, convert: Callable[[Array], Array], label: int, threads: int
) -> Moments:
    are_few = len(rows) <= WORTH_REDUCING * X.shape[1]
    sample = convert(X[rows[:: 1 if are_few else 1 + len(rows) // CENTRING_ROWS]])
    origin = sample[0].copy()  # measuring from a row keeps a large offset out of the sums
    sample -= origin
    centre = sample.mean(axis=0)
    mean = origin + centre
    if are_few:
        factor = np.subtract(sample, centre, out=sample)
    else:
        offset, factor = _reduced(X, rows, convert, mean, threads)
        mean += offset
    only_part = np.zeros(len(factor), dtype=np.int64)
    return Moments(np.array([label]), np.array([len(rows)]), mean[None], factor, only_part)


def _reduced(
    X: Rows, rows: Array, convert: Callable[[Array], Array], near_mean: Array, threads: int
) -> tuple[Array, Array]:
    """The rows' mean less `near_mean`, and their factor about the mean, in one pass.

    Behind a column of ones, the triangle's first row holds the mean, and the rest is centred.
    """

    def read(block: slice | Array) -> Array:
        values = convert(X[rows[block]])
        extended = np.empty((len(values), 1 + X.shape[1]))
        extended[:, 0] = 1.0
        np.subtract(values, near_mean, out=extended[:, 1:])
        return extended

    upper = triangular_factor(Computed((len(rows), 1 + X.shape[1]), read), threads, precision_of(X))
    return upper[0, 1:] / upper[0, 0], upper[1:, 1:]
