"""The kept copies of UCI datasets. They are no rule's output, so no failed job can delete one."""

import hashlib
import shutil
from pathlib import Path
from typing import Any

from pcashrink.data.download import download
from pcashrink.errors import InputError
from pcashrink.pipeline.documents import read_json, write_json
from pcashrink.pipeline.layout import DOWNLOADS


def kept_copy(uci_id: int, url: str, pin: str | None, scratch: Path) -> tuple[Path, dict[str, Any]]:
    """The dataset's CSV and its record. The network is used only if no good copy is kept."""
    table, record_file = (DOWNLOADS / f"uci-{uci_id}.{suffix}" for suffix in ("csv", "json"))
    if table.is_file() and record_file.is_file():
        record = read_json(record_file)
        digest = hashlib.sha256(table.read_bytes()).hexdigest()
        if digest == record["sha256"] == (pin or record["sha256"]).lower():
            return table, record
    content, record = download(uci_id, url)
    if pin and pin.lower() != record["sha256"]:
        raise InputError(
            f"the download's sha256 is {record['sha256']}, not the pinned {pin}; "
            "check the source, then update `sha256`"
        )
    (scratch / table.name).write_bytes(content)
    write_json(scratch / record_file.name, record)
    DOWNLOADS.mkdir(exist_ok=True)
    for path in table, record_file:
        shutil.move(scratch / path.name, path)
    return table, record
