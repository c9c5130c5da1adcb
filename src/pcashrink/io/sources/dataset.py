"""A dataset from the source that its keys name, with its credit and its checksum."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pcashrink.blas import one_blas_thread
from pcashrink.config.dataset import DatasetConfig
from pcashrink.core.dataset import Dataset
from pcashrink.errors import InputError
from pcashrink.io.clean.prepare import prepare
from pcashrink.io.in_memory import InMemory
from pcashrink.io.load import load_files
from pcashrink.io.sources.builtin import bundled, control
from pcashrink.io.sources.checksums import file_digests
from pcashrink.io.sources.uci import read_uci
from pcashrink.progress import working_on
from pcashrink.sparse import Matrix, SparseRows

Download = tuple[Path, Mapping[str, Any]]  # a UCI dataset's table, and its record
CITED = ("uci_id", "title", "creators", "year", "doi", "url")


@dataclass(frozen=True)
class Loaded:
    dataset: Dataset
    source: Mapping[str, object]
    sha256: str | None = None  # of the file that was read
    digests: Mapping[str, str] | None = None  # of the user's files, unless data was in memory
    own_copy: Path | None = None  # where a matrix was copied to as it was read, if it was

    @cached_property
    def description(self) -> dict[str, object]:
        """The contents of dataset.json."""
        sha256 = self.sha256 or _content_digest(self.dataset.X)
        return {"source": self.source, "sha256": sha256} | self.dataset.describe()


def _content_digest(X: Matrix) -> str:
    parts = (
        (X.matrix.data, X.matrix.indices, X.matrix.indptr) if isinstance(X, SparseRows) else (X,)
    )
    content = hashlib.sha256()
    for part in parts:
        content.update(np.ascontiguousarray(part).data)
    return content.hexdigest()


@one_blas_thread()
@working_on("reading the data")
def load_dataset(
    config: DatasetConfig,
    digests: Mapping[str, str],
    scratch: Path,
    download: Download | None = None,
    in_memory: InMemory | None = None,
) -> Loaded:
    """`digests` are the `file_digests` that the user's files must still have once they are read."""
    if config.bundled:
        table, labels, source = bundled(config.bundled)
        return Loaded(prepare(table, config, labels), source, digests={})
    if config.control:
        table, labels, source = control(config.control, config.seed)
        return Loaded(prepare(table, config, labels), source, digests={})
    if download:
        path, record = download
        source = {"kind": "uci"} | {name: record[name] for name in CITED}
        dataset = prepare(*read_uci(path, record["variables"], config))
        return Loaded(dataset, source, record["sha256"])
    return _from_files(config, digests, scratch, in_memory or InMemory())


def _from_files(
    config: DatasetConfig, digests: Mapping[str, str], scratch: Path, in_memory: InMemory
) -> Loaded:
    files, sha256 = config.files, digests.get("path")
    source = {"kind": "file", "title": files["path"].name} if sha256 else in_memory.source
    if config.sha256 and config.sha256.lower() != sha256:
        raise InputError(
            f"the sha256 of {source['title']} is {sha256}; check it, then update `sha256`"
        )
    source |= {f"{key}_sha256": digests[key] for key in files if key != "path"}
    try:
        dataset = load_files(files, config, scratch, in_memory)
    finally:  # a file that is half written may also be what made the reading fail
        for key, now in file_digests(config).items():
            if now != digests[key]:
                raise InputError(f"{files[key].name} changed after the run began; run again")
    is_all_on_disk = all(value is None for value in vars(in_memory).values())
    return Loaded(dataset, source, sha256, digests if is_all_on_disk else None, scratch / "X.npy")
