"""The arrays that one step leaves for the next. They are internal, and never pickled."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Nested dicts become keys such as "raw/scores". None is left out."""

    def flat(values: Mapping[str, Any], prefix: str) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for key, value in values.items():
            if isinstance(value, Mapping):
                result |= flat(value, f"{prefix}{key}/")
            elif value is not None:
                result[prefix + key] = value
        return result

    np.savez(path, allow_pickle=False, **flat(arrays, ""))


def read_arrays(path: Path | str, prefix: str = "") -> dict[str, Any]:
    """What `write_arrays` took; with a prefix, only the arrays whose key starts with it."""
    result: dict[str, Any] = {}
    with np.load(path) as stored:
        for key in (key for key in stored if key.startswith(prefix)):
            *branches, leaf = key.split("/")
            node = result
            for branch in branches:
                node = node.setdefault(branch, {})
            node[leaf] = stored[key]
    return result
