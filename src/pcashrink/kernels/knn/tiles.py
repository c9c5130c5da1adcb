"""One pass for many queries over rows that may be too many to hold, a tile at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import NamedTuple, TypeVar

import numpy as np

from pcashrink.arrays import Array, Rows, blocks
from pcashrink.core.projected import Projected, longest_row
from pcashrink.parallel import ordered_map

TILE_CELLS = 2**20  # a tile stays in the processor's last cache
FEWEST_TILE_ROWS = 1024

AnyTile = TypeVar("AnyTile")


@dataclass(frozen=True)
class NeighborSearch:
    """Queries, and the rows among which they search, in the same coordinates.

    Query q leaves out the rows whose owner is `own[q]`. Without `owners`, a row is its own owner.
    An `own` of -1 leaves out none.
    """

    projected: Projected
    queries: Array
    own: Array
    owners: Array | None = None
    dot: bool = False
    threads: int = 1

    @classmethod
    def of(
        cls,
        projected: Projected,
        queries: Array,
        own: Array | None = None,
        owners: Array | None = None,
        dot: bool = False,
        threads: int = 1,
    ) -> "NeighborSearch":
        own = np.full(len(queries), -1) if own is None else np.array(own, dtype=np.int64)
        return cls(projected, plain(queries), own, owners, bool(dot), threads)

    @classmethod
    def each(
        cls,
        projected: Projected,
        queries: Projected,
        own: Array | None = None,
        owners: Array | None = None,
        dot: bool = False,
        threads: int = 1,
    ) -> Iterator[tuple[slice, "NeighborSearch"]]:
        """The searches that cover the queries, each with the places of its own."""
        for part, searched, points in projected.facing(queries):
            mine = None if own is None else own[part]
            yield part, cls.of(searched, points, mine, owners, dot, threads)

    def part(self, which: slice | Array) -> "NeighborSearch":
        """The search of some of the queries."""
        return replace(self, queries=self.queries[which], own=self.own[which])

    @property
    def searched(self) -> Rows:
        return self.projected.coordinates

    @property
    def tiles(self) -> list[slice]:
        rows, width = self.searched.shape
        return blocks(rows, max(FEWEST_TILE_ROWS, TILE_CELLS // width))


class Tile(NamedTuple):
    """Consecutive rows. Their places in `order` ascend in the first component."""

    points: Array  # row by row, as they were read
    start: int  # the number of the first row
    order: Array
    firsts: Array  # by place: the first component
    owners: Array  # by place
    longest: float  # the length of the longest row


def read_tile(search: NeighborSearch, block: slice) -> Tile:
    points = plain(search.searched[block])
    order = np.argsort(points[:, 0])
    rows = block.start + order
    owners = rows if search.owners is None else search.owners[rows].astype(np.int64)
    return Tile(points, block.start, order, points[order, 0], owners, longest_row(points))


def plain(rows: Array) -> Array:
    """The one type of array that the kernels are compiled for."""
    return np.require(rows, np.float64, ["C_CONTIGUOUS", "WRITEABLE", "ENSUREARRAY"])


def sweep(
    search: NeighborSearch,
    read: Callable[[slice], AnyTile],
    visit: Callable[[AnyTile, slice], None],
    together: int = 1,
) -> Iterator[AnyTile]:
    """Read each tile once, let every query visit it, and yield it.

    Threads each read a tile, then each take a share of the queries, in multiples of `together`,
    through those tiles. So a query meets the tiles in order, whatever the number of threads.
    """

    def visit_all(tiles: list[AnyTile], share: slice) -> None:
        for tile in tiles:
            visit(tile, share)

    parts, queries, threads = search.tiles, len(search.queries), search.threads
    groups_a_thread = max(1, ceil(queries / (together * threads)))
    shares = blocks(queries, together * groups_a_thread)
    for turn in blocks(len(parts) if shares else 0, threads):
        tiles = list(ordered_map(read, parts[turn], threads))
        list(ordered_map(partial(visit_all, tiles), shares, threads))
        yield from tiles
