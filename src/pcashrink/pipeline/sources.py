"""From a dataset's settings to the prepared dataset, whatever its source."""

import hashlib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from pcashrink.data import builtin
from pcashrink.data.files import read_labels, read_table
from pcashrink.data.options import Options
from pcashrink.data.prepare import prepare
from pcashrink.data.table import Dataset
from pcashrink.data.uci import read_uci
from pcashrink.errors import InputError
from pcashrink.pipeline.documents import read_json


def load_dataset(
    settings: Mapping[str, Any], download: Mapping[str, str], scratch: Path = Path()
) -> tuple[Dataset, dict[str, Any]]:
    """The dataset, and the `source` and `sha256` of dataset.json."""
    options = Options(**{f.name: settings[f.name] for f in fields(Options) if f.name in settings})
    labels, sha256 = None, ""
    if settings["uci"]:
        record = read_json(download["record"])
        table, options = read_uci(Path(download["table"]), record["variables"], options)
        cited = ("uci_id", "title", "creators", "year", "doi", "url")
        source, sha256 = {"kind": "uci", **{key: record[key] for key in cited}}, record["sha256"]
    elif "table" in settings:
        path, sha256 = Path(settings["table"]["path"]), settings["table"]["sha256"]
        if (settings["sha256"] or sha256).lower() != sha256:
            raise InputError(
                f"the sha256 of {path.name} is {sha256}; check it, then update `sha256`"
            )
        table, source = read_table(path, options), {"kind": "file", "title": path.name}
        if "labels" in settings:
            labels = read_labels(Path(settings["labels"]["path"]), len(table.frame), options)
            source["labels_sha256"] = settings["labels"]["sha256"]
    elif settings["bundled"]:
        table, labels, source = builtin.bundled(settings["bundled"])
    else:
        table, labels, source = builtin.control(settings["control"], settings["seed"])
    dataset = prepare(table, options, labels)
    return dataset, {
        "source": source,
        "sha256": sha256 or hashlib.sha256(dataset.X.data).hexdigest(),
    }
