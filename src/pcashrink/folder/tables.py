"""Result tables: tidy CSV at full precision, in which users' text stays text."""

from pathlib import Path

import pandas as pd

from pcashrink.io.exact_csv import read_csv
from pcashrink.io.formulas import escaped

USER_TEXT = ("class", "first_class", "second_class", "feature", "alias", "id", "x", "y")
TEXT = (
    *USER_TEXT,
    *("dataset", "scaling", "classifier", "rule", "check", "covers", "strength", "note"),
    *("spearman_strength", "target", "model", "predictor", "aim", "scoring", "sentence"),
)


def write_table(path: Path, table: pd.DataFrame, append: bool = False) -> None:
    text = (name for name in USER_TEXT if name in table)
    quoted = {name: escaped(table[name]) for name in text}
    table.assign(**quoted).to_csv(
        path, mode="a" if append else "w", header=not append, index=False, lineterminator="\n"
    )


def read_table(path: Path | str) -> pd.DataFrame:
    kinds = dict.fromkeys(TEXT, "str")
    table = read_csv(path, dtype=kinds, keep_default_na=False, na_values=[""])
    for name in set(TEXT) & set(table):
        table[name] = table[name].fillna("").str.removeprefix("'")
    return table


def rows_for(table: pd.DataFrame, scaling: str) -> pd.DataFrame:
    """A table without that column is of the answer alone."""
    if "scaling" not in table:
        return table
    return table[table["scaling"] == scaling].drop(columns="scaling").reset_index(drop=True)
