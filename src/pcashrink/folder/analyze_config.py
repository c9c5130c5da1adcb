"""The folder and the config that `pcashrink analyze` keeps for a file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import yaml

from pcashrink.digests import sha256
from pcashrink.folder.documents import read_json
from pcashrink.folder.layout import ANALYZE_CONFIG, DATASETS
from pcashrink.folder.results_folder import in_the_way

Entry = dict[str, object]  # a dataset in a config
SIGNATURE = {"name", "path", "goals", "relabel"}  # every entry that `analyze` writes has these


def plain_name(file: Path) -> str:
    whole = file.resolve().name if file.is_dir() else Path(file.name.removesuffix(".gz")).stem
    return re.sub(r"\W+", "_", whole)[:60].strip("_") or "data"


def default_folder(file: Path) -> Path:
    """NAME-pcashrink, or NAME-2-pcashrink and so on if that serves another file of this name."""
    name = plain_name(file)
    folders = (Path(f"{each}-pcashrink") for each in _numbered(name, "-"))
    return next(folder for folder in folders if _is_free(folder, name, file))


def dataset_name(folder: Path, file: Path) -> str:
    return next(name for name in _numbered(plain_name(file), "_") if _is_free(folder, name, file))


def add_entry(folder: Path, entry: Entry) -> None:
    """Files that were analyzed into this folder before stay in its config, and so in place."""
    others = [each for each in _entries(folder) if not _is_called(each, str(entry["name"]))]
    draft = folder / f".{ANALYZE_CONFIG}.draft"
    draft.write_text(_as_text([*others, entry]), encoding="utf-8")
    draft.replace(folder / ANALYZE_CONFIG)


def _numbered(name: str, joint: str) -> Iterator[str]:
    yield name
    yield from (f"{name}{joint}{number}" for number in count(2))


def _is_free(folder: Path, name: str, file: Path) -> bool:
    """Whether no other file's results lie there under this name."""
    paths = [Path(str(each["path"])) for each in _entries(folder) if _is_called(each, name)]
    if not paths or paths[0].resolve() == file.resolve():
        return True
    with suppress(OSError, ValueError, KeyError):  # the same file may have been moved
        described = read_json(folder / DATASETS / name / "dataset.json")
        return not paths[0].exists() and described["sha256"] == sha256(file)
    return False


def _is_called(entry: Entry, name: str) -> bool:
    return str(entry["name"]).casefold() == name.casefold()


def _entries(folder: Path) -> list[Entry]:
    """Those of the folder's config, which must be exactly as `analyze` writes one."""
    config = folder / ANALYZE_CONFIG
    if not (config.exists() or config.is_symlink()):
        return []
    with suppress(OSError, ValueError, TypeError, KeyError, yaml.YAMLError):
        text = config.read_text(encoding="utf-8")
        entries: list[Entry] = yaml.safe_load(text)["datasets"]
        if (
            entries
            and all(set(each) >= SIGNATURE for each in entries)
            and text == _as_text(entries)
        ):
            return entries
    raise in_the_way(config)


def _as_text(entries: list[Entry]) -> str:
    return yaml.safe_dump({"datasets": entries}, allow_unicode=True)
