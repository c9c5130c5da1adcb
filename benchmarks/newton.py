"""Would Newton steps on a reciprocal root beat the square-root unit in the shrinkage kernel?

Both variants run the kernel's inner loop on a tile in cache, and must agree to round-off.
"""

import numpy as np
from numba import njit
from timing import publish, warm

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
    def run(columns, full, inverse, repeats):
        total = squares = relative = 0.0
        largest = np.int64(0)
        for repeat in range(repeats):
            running = np.zeros(len(full))
            for column in columns:
                value = column[repeat % len(full)]
                for j in range(len(full)):
                    running[j] += (column[j] - value) ** 2
                    shrinkage = full[j] - root(running[j])
                    total += shrinkage
                    squares += shrinkage * shrinkage
                    relative += shrinkage * inverse[j]
                    largest = max(largest, np.float64(shrinkage).view(np.int64))
        return total, squares, relative, np.int64(largest).view(np.float64)

    return run


def main():
    columns, full = np.random.default_rng(0).normal(size=(64, TILE)), np.full(TILE, 20.0)
    rows, answers = [], []
    for root in hardware, newton:
        run = inner_loop(root)
        seconds, answer = warm(lambda run=run: run(columns, full, 1 / full, 10_000))
        rows.append({"Root": root.__name__, "Terms a second": columns.size * 10_000 / seconds})
        answers.append(answer)
    np.testing.assert_allclose(*answers, rtol=1e-11)
    publish("newton", rows)


if __name__ == "__main__":
    main()
