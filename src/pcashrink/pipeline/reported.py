"""Result files, read into the form that figures and pages take."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import pandas as pd

from pcashrink.pipeline.documents import read_json
from pcashrink.pipeline.tables import read_table, rows_for
from pcashrink.report.availability import captions_of
from pcashrink.report.figures import draw, save_figure
from pcashrink.report.results import DatasetReport, StudyReport


def dataset_report(folder: Path, goals: Mapping[str, float], searched: bool) -> DatasetReport:
    @cache
    def table(stem: str) -> pd.DataFrame:
        return read_table(folder / f"{stem}.csv")

    @cache
    def rows(stem: str, scaling: str) -> pd.DataFrame:
        if stem == "search" and not searched:
            return pd.DataFrame()
        return rows_for(table(stem), scaling)

    dataset, answer = read_json(folder / "dataset.json"), read_json(folder / "answer.json")
    scalings = list(table("spectrum")["scaling"].unique())
    return DatasetReport(folder.name, dataset, answer, goals, scalings, rows)


def study_report(folder: Path) -> StudyReport:
    documents = {name: read_json(folder / f"{name}.json") for name in ("claims", "provenance")}
    stems = {name: name for name in ("summary", "correlations", "predictors", "answers", "rules")}
    stems["levels"] = "losses_by_level"
    return StudyReport(documents, {n: read_table(folder / f"{s}.csv") for n, s in stems.items()})


def save_default_figures(report: DatasetReport | StudyReport, folder: Path) -> None:
    folder.mkdir()
    for name, caption in captions_of(report).items():
        if caption.default and (figure := draw(name, report)):
            save_figure(figure, folder / f"{name}.png", folder / f"{name}.pdf")
