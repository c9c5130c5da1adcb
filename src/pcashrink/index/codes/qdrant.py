"""The quantizers of Qdrant, by the rules in its source."""

from statistics import NormalDist

import numpy as np
from scipy.linalg import block_diag, hadamard

from pcashrink.arrays import Array
from pcashrink.index.codes.quantizer import Quantizer, inverse
from pcashrink.index.collection import Collection

INT8_STEPS = 127
# The positive Lloyd-Max levels of a standard normal, by bits.
LEVELS = {
    1: (0.7978846,),
    2: (0.4528, 1.510),
    4: (0.1284, 0.3881, 0.6568, 0.9424, 1.256, 1.618, 2.069, 2.733),
}
NARROWEST_SPREAD = 1e-3  # of a dimension that TurboQuant stretches
SHUFFLE_SEEDS = (654605292835415893, 8636605637963351413, 1775280196666917949)
MULTIPLIER, INCREMENT = 6364136223846793005, 1442695040888963407  # Knuth's MMIX generator


class OneRange(Quantizer):
    """Scalar quantization: 128 levels for all dimensions, and for the queries too."""

    nested = False

    def training_sets(self, collection: Collection) -> list[Array]:
        """Qdrant sees every vector, so one long one widens the steps of all."""
        return [np.union1d(collection.sample, collection.longest_rows)]

    def train(self, columns: Array) -> None:
        self.low = columns.min()
        self.step = (columns.max() - self.low) / INT8_STEPS

    def stored(self, columns: Array) -> Array:
        codes: Array = (columns - self.low) * inverse(self.step)
        return np.asarray(codes.clip(0, INT8_STEPS).round() * self.step + self.low)

    def asked(self, queries: Array) -> Array:
        return self.stored(queries)


class TurboQuant(Quantizer):
    """It rotates, rounds each dimension to the levels of a normal, and restores the length."""

    nested = False

    def training_sets(self, collection: Collection) -> list[Array]:
        return [collection.sample]

    def train(self, columns: Array) -> None:
        """Qdrant estimates these quantiles from a sample of its own, so a few codes differ."""
        k, in_a_byte, positive = len(columns), 8 // self.bits, np.array(LEVELS[self.bits])
        self.rotation = _hadamard_rotation(k + -k % in_a_byte)[:, :k]
        self.levels = np.concatenate([-positive[::-1], positive], dtype=np.float32)
        outermost = NormalDist().cdf(positive[-1])
        quantiles = np.array([1 - outermost, outermost], np.float32)
        low, high = np.quantile(self._normalized(columns), quantiles, axis=1, keepdims=True)
        self.centre = (low + high) / 2
        self.spread = np.where(high - low > NARROWEST_SPREAD, (high - low) / 2 / self.levels[-1], 1)

    def stored(self, columns: Array) -> Array:
        standardized = (self._normalized(columns) - self.centre) / self.spread
        codes = np.zeros(standardized.shape, np.uint8)
        for boundary in (self.levels[:-1] + self.levels[1:]) / 2:
            codes += standardized > boundary
        rounded = self.levels[codes] * self.spread + self.centre
        return np.asarray(rounded * (_lengths(columns) * inverse(_lengths(rounded))))

    def asked(self, queries: Array) -> Array:
        return np.asarray(self.rotation @ queries)

    def _normalized(self, columns: Array) -> Array:
        """Rotated, and with a mean square of 1."""
        stretch = len(self.rotation) ** 0.5 * inverse(_lengths(columns))
        return np.asarray(self.rotation @ columns * stretch)


def _lengths(columns: Array) -> Array:
    return np.asarray(np.linalg.norm(columns, axis=0))


def _hadamard_rotation(k: int) -> Array:
    """Four Hadamard transforms, in blocks of powers of two, with fixed shuffles between them."""
    sizes = [1 << bit for bit in reversed(range(k.bit_length())) if k >> bit & 1]
    transform = block_diag(*(hadamard(size) / size**0.5 for size in sizes)).astype(np.float32)
    rotation: Array = transform
    for seed in SHUFFLE_SEEDS:
        rotation = transform @ rotation[_shuffled(k, seed)]
    return rotation


def _shuffled(k: int, state: int) -> list[int]:
    order = list(range(k))
    for last in range(k - 1, 0, -1):
        state = (state * MULTIPLIER + INCREMENT) % 2**64
        other = (state >> 32) % (last + 1)
        order[last], order[other] = order[other], order[last]
    return order
