"""The folder and the config that `pcashrink analyze` keeps for a file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import yaml

from pcashrink.config.dataset import DatasetConfig
from pcashrink.digests import sha256
from pcashrink.folder.documents import read_json
from pcashrink.folder.layout import ANALYZE_CONFIG, DATASETS
from pcashrink.folder.results_folder import in_the_way

DatasetEntry = dict[str, object]  # a dataset in a config
SIGNATURE = {"name", "path", "goals", "relabel"}  # every entry that `analyze` writes has these


def plain_name(file: Path) -> str:
    whole = file.resolve().name if file.is_dir() else Path(file.name.removesuffix(".gz")).stem
    return re.sub(r"\W+", "_", whole)[:60].strip("_") or "data"


def default_folder(file: Path) -> Path:
    """NAME-pcashrink, or NAME-2-pcashrink and so on if that serves another file of this name."""
    name = plain_name(file)
    folders = (Path(f"{each}-pcashrink") for each in _numbered(name, "-"))
    return next(folder for folder in folders if _is_free(folder, name, file))


def default_name(config: DatasetConfig) -> str:
    if "name" in config.model_fields_set:
        return config.name
    if config.path:
        return plain_name(Path(config.path))
    return config.bundled or config.control or (f"uci_{config.uci}" if config.uci else config.name)


def dataset_name(folder: Path, config: DatasetConfig) -> str:
    """The name that was given, or else one under which no other file's results lie."""
    _entries(folder)  # which refuses a user's own file in the config's place
    if "name" in config.model_fields_set:
        return config.name
    file = Path(config.path) if config.path else None
    return next(n for n in _numbered(default_name(config), "_") if _is_free(folder, n, file))


def record(folder: Path, name: str, config: DatasetConfig) -> None:
    """Files that were analyzed into this folder before stay in its config, and so in place."""
    before = _entries(folder)
    entries = [each for each in before if not _is_called(each, name)]
    if config.path:
        given = config.model_dump(mode="json", exclude_unset=True)
        entries.append({"goals": {}, "relabel": {}} | given | {"name": name})
    if not entries:
        (folder / ANALYZE_CONFIG).unlink(missing_ok=True)
    elif entries != before:
        draft = folder / f".{ANALYZE_CONFIG}.draft"
        draft.write_text(_as_text(entries), encoding="utf-8")
        draft.replace(folder / ANALYZE_CONFIG)


def _numbered(name: str, joint: str) -> Iterator[str]:
    yield name
    yield from (f"{name}{joint}{number}" for number in count(2))


def _is_free(folder: Path, name: str, file: Path | None) -> bool:
    """Whether no other file's results lie there under this name."""
    paths = [Path(str(each["path"])) for each in _entries(folder) if _is_called(each, name)]
    if not paths or file is None:
        return not paths
    if paths[0].resolve() == file.resolve():
        return True
    with suppress(OSError, ValueError, KeyError):  # the same file may have been moved
        described = read_json(folder / DATASETS / name / "dataset.json")
        return not paths[0].exists() and described["sha256"] == sha256(file)
    return False


def _is_called(entry: DatasetEntry, name: str) -> bool:
    return str(entry["name"]).casefold() == name.casefold()


def _entries(folder: Path) -> list[DatasetEntry]:
    """Those of the folder's config, which must be exactly as `analyze` writes one."""
    config = folder / ANALYZE_CONFIG
    if not (config.exists() or config.is_symlink()):
        return []
    with suppress(OSError, ValueError, TypeError, KeyError, yaml.YAMLError):
        text = config.read_text(encoding="utf-8")
        entries: list[DatasetEntry] = yaml.safe_load(text)["datasets"]
        if (
            entries
            and all(set(each) >= SIGNATURE for each in entries)
            and text == _as_text(entries)
        ):
            return entries
    raise in_the_way(config)


def _as_text(entries: list[DatasetEntry]) -> str:
    return yaml.safe_dump({"datasets": entries}, allow_unicode=True)
