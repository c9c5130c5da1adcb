"""A generated table, saved in any of the ways that people save one, reads back equal."""

import csv
import gzip
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from reading import labels_of, load, notes_of, save
from support import rng

from pcashrink import InputError

NAMES = ["mass", "Größe (cm)", "pH", "rate, net", "x 1", "温度", 'a"b', "a/b", "n°", "No2"]
LEVELS = ["north", "New York", "a,b", "semi;colon", 'so "called"', "é", "None", "50%-off", "B"]


def generated(seed):
    """A table, and the matrix that it must become."""
    random = rng(seed)
    rows, columns = int(random.integers(12, 80)), {}
    for name in random.choice(NAMES, random.integers(2, 7), replace=False).tolist():
        values = random.normal(random.choice([0, 5]), 1, rows) * 10.0 ** random.integers(-2, 5)
        whole = random.random() < 0.3 and values.std() > 3
        columns[name] = values.astype(int) if whole else values.round(random.choice([4, 5, 6]))
    numbers = pd.DataFrame(columns)
    levels = random.choice(LEVELS, 3, replace=False)[random.permutation(rows) % 3]
    kind = random.choice(LEVELS, 2, replace=False)[random.permutation(rows) % 2]
    frame = numbers.assign(site=levels, kind=kind)
    if random.random() < 0.5:
        frame.insert(0, "name", [f"s{row}" for row in random.permutation(rows)])
    return frame, np.c_[numbers, levels[:, None] == np.unique(levels)]


def as_text(frame, random):
    """Any mix of separator, decimal mark, quoting, line ends, titles, units and footers."""
    separator = str(random.choice([",", ";", "\t", "|"]))
    form = {"sep": separator, "decimal": random.choice([".", ","]), "index": False}
    form["quoting"] = int(random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    numbers = frame.select_dtypes("number")

    def lines(cells, **more):
        return cells.reindex(columns=frame.columns).to_csv(**form, **more)

    def maybe(text):
        return text if random.random() < 0.3 else ""

    header, body = lines(frame).split("\n", 1)
    units = lines(pd.DataFrame([dict.fromkeys(numbers, "mg/l")]), header=False)
    total = lines(numbers.agg(["sum"]), header=False) if len(numbers.columns) > 2 else ""
    parts = [maybe("Field notes\n\n"), header + "\n", maybe(units), body, maybe(total)]
    text = maybe("\ufeff") + "".join([*parts, maybe("\nSource: us\n"), maybe("\n\n")])
    return text.replace("\n", maybe(separator) + random.choice(["\n", "\r\n"]))


def as_arff(frame):
    def quoted(cell):
        return "'" + cell.replace('"', r"\"") + "'" if isinstance(cell, str) else repr(cell)

    kinds = {name: "string" if frame[name].dtype.kind == "O" else "integer" for name in frame}
    lines = [f"@attribute '{name}' {kind}" for name, kind in kinds.items()]
    rows = [",".join(map(quoted, row)) for row in frame.itertuples(index=False)]
    return "\n".join(["@relation t", *lines, "@data", *rows])


WAYS = {
    "t.csv": lambda frame, random: (as_text(frame, random), {}),
    "t.csv.gz": lambda frame, random: (gzip.compress(as_text(frame, random).encode()), {}),
    "t.txt": lambda frame, random: (
        as_text(frame, random).encode("utf-16"),
        {"encoding": "utf-16"},
    ),
    "turned.csv": lambda frame, _: (
        frame.T.to_csv(header="name" not in frame),
        {"transpose": True},
    ),
    "t.xlsx": lambda frame, _: (frame, {}),
    "t.parquet": lambda frame, _: (frame, {}),
    "t.arff": lambda frame, _: (as_arff(frame), {}),
}


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("name", WAYS)
def test_it_reads_back_equal_and_every_column_is_accounted_for(tmp_path, name, seed):
    frame, X = generated(seed)
    content, keys = WAYS[name](frame, rng([seed, len(name)]))
    dataset = load(tmp_path / name, content, target="kind", **keys)
    assert_array_equal(dataset.X, X)
    assert labels_of(dataset) == frame["kind"].tolist()
    used = {"kind", *dataset.encoding["feature_columns"]}
    assert all(column in used or repr(column) in notes_of(dataset) for column in frame)


@pytest.mark.parametrize("seed", range(40))
def test_a_damaged_file_is_read_or_raises_our_own_error(tmp_path, seed):
    random = rng(seed)
    text = as_text(generated(seed)[0], random)
    for place in random.integers(len(text), size=3):
        slip = random.choice(["", '"', "\n", ",", ";", "\t", "e999", "[", "-", "#", " ", "%"])
        text = text[:place] + slip + text[place + random.choice([0, 1, 40]) :]
    with suppress(InputError):
        dataset = load(save(tmp_path / "t.csv", text), target="kind")
        assert np.isfinite(dataset.X).all()
        assert len(dataset.X) == len(dataset.y) == len(dataset.rows)
