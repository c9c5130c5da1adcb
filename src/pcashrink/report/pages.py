"""The reports: one HTML file each, with its style, script and images inside."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from pcashrink.report import words
from pcashrink.report.captions import CAPTIONS


def render_page(template: str, results: Mapping[str, Any], figures: Path) -> str:
    """Tables in `results` are lists of rows, with None for an empty cell."""
    environment = Environment(
        loader=PackageLoader("pcashrink.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(label=words.label, number=words.number, percent=words.percent)
    environment.globals.update(
        captions=CAPTIONS,
        images={p.stem: base64.b64encode(p.read_bytes()).decode() for p in figures.glob("*.png")},
    )
    return environment.get_template(template).render(results)
