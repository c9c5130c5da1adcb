"""What figures and pages are made from: the results of one dataset, or of a study."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pcashrink.report.frames import distinct, filled, where

SHOWN_LEVEL = 0.95  # of the variance, at which the study's losses are drawn


@dataclass(frozen=True)
class DatasetReport:
    """`dataset` and `answer` are dataset.json and answer.json.

    `rows(table, scaling)` gives one scaling's rows of the table with that stem. It may compute
    them, so only what is shown is asked for.
    """

    name: str
    dataset: Mapping[str, Any]
    answer: Mapping[str, Any]
    goals: Mapping[str, float]
    scalings: Sequence[str]
    rows: Callable[[str, str], pd.DataFrame]

    def listed(self, scaling: str) -> int:
        """How many components the tables have: the rank, or `max_k`."""
        if scaling == self.answer["scaling"]:
            return int(self.answer["max_k"] or self.answer["rank"])
        return len(self.rows("spectrum", scaling))

    def by_scaling(self, table: str, column: str) -> dict[str, pd.DataFrame]:
        """The rows that have a value in the column, for each scaling that has any."""
        parts = {scaling: filled(self.rows(table, scaling), column) for scaling in self.scalings}
        return {scaling: rows for scaling, rows in parts.items() if len(rows)}

    def every_scaling(self, table: str) -> pd.DataFrame:
        """The whole table, with a `scaling` column."""
        parts = [self.rows(table, scaling).assign(scaling=scaling) for scaling in self.scalings]
        with_rows = [part for part in parts if len(part)]  # an empty one would blur the types
        return pd.concat(with_rows or parts, ignore_index=True)


@dataclass(frozen=True)
class StudyReport:
    """Documents: claims and provenance.

    Tables: summary, correlations, levels, predictors, answers and rules.
    """

    documents: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame]

    @property
    def controls(self) -> list[str]:
        return distinct(where(self.tables["summary"], control=True), "dataset")

    def correlations(self, x: str, y: str, with_controls: bool = True) -> pd.DataFrame:
        rows = filled(where(self.tables["correlations"], x=x, y=y), "pearson")
        return rows if with_controls or rows.empty else rows[~rows["dataset"].isin(self.controls)]

    def losses(self) -> pd.DataFrame:
        """Where the shown level drops a component. Accuracy and R² share no axis: classes win."""
        rows = where(self.tables["levels"], kept_variance=SHOWN_LEVEL)
        if len(with_classes := where(rows, target="classes")):
            rows = with_classes
        return rows if rows.empty else rows[rows["k"] < rows["rank"]]
