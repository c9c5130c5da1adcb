"""Figures and pages, from the files of results."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from pcashrink.folder.documents import read_json
from pcashrink.folder.tables import read_table, rows_for
from pcashrink.report.results import DatasetReport, StudyReport

Files = Mapping[str, Path]  # by the name of the output


def dataset_report(name: str, files: Files, settings: Mapping[str, Any]) -> DatasetReport:
    read = cache(read_table)

    def rows(table: str, scaling: str) -> pd.DataFrame:
        return rows_for(read(files[table]), scaling) if table in files else pd.DataFrame()

    dataset, answer = read_json(files["dataset"]), read_json(files["answer"])
    return DatasetReport(name, dataset, answer, settings["goals"], settings["scalings"], rows)


def study_report(files: Files) -> StudyReport:
    documents = {name: read_json(path) for name, path in files.items() if path.suffix == ".json"}
    tables = {name: read_table(path) for name, path in files.items() if path.suffix == ".csv"}
    return StudyReport(documents, tables)
