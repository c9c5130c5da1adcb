"""Distances in float32, for sixteen queries and a block of four rows at a time.

They only rule rows out, and each limit that they are held to is widened by all possible round-off.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from pcashrink.arrays import Array
from pcashrink.compiled import kernel
from pcashrink.kernels.knn.simd import (
    LANES,
    SPREAD,
    Four,
    Lanes,
    add_square,
    aligned,
    below,
    greatest,
    inlined,
    least,
    less_product,
    load,
    lowest_bit,
    spread,
    store,
)

LONGEST = 2.0**40  # rows are scaled to this length at most, so that no square overflows
SHORTEST = 1e-140  # shorter rows are scaled as these are, or the scale's square would overflow
ROUNDING = 2.0**-23  # twice the relative error of one operation
UNDERFLOW_32, UNDERFLOW_64 = 2.0**-60, 1e-300  # more than can be lost below each range
STRETCH = 8  # components that are added between two decisions to go on
BUNCHES = 3  # for each neighbour sought; more would make `seed` tighter and slower


class Sieve(NamedTuple):
    """Sixteen queries, one in each lane, set up for the rows of one tile."""

    dot: bool
    width: int
    scale: float
    longest: float  # the tile's longest row
    points: Array  # by coordinate, as `extended` gives them, and lane
    limits: Array  # by depth and lane: what a row has to be below
    highest: Array  # of those, by stretch and lane: within it, and then from it to the end
    origin: Array  # where sums start: 0, or under `dot` enough to keep them positive
    squares: Array  # by lane and coordinate: the query's squared length up to there
    own: Array  # the owner whose rows each query leaves out
    passed: Array  # by lane: the place and the depth of each row that `sift` lets through
    listed: Array  # by lane: how many those are

    @classmethod
    def empty(
        cls, width: int, depths: int, rows: int, dot: bool, scale: float, longest: float
    ) -> "Sieve":
        """Room for sifting `rows` rows at a time."""
        points = aligned((width + 2 * ceil(width / STRETCH), LANES), np.float32)
        limits = aligned((depths, LANES), np.float32)
        highest = aligned((2 * ceil(depths / STRETCH), LANES), np.float32)
        origin, squares = aligned((LANES,), np.float32), np.empty((LANES, len(points)))
        own, listed = np.empty((2, LANES), dtype=np.int64)
        passed = np.empty((LANES, rows, 2), dtype=np.int64)
        arrays = points, limits, highest, origin, squares, own, passed, listed
        return cls(dot, width, scale, longest, *arrays)


def extended(points: Array, dot: bool) -> Array:
    """Under `dot`, a row gains its lengths: within each stretch, and from that to the end."""
    return _with_lengths(points) if dot else points


@kernel
def _with_lengths(points: Array) -> Array:
    rows, width = points.shape
    stretches = ceil(width / STRETCH)
    result = np.empty((rows, width + 2 * stretches))
    for row in range(rows):
        to_the_end = 0.0
        for stretch in range(stretches - 1, -1, -1):
            within = 0.0
            for k in range(stretch * STRETCH, min((stretch + 1) * STRETCH, width)):
                value = result[row, k] = points[row, k]
                within += value * value
            to_the_end += within
            result[row, width + 2 * stretch] = np.sqrt(within + UNDERFLOW_64)
            result[row, width + 2 * stretch + 1] = np.sqrt(to_the_end + UNDERFLOW_64)
    return result


def scale_for(longest: float) -> float:
    return LONGEST / max(longest, SHORTEST)


@kernel
def coarsen(points: Array, order: Array, scale: float, coarse: Array) -> None:
    """Lay scaled rows out by block, k and row. Copies of the last row fill its block."""
    last = len(order) - 1
    for block in range(len(coarse)):
        place = block * SPREAD
        a, b = order[place], order[min(place + 1, last)]
        c, d = order[min(place + 2, last)], order[min(place + 3, last)]
        for k in range(points.shape[1]):
            at = k * SPREAD
            coarse[block, at], coarse[block, at + 1] = points[a, k] * scale, points[b, k] * scale
            coarse[block, at + 2] = points[c, k] * scale
            coarse[block, at + 3] = points[d, k] * scale


@kernel
def admit(sieve: Sieve, lane: int, query: Array, own: int) -> None:
    """Put a query in a lane."""
    square = 0.0
    for k in range(len(query)):
        value = query[k] * sieve.scale
        square += value * value
        sieve.points[k, lane], sieve.squares[lane, k] = value, square
    length = np.sqrt(sieve.squares[lane, sieve.width - 1])
    sieve.own[lane] = own
    sieve.origin[lane] = length * sieve.longest * sieve.scale if sieve.dot else 0.0


@inlined
def _widen(distance: float, last_added: int, square: float, origin: float, dot: bool) -> float:
    """A bound on a distance in float32 from its value in float64, or the other way round.

    Rounding moves a query, and any row near it, by a share of the query's length so far. Each
    later operation errs by a share of a partial sum, which under `dot` is at most twice the origin.
    """
    share = (last_added + 8) * ROUNDING
    if dot:
        return distance + 2 * share * origin + UNDERFLOW_32
    apart: float = np.sqrt(distance) + 2 * ROUNDING * np.sqrt(square)
    return apart * apart * (1 + share) + UNDERFLOW_32


@kernel
def set_limits(sieve: Sieve, lane: int, bounds: Array, depth: int) -> None:
    """Let through every row that may be within a query's `bounds`, at each k up to `depth`."""
    limits, highest, origin = sieve.limits, sieve.highest, np.float64(sieve.origin[lane])
    last = len(limits) - 1
    for k in range(min(last + 1, ceil(depth / STRETCH) * STRETCH)):
        bound = (bounds[k] + UNDERFLOW_64) * sieve.scale * sieve.scale
        added, place = k if k < last else sieve.width - 1, 2 * (k // STRETCH)
        limit = origin + _widen(bound, added, sieve.squares[lane, added], origin, sieve.dot)
        limits[k, lane] = limit
        highest[place, lane] = max(highest[place, lane], limit) if k % STRETCH else limit
    to_the_end = limits[last, lane]
    for place in range(len(highest) - 2, -1, -2):
        to_the_end = highest[place + 1, lane] = max(to_the_end, highest[place, lane])


@inlined
def _add(sums: Four, point: Lanes, rows: Four, dot: bool) -> Four:
    """Add one component to the distances of each row."""
    if dot:
        return (
            less_product(sums[0], point, rows[0]),
            less_product(sums[1], point, rows[1]),
            less_product(sums[2], point, rows[2]),
            less_product(sums[3], point, rows[3]),
        )
    return (
        add_square(sums[0], point, rows[0]),
        add_square(sums[1], point, rows[1]),
        add_square(sums[2], point, rows[2]),
        add_square(sums[3], point, rows[3]),
    )


@inlined
def _nearest(sums: Four) -> Lanes:
    return least(least(sums[0], sums[1]), least(sums[2], sums[3]))


@inlined
def _pairs_below(sums: Four, limit: Lanes) -> int:
    """One bit for each row and query."""
    first = below(sums[0], limit) | below(sums[1], limit) << LANES
    second = below(sums[2], limit) | below(sums[3], limit) << LANES
    return first | second << 2 * LANES


@kernel
def sift(sieve: Sieve, coarse: Array) -> int:
    """List for each query the rows that are below its limit at some k; the last is their depth.

    Returns the sum of the depths. A stretch of components needs no test if no distance can get
    below a limit within it. Euclidean ones only grow with k. Under `dot` they fall by at most the
    product of two lengths (Cauchy and Schwarz), which is added as if it were a component.
    """
    points, limits, highest, dot = sieve.points, sieve.limits, sieve.highest, sieve.dot
    width, last, total = sieve.width, len(limits) - 1, 0
    origin, last_limit = load(sieve.origin, 0), load(limits, last * LANES)
    pairs_at, depth_at = np.empty(last + 1, dtype=np.int64), np.empty(last + 1, dtype=np.int64)
    for lane in range(LANES):
        sieve.listed[lane] = 0
    for block in range(len(coarse)):
        sums, at = (origin, origin, origin, origin), block * coarse.shape[1]
        hits, is_open = 0, True
        for first in range(0, last, STRETCH):
            place, stop = 2 * (first // STRETCH), min(first + STRETCH, last)
            within = beyond = sums
            if dot:
                k = width + place
                within = _add(sums, load(points, k * LANES), spread(coarse, at + k * SPREAD), dot)
                k += 1
                beyond = _add(sums, load(points, k * LANES), spread(coarse, at + k * SPREAD), dot)
            if not below(_nearest(beyond), load(highest, (place + 1) * LANES)):
                is_open = False
                break
            if not below(_nearest(within), load(highest, place * LANES)):
                for k in range(first, stop):
                    sums = _add(sums, load(points, k * LANES), spread(coarse, at + k * SPREAD), dot)
                continue
            for k in range(first, stop):
                sums = _add(sums, load(points, k * LANES), spread(coarse, at + k * SPREAD), dot)
                limit = load(limits, k * LANES)
                if below(_nearest(sums), limit):
                    pairs_at[hits], depth_at[hits] = _pairs_below(sums, limit), k + 1
                    hits += 1
        if is_open:
            for k in range(last, width):
                sums = _add(sums, load(points, k * LANES), spread(coarse, at + k * SPREAD), dot)
            if below(_nearest(sums), last_limit):
                pairs_at[hits], depth_at[hits] = _pairs_below(sums, last_limit), last + 1
                hits += 1

        seen = 0
        for hit in range(hits - 1, -1, -1):
            pairs = pairs_at[hit] & ~seen
            seen |= pairs
            while pairs:
                pair = lowest_bit(pairs)
                pairs &= pairs - 1
                lane, place = pair % LANES, block * SPREAD + pair // LANES
                sieve.passed[lane, sieve.listed[lane], 0] = place
                sieve.passed[lane, sieve.listed[lane], 1] = depth_at[hit]
                sieve.listed[lane] += 1
                total += depth_at[hit]
    return total


@kernel
def seed(sieve: Sieve, coarse: Array, owners: Array, count: int) -> Array:
    """By lane and k, a distance within which `count` of these rows lie, found with no search.

    Rows are dealt into bunches, and this is the count-th least of the bunches' least distances.
    """
    points, origin, own, dot = sieve.points, sieve.origin, sieve.own, sieve.dot
    width, depths = sieve.width, len(sieve.limits)
    bunches = min(BUNCHES * count, len(coarse))
    ranked = np.empty(depths * count * LANES, dtype=np.float32)  # by k, place and lane
    nearest = np.empty(depths * LANES, dtype=np.float32)
    last_at = (depths - 1) * LANES
    starts = np.empty((SPREAD, LANES), dtype=np.float32)
    for i in range(len(ranked)):
        ranked[i] = np.inf
    for bunch in range(bunches):
        for i in range(len(nearest)):
            nearest[i] = np.inf
        for block in range(bunch, len(coarse), bunches):
            for row in range(SPREAD):
                owner = owners[min(block * SPREAD + row, len(owners) - 1)]
                for lane in range(LANES):
                    handicap = np.float32(np.inf if owner == own[lane] else 0)
                    starts[row, lane] = origin[lane] + handicap
            first, second = load(starts, 0), load(starts, LANES)
            sums = first, second, load(starts, 2 * LANES), load(starts, 3 * LANES)
            at = block * coarse.shape[1]
            for k in range(width):
                sums = _add(sums, load(points, k * LANES), spread(coarse, at + k * SPREAD), dot)
                if k < depths - 1:
                    store(nearest, k * LANES, least(_nearest(sums), load(nearest, k * LANES)))
            store(nearest, last_at, least(_nearest(sums), load(nearest, last_at)))
        for at in range(0, len(nearest), LANES):
            new = load(nearest, at)
            for place in range(min(count, bunch + 1)):
                kept = load(ranked, at * count + place * LANES)
                store(ranked, at * count + place * LANES, least(kept, new))
                new = greatest(kept, new)

    bounds = np.empty((LANES, depths))
    for lane in range(LANES):
        for k in range(depths):
            rounded = float(np.float64(ranked[(k * count + count - 1) * LANES + lane]))
            added, start = k if k < depths - 1 else width - 1, np.float64(origin[lane])
            widened = _widen(rounded, added, sieve.squares[lane, added], start, dot) - start
            bounds[lane, k] = widened / (sieve.scale * sieve.scale) + UNDERFLOW_64
    return bounds
