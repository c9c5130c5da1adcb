"""The kept copies of UCI datasets. They are no rule's output, so no failed job can delete one."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pcashrink.digests import sha256
from pcashrink.errors import InputError
from pcashrink.folder.documents import read_json, write_json
from pcashrink.folder.layout import DOWNLOADS, free_name
from pcashrink.folder.results_folder import in_the_way

if TYPE_CHECKING:
    from pcashrink.io.sources.download import Record


def kept_copy(uci_id: int, url: str, pin: str | None, scratch: Path) -> tuple[Path, "Record"]:
    """The dataset's CSV and its record. The network is used only if no good copy is kept."""
    table, record_file = _files(uci_id)
    kept = kept_record(uci_id)
    is_intact = kept is not None and table.is_file() and sha256(table) == kept["sha256"]
    if kept and is_intact and (pin or kept["sha256"]).lower() == kept["sha256"]:
        return table, kept
    from pcashrink.io.sources.download import download

    content, record = download(uci_id, url)
    if pin and pin.lower() != record["sha256"]:
        raise InputError(
            f"the download's sha256 is {record['sha256']}, not the pinned {pin}; "
            "check the source, then update `sha256`"
        )
    (scratch / table.name).write_bytes(content)
    write_json(scratch / record_file.name, record)
    DOWNLOADS.mkdir(exist_ok=True)
    if table.exists() and not is_intact:  # it may hold someone's edits
        table.rename(free_name(table.with_suffix(".changed.csv")))
    for path in record_file, table:  # in this order, no table of ours is ever without a record
        shutil.move(scratch / path.name, path)
    return table, record


def kept_record(uci_id: int) -> "Record | None":
    """The record of an earlier download, if any. Refuses its names if they are a user's files."""
    table, record_file = _files(uci_id)
    with suppress(OSError, ValueError):
        record: Record = read_json(record_file)
        if isinstance(record, dict) and {"format_version", "sha256", "variables"} <= set(record):
            return record
    for file in filter(os.path.lexists, (table, record_file)):
        raise in_the_way(file)
    return None


def _files(uci_id: int) -> tuple[Path, Path]:
    return DOWNLOADS / f"uci-{uci_id}.csv", DOWNLOADS / f"uci-{uci_id}.json"
