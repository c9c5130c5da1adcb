"""Threads, memory and time for a job, from the size of its dataset.

The constants are the benchmarks' measurements with room to spare.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from pcashrink.config.catalog import CLASSIFIERS
from pcashrink.config.settings import Settings
from pcashrink.core.squat import folds_at_once, is_squat
from pcashrink.io.limits import CELLS
from pcashrink.io.sparse.layout import sparse_format
from pcashrink.io.vectors.shards import is_of_vectors, vector_suffix

BASE_MB = 700  # the interpreter, the libraries and the compiler
STREAMING_MB = 3_000  # beyond CELLS, rows are read a block at a time
FITS_COPIES, FITS_MB = 20, 1_100  # of a squat table: what all its folds' fits hold, and the most
FOLD_COPIES = 6  # and what one of its folds holds while it is worked on
BASE_MINUTES = 5
TERMS_PER_MINUTE = 2e10  # (pair, k) terms on one slow thread
FLOPS_PER_MINUTE = 1e11
UNPACKED = {".gz": 4, ".xlsx": 4, ".parquet": 2}  # how many times as large the text would be
SMALL_BYTES = 10_000_000
SPARSE_K = 100  # the default `max_k`
SAMPLED_TERMS = 5e10  # about the most that a step does without `exact`


@dataclass(frozen=True)
class Size:
    rows: int = 0
    features: int = 0
    stored: int | None = None  # of a sparse matrix, whose cost follows its values and its scores

    @property
    def cells(self) -> int:
        if self.stored is not None:
            return min(
                self.rows * self.features, self.stored + SPARSE_K * (self.rows + self.features)
            )
        return self.rows * self.features

    @property
    def terms(self) -> float:
        return self.rows**2 / 2 * min(self.rows, self.features)


@dataclass(frozen=True)
class Cost:
    """What a step needs for one scaling."""

    copies: float = 0  # of the matrix in float64, held at once
    fits: float = 0  # of PCA
    passes: float = 0  # over all pairs, in units of the shrinkage kernel's
    on_folds: bool = False

    def threads(self, size: Size) -> int:
        """One for small work, on which start-up dominates and many jobs at once do better."""
        if not (self.fits or self.passes) or (size.terms < 2e9 and size.cells < 5e6):
            return 1
        return 4 if size.terms < 2e10 else 8

    def mem_mb(self, size: Size) -> int:
        one_copy = size.cells * 8e-6
        held = self.copies * one_copy
        if self.on_folds and is_squat(size.rows, size.features):
            at_work = FOLD_COPIES * folds_at_once(size.cells, self.threads(size))
            held += min(FITS_COPIES * one_copy, FITS_MB) + at_work * one_copy
        if size.cells > CELLS and size.stored is None:
            held = min(held, STREAMING_MB + size.rows * 2e-4)
        return ceil(BASE_MB + held)

    def minutes(self, size: Size, exact: bool, share: float, threads: int) -> int:
        """`share` counts the scalings, divided by the shards."""
        terms = size.terms if exact else min(size.terms, max(SAMPLED_TERMS, 500.0 * size.cells))
        flops = (
            4
            * size.cells
            * min(size.rows, size.features, 5 * SPARSE_K if size.stored else size.rows)
        )
        work = self.passes * terms / TERMS_PER_MINUTE + self.fits * flops / FLOPS_PER_MINUTE
        return ceil(BASE_MINUTES + work * share / threads)


def are_small(files: Iterable[Path]) -> bool:
    """Whether their steps would spend longer in a queue than at work."""
    sizes = (
        file.stat().st_size * UNPACKED.get(file.suffix, 1)
        for path in files
        for file in (path, *path.rglob("*"))
        if file.is_file()
    )
    return sum(sizes) <= SMALL_BYTES


def source_cost(files: Iterable[Path]) -> tuple[int, int]:
    """The megabytes and the minutes for reading these. Vectors are streamed, and tables held."""
    tables = vectors = 0.0
    for path in filter(Path.exists, files):
        if kind := sparse_format(path):
            parts = path.rglob("*") if path.is_dir() else [path]
            tables += (
                sum(f.stat().st_size for f in parts) * (2 if kind == "10x folder" else 1) / 1e6
            )
        elif path.is_dir():
            vectors += sum(file.stat().st_size for file in path.iterdir() if file.is_file()) / 1e6
        elif vector_suffix(path) in UNPACKED or not is_of_vectors(path):
            tables += path.stat().st_size * UNPACKED.get(path.suffix, 1) / 1e6
        else:
            vectors += path.stat().st_size / 1e6
    memory = BASE_MB + 12 * tables + min(12 * vectors, STREAMING_MB)
    return int(memory), int(BASE_MINUTES + (tables + vectors) / 100)


def cost_of(step: str, settings: Settings) -> Cost:
    repeats, splits = settings.cv.repeats, settings.cv.folds * settings.cv.repeats
    refitted = sum(not CLASSIFIERS[name].nested for name in settings.classifiers)
    return {
        "project": Cost(copies=7, fits=3),
        "export": Cost(copies=4),
        "shrinkage": Cost(copies=6, fits=2, passes=2),
        "neighbors": Cost(copies=2, passes=3),
        "cross_validate": Cost(
            6, splits * (3 + 100 * refitted), repeats * (4 + 10 * refitted), on_folds=True
        ),
        "search": Cost(copies=2, fits=2, passes=6),
        "choose": Cost(copies=6, fits=13, passes=2, on_folds=True),
    }.get(step, Cost())
