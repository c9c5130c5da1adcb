"""The reports: one HTML file each, with its style, scripts and images inside."""

import base64
import re
import shlex
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined

from pcashrink.report import readings, words
from pcashrink.report.captions import CAPTIONS
from pcashrink.report.results import Results

CHART_JS = files("chartkick") / "django/static/chartkick/Chart.bundle.js"


def dataset_page(
    results: Results, metric: str, figures: Path, projection: Path, in_study: bool
) -> str:
    """`projection` is the export's path, as the command on the page is to give it."""
    command = ["pcashrink", "transform", projection.as_posix(), "FILE", "--out", "scores.csv"]
    return _render(
        "dataset.html",
        figures,
        {
            **results.tables,
            **vars(results),
            "results": results,
            "metric": metric,
            "command": shlex.join(command),
            "in_study": in_study,
            "readings": readings,
            "chart_js": re.sub(r"\n\s+", "\n", CHART_JS.read_text(encoding="utf-8")),
        },
    )


def study_page(results: Mapping[str, object], figures: Path, root: str) -> str:
    """`root` leads from the page to the folder that holds `datasets`."""
    return _render("study.html", figures, {**results, "root": root})


def _render(template: str, figures: Path, values: Mapping[str, object]) -> str:
    environment = Environment(
        loader=PackageLoader("pcashrink.report"),
        bytecode_cache=FileSystemBytecodeCache(),  # compiling takes most of a page's time
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    filters = words.label, words.phrase, words.number, words.percent, words.share, words.points
    environment.filters.update({each.__name__: each for each in filters})
    environment.filters.update(counted=words.counted, listed=words.listed)
    environment.globals.update(
        captions=CAPTIONS,
        images={p.stem: base64.b64encode(p.read_bytes()).decode() for p in figures.glob("*.png")},
    )
    return environment.get_template(template).render(values)
