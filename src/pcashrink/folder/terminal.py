"""What the terminal says of a dataset, in the command and in the workflow alike."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from textwrap import shorten
from typing import Any

from pcashrink.folder.documents import read_json
from pcashrink.report.index_code import index_code
from pcashrink.report.words import scores_file


def what_was_read(description: Mapping[str, Any]) -> str:
    rows, columns = ("cells", "genes") if description["cells"] else ("rows", "features")
    shape = f"{description['rows']:,} {rows}, {description['features']:,} {columns}"
    classes = f", {len(description['classes'])} classes" if description["classes"] else ""
    notes = "".join(f"\n    {shorten(note, 240)}" for note in description["notes"])
    return shape + classes + notes


def last_lines(folder: Path, here: Path | None = None) -> Iterator[str]:
    """Of a dataset whose page is written. They end with its answer."""
    projection = shlex.quote(shown(folder / "projection.npz", here))
    answer, dataset = (read_json(folder / f"{name}.json") for name in ("answer", "dataset"))
    yield f"\nReport: {shown(folder / 'report.html', here)}"
    if answer["use_pca"]:
        yield f"To apply it: pcashrink transform {projection} FILE --out {scores_file(dataset)}"
    if answer["aim"] == "recall" and answer.get("cheapest"):
        yield "\nTo build the cheapest index and search it, in Python:\n"
        yield index_code(answer, dataset, Path(shown(folder, here))).rstrip()
    yield f"\n{answer['sentence']}"


def shown(path: Path, here: Path | None = None) -> str:
    """As seen from where the command was typed."""
    here, path = here or Path.cwd(), path.absolute()
    text = str(path.relative_to(here) if path.is_relative_to(here) else path)
    return f"./{text}" if text.startswith("-") else text
