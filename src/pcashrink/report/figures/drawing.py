"""A figure by its name, and its two files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from pcashrink.report.availability import applies, does_not_apply
from pcashrink.report.captions import CAPTIONS
from pcashrink.report.figures import along_k, columns, pairs, relations, study, views
from pcashrink.report.figures.style import finish, house_style
from pcashrink.report.results import DatasetReport, StudyReport

DRAWINGS: dict[str, Callable[[Any], Figure]] = {
    drawing.__name__: drawing
    for module in (along_k, relations, pairs, views, columns, study)
    for drawing in module.DRAWINGS
}


def draw(name: str, report: DatasetReport | StudyReport) -> Figure | None:
    """None if the figure does not apply to this data."""
    if not applies(name, report):
        return None
    subject = report.name if isinstance(report, DatasetReport) else ""
    with house_style():
        figure = DRAWINGS[name](report)
        finish(figure, CAPTIONS[name].title, subject)
    return figure


def require_figure(name: str, report: DatasetReport | StudyReport) -> Figure:
    """For one that a user has asked for."""
    if (figure := draw(name, report)) is None:
        raise does_not_apply(name)
    return figure


def save_figure(figure: Figure, png: Path, pdf: Path) -> None:
    with house_style():
        figure.savefig(png, format="png", pil_kwargs={"compress_level": 1})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
