"""The sources of a dataset. Each is declared here alone: its key, what it takes, and its loader.

The config is checked against this module, so the loaders import the numeric libraries themselves.
"""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pcashrink.config.dataset import FILES
from pcashrink.config.reading import ReadOptions
from pcashrink.digests import file_digest, shards_digest
from pcashrink.errors import InputError
from pcashrink.folder.documents import read_json
from pcashrink.io.vectors.shards import shard_files

if TYPE_CHECKING:
    from pcashrink.core.dataset import Dataset


@dataclass(frozen=True)
class Request:
    """What a loader is given. In `settings`, each of `FILES` is its `path` and its `sha256`."""

    settings: Mapping[str, Any]
    options: ReadOptions
    download: Mapping[str, str]
    scratch: Path


Credit = dict[str, object]
Loaded = tuple["Dataset", Credit, str | None]  # the last is the sha256 of what was read


@dataclass(frozen=True)
class Source:
    load: Callable[[Request], Loaded]
    reads: tuple[str, ...] = ()  # settings of the study that change the data
    downloads: bool = False


def _bundled(request: Request) -> Loaded:
    from pcashrink.io.clean.prepare import prepare
    from pcashrink.io.sources.builtin import bundled

    table, labels, credit = bundled(request.settings["bundled"])
    return prepare(table, request.options, labels), credit, None


def _control(request: Request) -> Loaded:
    from pcashrink.io.clean.prepare import prepare
    from pcashrink.io.sources.builtin import control

    table, labels, credit = control(request.settings["control"], request.settings["seed"])
    return prepare(table, request.options, labels), credit, None


def _uci(request: Request) -> Loaded:
    from pcashrink.io.clean.prepare import prepare
    from pcashrink.io.sources.uci import read_uci

    record = read_json(request.download["record"])
    table, options = read_uci(Path(request.download["table"]), record["variables"], request.options)
    cited = {name: record[name] for name in ("uci_id", "title", "creators", "year", "doi", "url")}
    return prepare(table, options), {"kind": "uci", **cited}, record["sha256"]


def _file(request: Request) -> Loaded:
    from pcashrink.io.load import load_files

    settings = request.settings
    files = {name: Path(settings[name]["path"]) for name in FILES if settings.get(name)}
    title, sha256 = files["path"].name, settings["path"]["sha256"]
    if (settings.get("sha256") or sha256).lower() != sha256:
        raise InputError(f"the sha256 of {title} is {sha256}; check it, then update `sha256`")
    credit: Credit = {"kind": "file", "title": title}
    credit |= {f"{name}_sha256": settings[name]["sha256"] for name in files if name != "path"}
    try:
        return load_files(files, request.options, request.scratch), credit, sha256
    finally:  # a file that is half written may also be what made the reading fail
        for name, file in files.items():
            if content_digest(files, name) != settings[name]["sha256"]:
                raise InputError(f"{file.name} changed after the run began; run again")


def content_digest(files: Mapping[str, Path], name: str) -> str:
    """The sha256 of one of a dataset's files, or a digest of a folder's shards."""
    path, others = files[name], [files[other] for other in files if other != name]
    try:
        return shards_digest(shard_files(path, others)) if path.is_dir() else file_digest(path)
    except OSError as error:
        cause = f"{str(error.filename)!r} cannot be read ({error.strerror})"
        raise InputError(f"{cause}; correct its permissions, or `{name}`") from None


SOURCES = {
    "bundled": Source(_bundled),
    "control": Source(_control, reads=("seed",)),
    "uci": Source(_uci, downloads=True),
    "path": Source(_file),
}


def load_dataset(
    settings: Mapping[str, Any], download: Mapping[str, str], scratch: Path
) -> tuple["Dataset", dict[str, object]]:
    """The dataset, and the `source` and `sha256` of dataset.json."""
    options = ReadOptions(**{n: settings[n] for n in ReadOptions.model_fields})
    source = SOURCES[next((name for name in SOURCES if settings.get(name)), "path")]
    dataset, credit, sha256 = source.load(Request(settings, options, download, scratch))
    return dataset, {
        "source": credit,
        "sha256": sha256 or hashlib.sha256(dataset.X.data).hexdigest(),
    }
