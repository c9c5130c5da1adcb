"""How much quadratic work is done exactly, and what is sampled beyond that."""

import numpy as np

from pcashrink.arrays import Array, sample_rows

WORK_LIMIT = 2 * 10**10  # (pair, k) terms; UCI Shuttle, 58,000 x 9, has 1.5e10
SAMPLED_PAIRS = 1_000_000
FEWEST_QUERIES = 500


def pair_count(rows: int) -> int:
    return rows * (rows - 1) // 2


def is_exact(rows: int, rank: int, exact: bool = False) -> bool:
    """Whether every pair is visited: on request, within the limit, or if a sample is no smaller."""
    return exact or pair_count(rows) * rank <= WORK_LIMIT or pair_count(rows) <= SAMPLED_PAIRS


def query_count(rows: int, rank: int, exact: bool = False, fewest: int = FEWEST_QUERIES) -> int:
    """How many rows have their neighbours searched, each among all rows."""
    if is_exact(rows, rank, exact):
        return rows
    return min(rows, max(fewest, 2 * WORK_LIMIT // (rows * rank)))


def query_rows(rows: int, rank: int, exact: bool, seed: int, fewest: int = FEWEST_QUERIES) -> Array:
    return sample_rows(rows, query_count(rows, rank, exact, fewest), seed)


def sample_pairs(rows: int, count: int, seed: int) -> tuple[Array, Array]:
    """Independent, uniform pairs of two rows; every pair once if there are at most `count`."""
    if pair_count(rows) <= count:
        first, second = np.triu_indices(rows, 1)
        return first, second
    rng = np.random.default_rng(seed)
    first = rng.integers(rows, size=count)
    return first, (first + rng.integers(1, rows, size=count)) % rows
