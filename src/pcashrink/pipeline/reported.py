"""Result files, read into the form that figures and pages take."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pcashrink.folder.documents import read_results, read_rows
from pcashrink.report.results import Results
from pcashrink.report.table import Table


def read_plain_table(path: Path | str) -> Table:
    return Table(read_rows(path))


def dataset_results(
    name: str, files: Mapping[str, Sequence[str]], goals: Mapping[str, float]
) -> Results:
    """From a job's named inputs. `search` is a list of one table, or of none."""
    read = read_results(files.items(), read_plain_table)
    read["search"] = Table(row for path in files["search"] for row in read_rows(path))
    return Results(name, read.pop("dataset"), read.pop("answer"), goals, read)
