"""The arrays that one step leaves for the next. They are internal, and never pickled."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pcashrink.pipeline.job import Job

import numpy as np

from pcashrink.arrays import Array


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


@dataclass(frozen=True)
class Prepared:
    """A prepared dataset on disk. Each array is read when it is first used."""

    path: str

    def _read(self, key: str) -> Any:
        return read_arrays(self.path, key).get(key)

    @cached_property
    def X(self) -> Array:
        return np.asarray(self._read("X"))

    @cached_property
    def y(self) -> Array | None:
        return self._read("y")  # type: ignore[no-any-return]

    @cached_property
    def groups(self) -> Array | None:
        return self._read("groups")  # type: ignore[no-any-return]

    @cached_property
    def rows(self) -> Array:
        return np.asarray(self._read("rows"))

    @cached_property
    def features(self) -> Array:
        return np.asarray(self._read("features"))

    def class_of(self, rows: Any) -> Array | str:
        return "" if self.y is None else np.asarray(self._read("classes")[self.y[rows]])


def read_scores(path: str, scaling: str) -> Array:
    return np.asarray(read_arrays(path, scaling)[scaling])


def gather_shards(job: Job, measure: Callable[[int, int], dict[str, Any]]) -> list[dict[str, Any]]:
    """Every shard's `measure(shard, shards)`, in order: from their files, or computed here.

    A job that is itself one shard writes its part, and gets an empty list.
    """
    if "shard" in job.wildcards:
        part = measure(int(job.wildcards["shard"]), int(job.wildcards["shards"]))
        write_arrays(job.output["shard"], part)
        return []
    return [read_arrays(path) for path in job.input.shards] or [measure(0, 1)]
