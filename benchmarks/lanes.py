"""What `geometry/lanes.py` saves, beside the loop that the compiler vectorises unaided.

The plain loop only adds up and tests float32 distances, with its rows converted and its limits
known beforehand. Ours is the whole search, so the saving is at least what this shows.
"""

import time

import numpy as np
from numba import njit
from threadpoolctl import threadpool_limits
from timing import publish

from pcashrink.geometry.neighbors import map_neighbors

LEAF, LEAVES, RANK, QUERIES = 512, 800, 100, 200


@njit(fastmath={"contract"})
def plain_sieve(leaves, queries, limits):
    running, passed = np.empty(LEAF, dtype=np.float32), 0
    for leaf in range(len(leaves)):
        for q in range(len(queries)):
            running[:] = 0
            for k in range(RANK):
                value, limit, below = queries[q, k], limits[q, k], np.int32(0)
                for j in range(LEAF):
                    step = leaves[leaf, k, j] - value
                    running[j] += step * step
                    below = np.int32(below + np.int32(running[j] <= limit))
                passed += below
    return passed


def cpu_seconds(function, *arguments):
    """The fastest of some calls, so that compiling does not count."""
    seconds = []
    for _ in range(4):
        start = time.process_time()
        function(*arguments)
        seconds.append(time.process_time() - start)
    return min(seconds)


def main():
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(LEAVES * LEAF, RANK)), rng.normal(size=(QUERIES, RANK))
    search = (lambda found, _: found[:, :, -1], X, queries, 5)
    with threadpool_limits(1):
        ours = cpu_seconds(map_neighbors, *search)
    steps = X[map_neighbors(*search)] - queries[:, None]
    limits = np.einsum("qkk->qk", np.cumsum(steps**2, axis=2))
    leaves = X.reshape(LEAVES, LEAF, RANK).transpose(0, 2, 1)
    rounded = (np.ascontiguousarray(each, np.float32) for each in (leaves, queries, limits))
    plain = cpu_seconds(plain_sieve, *rounded)
    row = {
        "Work": f"5-NN at every k, {QUERIES} queries, {len(X):,} × {RANK}",
        "Plain sieve alone (s)": plain,
        "Our whole search (s)": ours,
        "Saved": 1 - ours / plain,
    }
    publish("lanes", [row])


if __name__ == "__main__":
    main()
