"""Result tables: tidy CSV at full precision, in which users' text stays text."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from pcashrink.folder.documents import TEXT, USER_TEXT
from pcashrink.io.exact_csv import read_csv
from pcashrink.io.formulas import escaped


def write_table(path: Path, table: pd.DataFrame) -> None:
    text = (name for name in USER_TEXT if name in table)
    quoted = {name: escaped(table[name]) for name in text}
    table.assign(**quoted).to_csv(path, index=False, lineterminator="\n")


def read_table(path: Path | str) -> pd.DataFrame:
    kinds = dict.fromkeys(TEXT, "str")
    table = read_csv(path, dtype=kinds, keep_default_na=False, na_values=[""])
    for name in set(TEXT) & set(table):
        table[name] = table[name].fillna("").str.removeprefix("'")
    return table


def stack(tables: Mapping[str, pd.DataFrame], key: str = "scaling") -> pd.DataFrame:
    """One table from several, with a first column that tells them apart."""
    labelled = [table.assign(**{key: name})[[key, *table]] for name, table in tables.items()]
    filled = [table for table in labelled if len(table)]  # an empty one would blur the types
    return pd.concat(filled or labelled, ignore_index=True)


def rows_for(table: pd.DataFrame, scaling: str) -> pd.DataFrame:
    return table[table["scaling"] == scaling].drop(columns="scaling").reset_index(drop=True)
