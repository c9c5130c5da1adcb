"""Numbers such as -9999 that stand for a missing value."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from pcashrink.arrays import Array
from pcashrink.errors import InputError

SCREENED_CELLS = 1_000_000
NINES = re.compile(r"-?9{2,}[78]?(\.9+)?|-?9\.9{2,}")
# How far off a value must lie, in ranges of the other values.
FAR_FOR_NEGATIVE_NINES = 1
FAR_FOR_NINES = 2
FAR_FOR_NINES_OVER_ZEROS = 10  # mostly zero, such a column has a long tail: gains, doses
FAR = 30


def check_sentinels(
    X: Array, extremes: Array, names: Sequence[str], place: Callable[[int], str]
) -> None:
    """Stop at a value that lies far from all the others of its column, and is repeated.

    `extremes` has the least and the greatest value of each column.
    """
    sample = X[:: max(1, X.size // SCREENED_CELLS)]
    ordered = np.sort(np.vstack([extremes, sample], dtype=float), axis=0)
    gaps = np.nan_to_num(np.diff(ordered, axis=0))
    low, high = extremes
    gapped = (gaps.max(axis=0) > 0.3 * (high - low)) & (np.count_nonzero(gaps, axis=0) > 1)
    lone_negative = (low <= -9.99) & np.all((ordered == low) | ~(ordered < 0), axis=0)
    for column in np.flatnonzero(gapped | lone_negative).tolist():
        values = np.array(X[:, column])
        if (mark := _sentinel(values)) is not None:
            marked, text = values == mark, _spelt(mark)
            raise InputError(
                f"{place(int(np.argmax(marked)))}, column {names[column]!r} holds {text}, far from "
                f"its other values, in {marked.sum():,} of the rows; set "
                f"`missing_values: [{text}]` if it means missing, or else `missing_values: []`"
            )


def _spelt(value: np.floating) -> str:
    return str(value).removesuffix(".0")


def _sentinel(values: Array) -> np.floating | None:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    # Marks come in families, such as 997, 998 and 999, and at both ends.
    for below, above in (1, 0), (0, 1), (1, 1), (2, 0), (0, 2), (3, 0), (0, 3):
        inner = slice(below, len(distinct) - above)
        rest, rest_counts = distinct[inner].astype(float), counts[inner]
        outer = [*range(below), *range(len(distinct) - above, len(distinct))]
        if len(rest) > 1 and all(
            _is_mark(distinct[i], counts[i], rest, rest_counts) for i in outer
        ):
            mark: np.floating = distinct[outer[0 if below else -1]]
            return mark
    return None


def _is_mark(value: np.floating, count: int, rest: Array, rest_counts: Array) -> bool:
    ranges_off = max(rest[0] - float(value), float(value) - rest[-1]) / (rest[-1] - rest[0])
    if not NINES.fullmatch(_spelt(value)):
        return bool(count >= 3 and len(rest) >= 5 and ranges_off > FAR)
    if value < 0 <= rest[0]:
        return True
    mostly_zero = rest[0] == 0 and len(rest) > 5 and 2 * rest_counts[0] > rest_counts.sum()
    needed = FAR_FOR_NINES_OVER_ZEROS if mostly_zero else FAR_FOR_NINES
    needed = FAR_FOR_NEGATIVE_NINES if value < 0 else needed
    return bool(ranges_off > (needed if count > 1 else FAR))
