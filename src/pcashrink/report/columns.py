"""Which of a dataset's columns a page or a figure names, and by which name."""

from typing import Any

import pandas as pd

from pcashrink.report.frames import filled, groups, numbers, records
from pcashrink.report.results import DatasetReport

GENE_IDENTIFIERS = ("ENS", "FBgn", "WBGene")
NOTHING_LOST = 0.9995  # reads as 100.0%
FAINT = 0.4  # of a component's largest loading


def shown_name(row: dict[str, Any]) -> str:
    """Of a row with a `feature`. A gene goes by its symbol."""
    feature = row["feature"] or ""
    return str(row["alias"] if row["alias"] and feature.startswith(GENE_IDENTIFIERS) else feature)


def lost_most(report: DatasetReport, count: int, share: str = "kept") -> list[dict[str, Any]]:
    """Rows of columns.csv, the least kept first."""
    table = filled(report.rows("columns", report.answer["scaling"]), share)
    return records(table.loc[numbers(table, share) < NOTHING_LOST].nsmallest(count, share))


def kept_most(report: DatasetReport, count: int) -> list[dict[str, Any]]:
    return records(report.rows("columns", report.answer["scaling"]).nlargest(count, "kept"))


def weighty_loadings(report: DatasetReport, components: int) -> dict[str, pd.DataFrame]:
    """For each of the first components, its rows of top_loadings.csv that are not faint."""
    weighty = {}
    table = report.rows("top_loadings", report.answer["scaling"])
    for component, rows in list(groups(table, "component").items())[:components]:
        sizes = abs(numbers(rows, "loading"))
        weighty[component] = rows if report.dataset["cells"] else rows[sizes >= FAINT * sizes.max()]
    return weighty
