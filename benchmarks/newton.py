"""Would Newton steps on a reciprocal root beat the square-root unit in the shrinkage kernel?

Both variants run the kernel's inner loop on a tile in cache, and must agree to round-off.
"""

import numpy as np
from numba import njit
from timing import publish, race

from pcashrink.geometry.pair_kernels import TILE

inlined = njit(inline="always", fastmath=True, error_model="numpy")


@inlined
def hardware(x):
    return np.sqrt(x)


@inlined
def newton(x):
    guess = np.float64(np.float32(1) / np.sqrt(np.float32(x) + np.float32(1e-36)))
    root, half = x * guess, 0.5 * guess
    error = 0.5 - root * half
    root, half = root + root * error, half + half * error
    return root + (x - root * root) * half


def inner_loop(root):
    @njit(fastmath=True, error_model="numpy")
    def one_point(point, columns, full, inverse):
        running, sums = np.zeros(len(full)), np.zeros((3, len(point)))
        for k in range(len(point)):
            column, value = columns[k], point[k]
            total = squares = relative = 0.0
            for j in range(len(full)):
                running[j] += (column[j] - value) ** 2
                shrinkage = full[j] - root(running[j])
                total += shrinkage
                squares += shrinkage * shrinkage
                relative += shrinkage * inverse[j]
            sums[0, k], sums[1, k], sums[2, k] = total, squares, relative
        return sums

    return one_point


def main():
    rng = np.random.default_rng(0)
    points, columns = rng.normal(size=(2_000, 64)), rng.normal(size=(64, 2 * TILE))
    full = np.full(2 * TILE, 20.0)
    roots, tile = (hardware, newton), (columns, full, 1 / full)
    runs = [lambda run=run: [run(p, *tile) for p in points] for run in map(inner_loop, roots)]
    seconds, answers = race(10, *runs)
    np.testing.assert_allclose(*answers, rtol=1e-11)
    rates = len(points) * columns.size / np.array(seconds)
    rows = zip(roots, rates, strict=True)
    publish("newton", [{"Root": root.__name__, "Terms a second": rate} for root, rate in rows])


if __name__ == "__main__":
    main()
