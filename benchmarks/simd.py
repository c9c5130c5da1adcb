"""What `kernels/knn/simd.py` saves, beside the loop that the compiler vectorises unaided.

Both sieves get the same float32 rows and the final limits. The saving is given as a share of one
fold's 5-NN search, projection included, which is most of a run on a large table.
"""

import time

import numpy as np
from numba import njit
from threadpoolctl import threadpool_limits
from timing import publish

from pcashrink.arrays import Computed
from pcashrink.core.projected import Projected
from pcashrink.kernels.knn import sieve
from pcashrink.kernels.knn.neighbors import map_neighbors
from pcashrink.kernels.knn.simd import LANES, SPREAD
from pcashrink.kernels.knn.tiles import NeighborSearch

LEAF, LEAVES, RANK, QUERIES = 512, 800, 100, 13 * LANES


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


def plain_seconds(scores, queries, limits):
    leaves = scores.reshape(LEAVES, LEAF, RANK).transpose(0, 2, 1)
    rounded = (np.ascontiguousarray(each, np.float32) for each in (leaves, queries, limits))
    return cpu_seconds(plain_sieve, *rounded)


def simd_seconds(scores, queries, limits):
    coarse = np.empty((len(scores) // SPREAD, RANK * SPREAD), dtype=np.float32)
    sieve.coarsen(scores, np.arange(len(scores)), 1.0, coarse)
    groups = [
        sieve.Sieve.empty(RANK, RANK, 2 * LEAF, False, 1.0, 0.0) for _ in range(QUERIES // LANES)
    ]
    for q, query in enumerate(queries):
        sieve.admit(groups[q // LANES], q % LANES, query, -1)
        sieve.set_limits(groups[q // LANES], q % LANES, limits[q], RANK)
    leaves = np.split(coarse, LEAVES // 2)
    return cpu_seconds(lambda: [sieve.sift(group, leaf) for leaf in leaves for group in groups])


def main():
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(LEAVES * LEAF, RANK)), rng.normal(size=(QUERIES, RANK))
    axes = np.linalg.qr(rng.normal(size=(RANK, RANK))).Q
    scores = Computed(X.shape, lambda rows: X[rows] @ axes)
    search = (
        lambda found, _: found[:, :, -1],
        NeighborSearch.of(Projected.complete(scores), queries),
        5,
    )
    with threadpool_limits(1):
        whole = cpu_seconds(map_neighbors, *search)
    steps = scores[map_neighbors(*search)] - queries[:, None]
    limits = np.einsum("qkk->qk", np.cumsum(steps**2, axis=2)).copy()
    plain, simd = (each(scores[:], queries, limits) for each in (plain_seconds, simd_seconds))
    row = {
        "Work": f"5-NN at every k, {QUERIES} queries, {len(X):,} × {RANK}",
        "Plain sieve (s)": plain,
        "With SIMD (s)": simd,
        "Whole search (s)": whole,
        "Saved": (plain - simd) / (whole + plain - simd),
    }
    publish("simd", [row])


if __name__ == "__main__":
    main()
