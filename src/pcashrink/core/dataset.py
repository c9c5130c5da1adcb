"""What an analysis is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.core.calibration import STRETCHES
from pcashrink.sparse import Matrix


@dataclass(frozen=True)
class Dataset:
    """Clean input. `X` may be sparse or a mapped file, so it is read a block of rows at a time.

    `y` holds class codes from 0 or, as floats, a continuous target. `groups` holds codes from 0.
    `relevance` has one judgment a row: the query, the row of `X` and the grade.
    """

    X: Matrix
    y: Array | None = None
    groups: Array | None = None
    queries: Matrix | None = None
    relevance: Array | None = None
    classes: Sequence[object] = ()  # the label of each code, as the user knows it
    gaps: bool = False  # X holds NaN, for which each fit takes its own rows' median
    time: Array | None = None  # in a series, the share of the rows that come before each
    parents: Array | None = None  # the two rows that each was made from, the nearer first
    cells: bool = False  # the rows are single cells
    counts: bool = False  # and X holds their molecules, to which each fit applies the recipe
    # What ties results to the user's table:
    rows: Array = field(default_factory=lambda: np.arange(0))  # its data rows, counted from 0
    ids: "pd.Series[str] | None" = None  # of those rows, if a column names them
    features: Sequence[str] = ()
    encoding: Mapping[str, Array] = field(default_factory=dict)  # how its rows become X
    target: str | None = None
    duplicate_rows: int = 0
    near_copies: int = 0
    notes: Sequence[str] = ()

    @property
    def continuous(self) -> bool:
        return self.y is not None and self.y.dtype.kind == "f"

    @property
    def labels(self) -> Array | None:
        """`y` if it holds classes."""
        return None if self.continuous else self.y

    @cached_property
    def is_real(self) -> Array:
        if self.parents is None:
            return np.ones(len(self.X), dtype=bool)
        return np.asarray(self.parents[:, 0] == self.parents[:, 1])

    @property
    def synthetic_rows(self) -> int:
        return int(np.count_nonzero(~self.is_real))

    @cached_property
    def position(self) -> Array | None:
        """`time`, with each group's rows moved to its earliest, so that no stretch parts them."""
        if self.time is None or self.groups is None:
            return self.time
        earliest = pd.Series(self.time).groupby(self.groups).transform("min")
        return np.asarray((earliest.rank() - 0.5) / len(earliest))

    @cached_property
    def units(self) -> Array | None:
        """Codes of what counts as independent: stretches, or groups. None if rows do."""
        if self.position is None:
            return self.groups
        return np.unique(np.floor(STRETCHES * self.position), return_inverse=True)[1]

    def class_of(self, rows: Array | slice) -> Array | str:
        return "" if self.labels is None else np.asarray(self.classes)[self.labels[rows]]

    def describe(self) -> dict[str, object]:
        """Its part of dataset.json."""
        counts = [] if self.labels is None else np.bincount(self.labels).tolist()
        kind = "continuous" if self.continuous else "classes"
        return {
            "rows": len(self.X),
            "features": len(self.features),
            "classes": dict(zip(self.classes, counts, strict=True)),
            "target": self.target,
            "target_is": None if self.y is None else kind,
            "queries": None if self.queries is None else len(self.queries),
            "groups": None if self.groups is None else int(self.groups.max()) + 1,
            "duplicate_rows": self.duplicate_rows,
            "near_copies": self.near_copies,
            "synthetic_rows": self.synthetic_rows,
            "order": "none" if self.time is None else "time",
            "cells": self.cells,
            "preprocess": "counts" if self.counts else "none",
            "notes": list(self.notes),
            "feature_names": list(self.features),
        }
