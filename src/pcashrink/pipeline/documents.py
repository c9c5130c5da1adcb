"""JSON documents: strict, readable and the same from run to run."""

import json
from pathlib import Path
from typing import Any


def read_json(path: Path | str) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def write_json(path: Path, content: Any) -> None:
    # JSON has no NaN. The round trip turns each into null.
    strict = json.loads(json.dumps(content), parse_constant=lambda _: None)
    path.write_text(json.dumps(strict, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
