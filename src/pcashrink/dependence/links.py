"""Groups that links between rows make."""

import numpy as np

from pcashrink.arrays import Array


def linked(count: int, first: Array, second: Array) -> Array:
    """A code from 0 for each of `count` items, which those that are linked share."""
    from scipy.sparse import coo_array, csgraph  # slow to load, and seldom needed

    links = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return np.asarray(csgraph.connected_components(links, directed=False)[1], dtype=np.int64)


def joined(groups: Array | None, partners: Array) -> Array:
    """The groups once each row's has merged with its partner's. Codes go by the lowest in each."""
    groups = np.arange(len(partners)) if groups is None else groups
    return np.asarray(linked(groups.max() + 1, groups, groups[partners])[groups])
