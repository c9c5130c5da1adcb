"""The one way in which the tests of the readers load a file."""

import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pcashrink import InputError
from pcashrink.config.reading import ReadOptions
from pcashrink.io.load import load_files


def save(path, content):
    if isinstance(content, pd.DataFrame):
        writers = {".parquet": content.to_parquet, ".xlsx": content.to_excel}
        writers.get(path.suffix, content.to_csv)(path, index=False)
    elif isinstance(content, np.ndarray):
        np.save(path, content)
    elif content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def load(path, content=None, **keys):
    files = {name: keys.pop(name) for name in ("labels", "queries", "relevance") if name in keys}
    files["path"] = save(path, content)
    with tempfile.TemporaryDirectory() as scratch:  # a mapped file outlives its name
        return load_files(files, ReadOptions(**keys), Path(scratch))


def refused(message):
    return pytest.raises(InputError, match=re.escape(message))


def labels_of(dataset):
    return [dataset.classes[code] for code in dataset.y]


def notes_of(dataset):
    return " ".join(dataset.notes)
