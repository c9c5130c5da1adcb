"""Near copies of a row, such as repeated readings of one subject that has no identifier.

Many tables have rows that lie close together, so it also takes a target that those rows share.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.core.calibration import (
    COPY_DISAGREEMENT,
    COPY_GAP,
    COPY_NEARNESS,
    COPY_REACH,
    FEWEST_COPIED,
    NEAREST_DISAGREEMENT,
    Z_DEPENDENCE,
)
from pcashrink.dependence.links import linked
from pcashrink.dependence.neighborhoods import Probe, Space, squared_distances
from pcashrink.progress import with_progress

FEWEST_ROWS = 40
NEARER, FARTHER = slice(4, 9), slice(10, 24)  # neighbours that are taken to be no copies
USUAL = 15  # the neighbour that gives the usual distance
STEEPEST = 4.0  # a power of the distance, as between classes that lie apart
CHANCE_SPACING = 6.0  # in mean spacings, which are exponential among independent rows
LEAF_ROWS, PARTITIONS = 2_048, 4
FEWEST_GROUPS = 5  # of a class, and of the table


class NearCopies(NamedTuple):
    groups: Array  # a code for each row that the probe was among
    stand_apart: bool  # a gap lies between the copies and the other rows


def near_copies_of(probe: Probe, y: Array) -> NearCopies | None:
    if len(probe.among) < FEWEST_ROWS:
        return None
    disagreement, distances = _disagreement(probe, y), probe.distances
    copies = _rows_before_a_gap(probe)
    isolated = np.flatnonzero(copies)
    nearest, usual = np.median(distances[:, [0, USUAL]], axis=0)
    stand_apart = len(isolated) >= FEWEST_COPIED * len(copies) and _agree_inside(
        disagreement, copies
    )
    if stand_apart:
        inside, outside = (distances[isolated, copies[isolated] + step] for step in (-1, 0))
        reach = np.median(np.sqrt(inside * outside))
    elif nearest <= COPY_NEARNESS * usual and _nearest_knows_too_much(disagreement, distances):
        reach = min(COPY_REACH * nearest, (nearest + usual) / 2)
    else:
        return None
    groups = _clusters(probe.space, probe.among, float(reach))
    return NearCopies(groups, stand_apart) if _can_be_held_out(groups, y[probe.among]) else None


def _disagreement(probe: Probe, y: Array) -> Array:
    """How much each row's target differs from each neighbour's."""
    if y.dtype.kind != "f":
        return np.asarray(y[probe.rows, None] != y[probe.found], dtype=float)
    ranks = pd.Series(y).rank().to_numpy()
    return np.asarray(np.abs(ranks[probe.rows, None] - ranks[probe.found]))


def _rows_before_a_gap(probe: Probe) -> Array:
    """For each row, how many neighbours are far nearer than the next one. Mostly 0."""
    gaps = np.diff(np.log(probe.distances))
    spacings = gaps * np.arange(1, gaps.shape[1] + 1)
    usual = (spacings.sum(axis=1) - spacings.max(axis=1)) / (gaps.shape[1] - 1)
    wide = np.where(gaps > np.log(COPY_GAP), spacings, 0)[:, : len(probe.among) // 8]
    return np.where(wide.max(axis=1) > CHANCE_SPACING * usual, wide.argmax(axis=1) + 1, 0)


def _agree_inside(disagreement: Array, copies: Array) -> bool:
    """Whether the target differs far less before the gap than just beyond it."""
    rows = np.flatnonzero(copies)
    inside, outside = disagreement[rows, copies[rows] - 1], disagreement[rows, copies[rows]]
    return bool(inside.mean() <= COPY_DISAGREEMENT * outside.mean())


def _nearest_knows_too_much(disagreement: Array, distances: Array) -> bool:
    """Whether the nearest row shares the target far more often than the farther ones predict.

    Among independent rows, disagreement goes on falling as a power of the distance.
    """
    nearer, farther = disagreement[:, NEARER], disagreement[:, FARTHER]
    spread = np.log(distances[:, FARTHER]).mean() - np.log(distances[:, NEARER]).mean()
    if not (nearer.any() and farther.any() and spread > 0):
        return False
    power = np.clip(np.log(farther.mean() / nearer.mean()) / spread, 0, STEEPEST)
    predicted = (nearer * (distances[:, :1] / distances[:, NEARER]) ** power).mean(axis=1)
    seen = disagreement[:, 0]
    shortfall = predicted - seen
    is_clear = shortfall.mean() > Z_DEPENDENCE * shortfall.std() / np.sqrt(len(seen))
    return bool(is_clear and seen.mean() <= NEAREST_DISAGREEMENT * predicted.mean())


def _clusters(space: Space, rows: Array, reach: float) -> Array:
    """By average linkage, and blind to the target, or the folds would be biased against it."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to load, and seldom needed
    from scipy.spatial.distance import squareform

    def tree(leaf: Array) -> Array:
        points = space[rows[leaf]]
        squares = squareform(squared_distances(points, points), checks=False)
        return np.asarray(linkage(np.sqrt(squares.clip(min=0)), "average"))

    rng, everyone = np.random.default_rng(0), np.arange(len(rows))
    partitions = PARTITIONS if len(rows) > LEAF_ROWS else 1  # one may part a row from its copy
    leaves = [leaf for _ in range(partitions) for leaf in _leaves(space, rows, everyone, rng)]
    trees = [tree(leaf) for leaf in with_progress(leaves, [1] * len(leaves), "near copies")]
    while True:
        leaders = []
        for leaf, each in zip(leaves, trees, strict=True):
            clusters = fcluster(each, reach, "distance")
            _, firsts, members = np.unique(clusters, return_index=True, return_inverse=True)
            leaders.append(leaf[firsts[members]])
        groups = linked(len(rows), np.concatenate(leaves), np.concatenate(leaders))
        if FEWEST_GROUPS * np.bincount(groups).max() <= len(rows) or reach < 1e-9:
            return groups
        reach /= 1.5  # a dense part of the table had become one group


def _leaves(space: Space, rows: Array, places: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Of a random projection tree: parts of the table that are small enough to cluster."""
    if len(places) <= LEAF_ROWS:
        yield places
        return
    first, second = space[rows[rng.choice(places, 2, replace=False)]]
    along = np.concatenate([points @ (first - second) for _, points in space.tiles(rows[places])])
    for half in np.array_split(places[np.argsort(along, kind="stable")], 2):
        yield from _leaves(space, rows, np.sort(half), rng)


def _can_be_held_out(groups: Array, y: Array) -> bool:
    """Not if the groups are the classes themselves, as in tight and separate clusters."""
    kinds = np.zeros(len(y)) if y.dtype.kind == "f" else y
    groups_of_class = pd.Series(groups).groupby(kinds).transform("nunique")
    return bool(groups.max() + 1 < len(groups) and groups_of_class.median() >= FEWEST_GROUPS)
