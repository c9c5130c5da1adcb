"""Results as plain Python values: strict JSON documents, and the rows of tables."""

import csv
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

USER_TEXT = ("class", "first_class", "second_class", "feature", "x", "y")
TEXT = (
    *USER_TEXT,
    "dataset",
    "scaling",
    "classifier",
    "rule",
    "check",
    "covers",
    "strength",
    "note",
    *("spearman_strength", "target", "model", "predictor", "aim", "scoring", "sentence"),
)
SPECIAL = {"": None, "True": True, "False": False}


def read_json(path: Path | str) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def write_json(path: Path, content: Any) -> None:
    # JSON has no NaN. The round trip turns each into null.
    strict = json.loads(json.dumps(content), parse_constant=lambda _: None)
    path.write_text(json.dumps(strict, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def read_rows(path: Path | str) -> list[dict[str, Any]]:
    """A result table as plain rows, for steps that are over sooner than pandas would load."""

    def value(column: str, cell: str) -> Any:
        if column in TEXT:
            return cell.removeprefix("'")
        if cell in SPECIAL:
            return SPECIAL[cell]
        try:
            return int(cell) if cell.removeprefix("-").isdecimal() else float(cell)
        except ValueError:
            return cell

    with Path(path).open(encoding="utf-8", newline="") as file:
        return [{key: value(key, row[key]) for key in row} for row in csv.DictReader(file)]


def read_results(
    files: Iterable[tuple[str, Any]], read_csv: Callable[[str], Any] = read_rows
) -> dict[str, Any]:
    """The tables and documents among a job's named inputs."""
    readers = {".csv": read_csv, ".json": read_json}
    suffixes = ((name, path, Path(path).suffix) for name, path in files if isinstance(path, str))
    return {name: readers[suffix](path) for name, path, suffix in suffixes if suffix in readers}
