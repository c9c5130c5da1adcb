"""What an index keeps of a vector at each precision. The codes are those of faiss."""

from dataclasses import dataclass

import numpy as np

from pcashrink.arrays import Array

BITS = {"float32": 32, "float16": 16, "int8": 8, "int4": 4, "binary": 1}
TRAINING_ROWS = 20_000


def training_rows(rows: int) -> Array:
    """The rows that set the range of the integer codes: all, or evenly spread ones."""
    return np.arange(0, rows, 1 + rows // TRAINING_ROWS)


def rotation(k: int, seed: int) -> Array:
    """A random rotation, which evens out the variances for a quantizer of few bits.

    It spares the first component. Without centring that is the direction which all vectors share,
    and spread over the others it would drown them.
    """
    matrix = np.eye(k, dtype=np.float32)
    matrix[1:, 1:] = np.linalg.qr(np.random.default_rng(seed).normal(size=(k - 1, k - 1))).Q
    return matrix


@dataclass(frozen=True)
class Quantizer:
    """Each dimension's least and greatest value in the training rows, as column vectors."""

    low: Array
    high: Array

    @classmethod
    def trained_on(cls, columns: Array) -> "Quantizer":
        return cls(columns.min(axis=1, keepdims=True), columns.max(axis=1, keepdims=True))

    def joined(self, other: "Quantizer") -> "Quantizer":
        return Quantizer(np.minimum(self.low, other.low), np.maximum(self.high, other.high))

    def decoded(self, columns: Array, precision: str) -> Array:
        """What a search sees of stored vectors: one in each column, maybe cut short, in float32."""
        if precision == "float32":
            return columns
        if precision == "float16":
            largest = np.finfo(np.float16).max
            return columns.clip(-largest, largest).astype(np.float16).astype(np.float32)
        low, width = self.low[: len(columns)], (self.high - self.low)[: len(columns)]
        steps = 2 ** BITS[precision] - 1
        codes: Array = columns - low
        codes /= np.where(width > 0, width, 1)
        codes *= steps
        np.floor(codes.clip(0, steps, out=codes), out=codes)
        codes *= width / steps
        codes += low + width / steps / 2  # the middle of the code's step
        return codes
