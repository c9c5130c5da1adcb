"""The vectors that are searched, and what quantizers need to know of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcashrink.arrays import Array, Rows, row_blocks
from pcashrink.parallel import ordered_map

SAMPLED_ROWS = 20_000
LONGEST_ROWS = 1_000


def sampling_step(rows: int) -> int:
    return 1 + rows // SAMPLED_ROWS


@dataclass(frozen=True)
class Collection:
    vectors: Rows  # scaled, and under `euclidean` centred
    metric: str
    threads: int = 1

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def euclidean(self) -> bool:
        return self.metric == "euclidean"

    @property
    def sample(self) -> Array:
        """All rows, or evenly spread ones."""
        return np.arange(0, len(self), sampling_step(len(self)))

    @cached_property
    def mean(self) -> Array:
        """Of the sample."""
        sample = self.sample
        pieces = np.array_split(sample, 1 + len(sample) // 1024)
        return np.asarray(sum(self.vectors[rows].sum(axis=0) for rows in pieces) / len(sample))

    @cached_property
    def longest_rows(self) -> Array:
        """The longest first. Under `cosine` any row will do."""
        if self.metric == "cosine":
            return np.arange(1)

        def lengths(block: slice) -> Array:
            return np.asarray(np.linalg.norm(self.vectors[block], axis=1))

        by_block = ordered_map(lengths, row_blocks(self.vectors), self.threads)
        return np.argsort(-np.concatenate(list(by_block)), kind="stable")[:LONGEST_ROWS]

    @property
    def greatest_length(self) -> float:
        return float(np.linalg.norm(self.vectors[self.longest_rows[:1]]))
