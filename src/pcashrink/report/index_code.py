"""The lines of Python that build the cheapest index, and search it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pcashrink.config.engines import KMEANS_STEPS


def index_code(answer: Mapping[str, Any], dataset: Mapping[str, Any], folder: Path) -> str:
    """From answer.json and dataset.json, and their folder as the lines are to name it."""
    if not (row := answer.get("cheapest")):
        return ""
    from jinja2 import Environment, PackageLoader, StrictUndefined  # the command starts without

    environment = Environment(
        loader=PackageLoader("pcashrink.report"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(f"index/{row['engine']}.py.j2").render(
        row,
        path=_literal((folder / "cheapest.npz").as_posix()),
        metric=answer["metric"],
        scaling=answer["scaling"],
        width=dataset["features"],
        kmeans_steps=KMEANS_STEPS,
    )


def _literal(text: str) -> str:
    """In double quotes, as the other strings are, unless those would need an escape."""
    return repr(text) if '"' in text else f'"{repr(text)[1:-1]}"'
