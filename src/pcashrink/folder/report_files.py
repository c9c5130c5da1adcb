"""Figures and pages, from the files of results."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from pcashrink.folder.documents import read_json
from pcashrink.folder.tables import read_table, rows_for
from pcashrink.report.availability import captions_of
from pcashrink.report.captions import drawn_by_default
from pcashrink.report.figures import draw, require_figure, save_figure
from pcashrink.report.pages import dataset_page
from pcashrink.report.results import DatasetReport, StudyReport

Files = Mapping[str, Path]  # by the name of the output


def dataset_report(name: str, files: Files, settings: Mapping[str, Any]) -> DatasetReport:
    read = cache(read_table)

    @cache
    def rows(table: str, scaling: str) -> pd.DataFrame:
        return rows_for(read(files[table]), scaling) if table in files else pd.DataFrame()

    dataset, answer = read_json(files["dataset"]), read_json(files["answer"])
    return DatasetReport(name, dataset, answer, settings["goals"], settings["scalings"], rows)


def study_report(files: Files) -> StudyReport:
    documents = {name: read_json(path) for name, path in files.items() if path.suffix == ".json"}
    tables = {name: read_table(path) for name, path in files.items() if path.suffix == ".csv"}
    return StudyReport(documents, tables)


def write_figures(report: DatasetReport | StudyReport, asked: str | None, files: Files) -> None:
    """The one that was `asked` for, or else a folder of the default figures that apply."""
    if asked:
        save_figure(require_figure(asked, report), files["png"], files["pdf"])
        return
    (folder := files["figures"]).mkdir()
    for name in drawn_by_default(captions_of(report)):
        if figure := draw(name, report):
            save_figure(figure, folder / f"{name}.png", folder / f"{name}.pdf")


def write_page(
    report: DatasetReport, settings: Mapping[str, Any], projection: str, files: Files
) -> None:
    """From the figures that have just been drawn."""
    # In the folder of `analyze`, whose name is the setting `out`, there is no study to link.
    out = settings["out"]
    shown_projection = Path(out or "", projection)
    text = dataset_page(report, settings["metric"], files["figures"], shown_projection, out is None)
    files["page"].write_text(text, encoding="utf-8")
