"""Results as strict JSON."""

import json
from pathlib import Path
from typing import Any


def read_json(path: Path | str) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def write_json(path: Path, content: Any) -> None:
    text = json.dumps(as_json(content), indent=2, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8")


def as_json(content: Any) -> Any:
    """A copy, as its file would give it back. JSON has no NaN, so each becomes None."""
    return json.loads(json.dumps(content), parse_constant=lambda _: None)
