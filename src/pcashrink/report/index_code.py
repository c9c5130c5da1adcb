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
        path=repr((folder / "cheapest.npz").as_posix()),
        metric=answer["metric"],
        scaling=answer["scaling"],
        width=dataset["features"],
        kmeans_steps=KMEANS_STEPS,
    )
