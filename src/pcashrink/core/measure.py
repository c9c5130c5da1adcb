"""What a measure is: parts that can be computed anywhere, and a total that joins them."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from pcashrink.core.analysis import Analysis
from pcashrink.core.fold import Fold
from pcashrink.core.squat import folds_at_once, is_squat
from pcashrink.parallel import ordered_map
from pcashrink.progress import with_progress
from pcashrink.sparse import is_implicit

REPEATED_CELLS = 100_000
SMALL_SPARSE_CELLS = 2**23  # of sparse rows' values, scores and loadings

Total = TypeVar("Total")
Part = dict[str, Any]  # arrays, in dicts that may nest, so that a shard can store them


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1


class Measure(ABC, Generic[Total]):
    """The total must not depend on the number of shards, to the last digit."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis

    @abstractmethod
    def part(self, shard: Shard) -> Part: ...

    @abstractmethod
    def total(self, parts: Sequence[Part]) -> Total:
        """From every shard's part, in the shards' order."""

    def run(self) -> Total:
        return self.total([self.part(Shard())])


class FoldMeasure(Measure[Total]):
    """A measure on held-out rows. Its folds are dealt out to the shards."""

    label: ClassVar[str]  # for progress

    @abstractmethod
    def on_fold(self, fold: Fold) -> Part: ...

    @abstractmethod
    def add_up(self, parts: Sequence[Part]) -> Total:
        """From every fold's part, in the folds' order."""

    def folds(self) -> list[int]:
        """The folds that it needs: by default, those of the first repeat."""
        return self.analysis.folds.first_repeat

    def affordable_folds(self) -> list[int]:
        """Every repeat of a small table, and the first of a large one."""
        if self.analysis.data.X.size > REPEATED_CELLS:
            return self.analysis.folds.first_repeat
        return self.analysis.folds.every_repeat

    def part(self, shard: Shard) -> Part:
        analysis = self.analysis
        # The second scaling starts at the shard where the first stopped.
        shard_offset = 0 if analysis.scaling == "raw" else len(analysis.folds.splits)
        mine = [i for i in self.folds() if (shard_offset + i) % shard.count == shard.index]
        threads = folds_at_once(self._cells, analysis.threads) if self.side_by_side else 1
        parts = ordered_map(lambda index: self.on_fold(analysis.fold(index)), mine, threads)
        parts = with_progress(parts, [1] * len(mine), f"{analysis.scaling} {self.label}")
        # Scikit-learn swaps the process's filters, and on several threads may lose them.
        with warnings.catch_warnings():
            return {str(index): part for part, index in zip(parts, mine, strict=True)}

    @property
    def side_by_side(self) -> bool:
        """Whether threads take a fold each. Otherwise they share each fold, in less memory."""
        X = self.analysis.data.X
        # Most of a small sparse fit is in dense steps on one thread.
        return self._cells <= SMALL_SPARSE_CELLS if is_implicit(X) else is_squat(*X.shape)

    @property
    def _cells(self) -> int:
        X = self.analysis.data.X
        return (
            X.matrix.nnz + self.analysis.n_components * sum(X.shape) if is_implicit(X) else X.size
        )

    def total(self, parts: Sequence[Part]) -> Total:
        by_fold = {int(index): each for part in parts for index, each in part.items()}
        return self.add_up([by_fold.get(index, {}) for index in self.folds()])
