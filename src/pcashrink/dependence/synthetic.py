"""Rows that SMOTE or its kin made: each lies on the line between two real rows of its class."""

import numpy as np

from pcashrink.arrays import Array
from pcashrink.core.calibration import (
    FEWEST_SYNTHETIC,
    ROUNDING_ALLOWANCE,
    SYNTHETIC_ANGLES,
    SYNTHETIC_CONTRAST,
)
from pcashrink.dependence.neighborhoods import Probe, Space
from pcashrink.progress import with_progress

DIMENSIONS = 16  # a line stays a line under any projection
FEWEST_DIMENSIONS = 3  # in a plane, rows line up by chance
OBLIQUE = 0.05  # the least change of a column along a line, as a share of the largest
FEWEST_PROBED = 20  # of a class, to judge it
FIRST_LEGS, MORE_LEGS = 16, 300  # one of so many nearest rows lies on a row's line
NEAR_ROWS = 1_000  # and one of these on the other side
ROUND_OFF = 1e-14


def parents_of(probe: Probe, y: Array) -> Array | None:
    """For each row of X, the two that it was made from, the nearer first. A real row is its own.

    Only `probe.among` are looked at. None if no class has synthetic rows.
    """
    if y.dtype.kind == "f":
        return None
    space = Space.of(probe.space.X, only_fractions=True)  # whole numbers may have been rounded
    if space.width < FEWEST_DIMENSIONS:
        space = probe.space
    if space.width < FEWEST_DIMENSIONS:
        return None
    bends, labels = _least_bends(space, probe, y), y[probe.rows]
    if (angle := _telling_angle(bends, labels, _bend_of_rounding(space, probe))) is None:
        return None
    parents = np.repeat(np.arange(len(y))[:, None], 2, axis=1)
    commonest_real = np.argmax(np.bincount(labels, bends > angle))
    for label in np.setdiff1d(y, commonest_real):
        rows = probe.among[y[probe.among] == label]
        parents[rows] = rows[_ends_of_lines(_points(space, rows), angle)]
    # Rounding can hide the end of a line, and the parent that was found is then synthetic itself.
    for _ in range(3):
        parents = parents[parents, 0]
    return parents


def _points(space: Space, rows: Array) -> Array:
    used = space.weight > 0
    if space.width <= DIMENSIONS:
        return np.asarray(space[rows][:, used])
    axes = np.random.default_rng(0).normal(size=(len(used), DIMENSIONS))
    return np.vstack([points @ axes for _, points in space.tiles(rows)])


def _directions(offsets: Array) -> Array:
    """As unit vectors. An offset of round-off has no direction."""
    lengths = np.sqrt(np.einsum("...j,...j->...", offsets, offsets))
    return np.asarray(offsets / np.where(lengths > 1e-9, lengths, np.inf)[..., None])


def _least_bends(space: Space, probe: Probe, y: Array) -> Array:
    """For each probed row, the least bend of a path through it between two of its class."""
    rows, places = np.unique(np.column_stack([probe.rows, probe.found]), return_inverse=True)
    points = _points(space, rows)[places.reshape(len(probe.rows), -1)]
    directions = _directions(points[:, 1:] - points[:, :1])
    directions[y[probe.found] != y[probe.rows, None]] = 0
    cosines = (directions[:, :FIRST_LEGS] @ directions.transpose(0, 2, 1)).min(axis=1)
    ends = probe.found[np.arange(len(cosines)), cosines.argmin(axis=1)]
    # Rows that differ in one or two columns, as in a table of categories, line up by themselves.
    changes = np.sort(np.abs(space[ends] - space[probe.rows]))
    is_oblique = changes[:, -FEWEST_DIMENSIONS] > OBLIQUE * changes[:, -1]
    return np.where(is_oblique, np.arccos(-cosines.min(axis=1).clip(min=-1)), np.pi)


def _bend_of_rounding(space: Space, probe: Probe) -> float:
    """The most that it could explain. The least step between a column's values shows its digits."""
    steps = np.diff(np.sort(space[probe.rows][:, space.weight > 0], axis=0), axis=0)
    least = np.where(steps > 1e-12, steps, np.inf).min(axis=0)
    shift = np.sqrt(np.sum(least[np.isfinite(least)] ** 2))
    return float(ROUNDING_ALLOWANCE * shift / np.median(probe.distances[:, 0]))


def _telling_angle(bends: Array, labels: Array, largest: float) -> float | None:
    """The bend that rounding leaves, if one class has far more straight paths than another.

    SMOTE leaves the commonest class alone, while the rows of a grid line up in every class.
    """
    counts = np.bincount(labels)
    judged = counts >= FEWEST_PROBED
    if judged.sum() < 2:
        return None
    found = {}
    for angle in (each for each in SYNTHETIC_ANGLES if each <= max(largest, SYNTHETIC_ANGLES[1])):
        straight = np.bincount(labels, bends <= angle)
        shares = straight[judged] / counts[judged]
        if shares.max() >= max(FEWEST_SYNTHETIC, SYNTHETIC_CONTRAST * shares.min()):
            found[angle] = straight.sum()
    most = max(found.values(), default=0)
    return min((a for a, count in found.items() if count >= max(0.95 * most, 10)), default=None)


def _ends_of_lines(points: Array, angle: float) -> Array:
    """For each point, the ends of the line that it lies within, or else itself twice."""
    ends, straight = np.repeat(np.arange(len(points))[:, None], 2, axis=1), np.cos(angle)
    norms = np.einsum("ij,ij->i", points, points)
    for place in with_progress(range(len(points)), [1] * len(points), "synthetic rows"):
        if ends[place, 0] != place:  # it lies on a line that was found already
            continue
        squares = norms + norms[place] - 2 * (points @ points[place])
        near = np.argpartition(squares, min(NEAR_ROWS, len(points) - 1))[: NEAR_ROWS + 1]
        near = near[np.argsort(squares[near])]
        directions = _directions(points[near] - points[place])
        if not (
            pair := _opposite(directions, FIRST_LEGS, straight)
            or _opposite(directions, MORE_LEGS, straight)
        ):
            continue
        along = points @ directions[pair[1]]
        along -= along[place]
        on_the_line = np.flatnonzero(along**2 >= straight**2 * squares - ROUND_OFF * norms[place])
        line = np.union1d(on_the_line, [place, *near[pair]])
        along = along[line]
        low, high = line[np.argmin(along)], line[np.argmax(along)]
        within = (line != low) & (line != high)
        is_nearer_high = along[within, None] > (along.min() + along.max()) / 2
        ends[line[within]] = np.where(is_nearer_high, [high, low], [low, high])
    return ends


def _opposite(directions: Array, legs: int, straight: float) -> list[int]:
    """Two that point opposite ways, one of them among the first `legs`. Or none."""
    cosines = directions[:legs] @ directions.T
    pair = np.unravel_index(np.argmin(cosines), cosines.shape)
    return [int(place) for place in pair] if -cosines[pair] >= straight else []
