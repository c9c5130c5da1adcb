"""The reports: one HTML file each, with its style, scripts and images inside."""

import base64
import re
import shlex
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined

from pcashrink.config import scores
from pcashrink.report import columns, frames, markup, readings, words
from pcashrink.report.availability import applies, captions_of
from pcashrink.report.captions import CAPTIONS
from pcashrink.report.curves import measures_of, scoring_of
from pcashrink.report.figures import draw
from pcashrink.report.figures.study import dataset_stand_ins
from pcashrink.report.figures.style import png_bytes
from pcashrink.report.figures.views import class_stand_ins, column_stand_ins
from pcashrink.report.index_code import index_code
from pcashrink.report.results import DatasetReport, StudyReport
from pcashrink.report.words import scores_file
from pcashrink.study.sentences import in_prose

CHART_JS = files("chartkick") / "django/static/chartkick/Chart.bundle.js"
FILTERS = (
    *(words.label, words.phrase, words.number, words.percent, words.share, words.points),
    *(scores.counted, words.value_in_units, words.told_apart, in_prose, columns.shown_name),
    *(scores.exact_percent, scores.exact_amount, scores.measured_amount, scores.number_format),
    *(markup.with_keys, markup.with_headings),
    *(frames.where, frames.filled, frames.numbers, frames.distinct, frames.groups, frames.records),
)


def dataset_page(
    report: DatasetReport, metric: str, figures: Path, projection: Path, in_study: bool
) -> str:
    """`projection` is the export's path, as the command on the page is to give it."""
    command = [
        "pcashrink",
        "transform",
        projection.as_posix(),
        "FILE",
        "--out",
        scores_file(report.dataset),
    ]
    folder = f"results/datasets/{report.name}/figures"
    return _render(
        "dataset.html",
        **vars(report),
        report=report,
        every_scaling=report.every_scaling,
        measures_by_scaling={each: measures_of(report, each) for each in report.scalings},
        ranks={each: report.listed(each) for each in report.scalings},
        scoring=scoring_of(report),
        metric=metric,
        command=shlex.join(command),
        top_folder=projection.parts[0],
        index_code=index_code(report.answer, report.dataset, projection.parent),
        in_study=in_study,
        chart_js=re.sub(r"\n\s+", "\n", CHART_JS.read_text(encoding="utf-8")),
        images=_default_images(report, figures),
        requests={
            name: _snakemake_command(folder, name) if in_study else f"--figure {name}"
            for name in _on_request(report)
        },
        stand_ins=[*class_stand_ins(report).items(), *column_stand_ins(report).items()],
    )


def study_page(report: StudyReport, figures: Path, root: str) -> str:
    """`root` leads from the page to the folder that holds `datasets`."""
    return _render(
        "study.html",
        **report.documents,
        **report.tables,
        root=root,
        in_study=True,
        images=_default_images(report, figures),
        requests={n: _snakemake_command("results/figures", n) for n in _on_request(report)},
        stand_ins=list(dataset_stand_ins(report).items()),
    )


def notebook_view(report: DatasetReport) -> str:
    """A fragment of HTML for `_repr_html_`. It reads only the answer's scaling."""
    answer, figure = report.answer, draw("answer", report)
    return _render(
        "notebook.html",
        **vars(report),
        measures=measures_of(report, answer["scaling"], answer["aim"], *readings.CHARTED),
        image=_base64(png_bytes(figure)) if figure else None,
    )


def _default_images(report: DatasetReport | StudyReport, folder: Path) -> Mapping[str, str]:
    defaults = (name for name, caption in captions_of(report).items() if caption.default)
    paths = (folder / f"{name}.png" for name in defaults)
    return {path.stem: _base64(path.read_bytes()) for path in paths if path.is_file()}


def _on_request(report: DatasetReport | StudyReport) -> list[str]:
    others = (name for name, caption in captions_of(report).items() if not caption.default)
    return [name for name in others if applies(name, report)]


def _snakemake_command(folder: str, figure: str) -> str:
    return shlex.join(["snakemake", "--cores", "1", f"{folder}/{figure}.png"])


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _render(template: str, /, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("pcashrink.report"),
        bytecode_cache=FileSystemBytecodeCache(),  # compiling takes most of a page's time
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters.update({each.__name__: each for each in FILTERS})
    environment.globals.update(captions=CAPTIONS, readings=readings, columns=columns)
    return environment.get_template(template).render(values)
