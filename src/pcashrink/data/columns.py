"""What each column is: a measurement, a category, or something that must stay out of PCA."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.data import cells, limits
from pcashrink.data.options import Options
from pcashrink.data.table import Table
from pcashrink.errors import InputError, listing

MISSING_LEVEL = "(missing)"
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|identifier)($|[\W_])|^unnamed: 0)|[a-z](Id|ID)$")
COUNTER_NAME = re.compile(
    r"(?i)(#|no|nr|idx|index|row|obs|case|sample|record|serial)[\W_]*(no|nr|num|number|names?)?\.?"
)
DATE_NAME = re.compile(r"(?i)(^|[\W_])(date|datetime|timestamp)($|[\W_])")


@dataclass(frozen=True)
class LeftOut:
    reason: str


def interpret(table: Table, name: str, options: Options, keep: bool) -> Array | pd.Series | LeftOut:
    """A column as numbers (NaN where missing), as the text of a category, or as left out."""
    values = table.frame[name]
    if values.dtype.kind in "mM":
        return LeftOut("dates")
    if values.dtype.kind in "fiub":
        plain = isinstance(values.dtype, np.dtype)
        numbers = values.to_numpy() if plain else values.to_numpy(float, na_value=np.nan)
        return _numeric(numbers, name, keep or table.features_only)
    text = cells.as_text(values)
    known = text[~text.isin(cells.MISSING_NUMBERS)]
    if known.empty:
        return LeftOut("empty")
    if not isinstance(values.dtype, pd.CategoricalDtype):
        if not keep and ID_NAME.search(name):
            return LeftOut("an identifier, by its name")
        if known.str.fullmatch(cells.DATE).mean() >= 0.9:
            return LeftOut("dates")
        if (parsed := _as_numbers(table, name, text, known)) is not None:
            return _numeric(parsed, name, keep)
    levels = known.nunique()
    if not keep and (levels == len(known) > 2 or levels > max(20, 0.9 * len(known))):
        return LeftOut("an identifier: text that differs from row to row")
    if options.categorical == "drop":
        return LeftOut("categorical")
    if levels > limits.LEVELS:
        return LeftOut(f"categorical, with more than {limits.LEVELS} levels")
    return _settle_case(text.mask(text.isin(cells.MISSING_LABELS), MISSING_LEVEL), name, options)


def _numeric(numbers: Array, name: str, keep: bool) -> Array | LeftOut:
    known = numbers[~np.isnan(numbers)]
    if len(known) == 0:
        return LeftOut("empty")
    if keep or known.dtype == bool or np.any(known != np.round(known)):
        return numbers
    if ID_NAME.search(name):
        return LeftOut("an identifier, by its name")
    if DATE_NAME.search(name) and known.min() > 10_000:
        return LeftOut("dates")
    named = COUNTER_NAME.fullmatch(name)
    # Years and doses can be consecutive too, but a counter starts at 0 or 1.
    counts = len(known) >= 10 and known.min() in (0, 1) and np.ptp(known) == len(known) - 1
    if (named or counts) and len(np.unique(known)) == len(known):
        return LeftOut("a row counter")
    return numbers


def _as_numbers(table: Table, name: str, text: pd.Series, known: pd.Series) -> Array | None:
    """The numbers of a text column; None if it is no numeric column."""
    decimal = table.decimal or cells.decimal_of(known.drop_duplicates().head(5_000))
    numbers = cells.parse_numbers(text, decimal or ".")
    other = cells.parse_numbers(text, "." if decimal == "," else ",")

    def refuse(rows: Array, cause: str) -> InputError:
        row = int(np.argmax(rows))
        return InputError(f"{table.place(row)}, column {name!r} holds {text.iloc[row]!r}, {cause}")

    if decimal is None and (both := np.abs(numbers - other) > 0).any():
        raise refuse(both, 'which has two readings; set `decimal` to "," or "."')
    words = np.isnan(numbers) & ~text.isin(cells.MISSING_NUMBERS).to_numpy()
    if not words.any():
        return numbers
    found = np.where(np.isnan(numbers), other, numbers)
    found = found[~np.isnan(found)]
    share, distinct = len(found) / len(known), len(np.unique(found))
    # "2, 3, 4, 5more" is a scale: a few whole numbers, and a word that is as common as they are.
    scale = (
        distinct <= 10 and np.all(found == np.round(found)) and share <= 0.85 and words.sum() > 2
    )
    if not scale and (share >= 0.5 or (distinct > 10 and share >= 0.1)):
        if not np.isnan(other[np.argmax(words)]):
            raise refuse(words, "with the other decimal mark; use one mark, or set `decimal`")
        raise refuse(words, "among numbers; correct or empty that cell, or `drop` the column")
    if known.nunique() > 10 and known.str.fullmatch(cells.WITH_UNIT).mean() >= 0.9:
        units = known.str.replace(r"^[-+\d.,\s]+", "", regex=True)
        if units.nunique() <= 2:
            raise refuse(words, "a number with a unit; remove the units, or `drop` the column")
    return None


def _settle_case(text: pd.Series, name: str, options: Options) -> pd.Series:
    levels = pd.Series(text.value_counts().index)
    folded = levels.str.casefold()
    if options.level_case == "keep" or not folded.duplicated().any():
        return text
    if options.level_case == "merge":
        return text.map(dict(zip(levels, levels.groupby(folded).transform("first"), strict=True)))
    raise InputError(
        f"column {name!r} has levels that differ only by letter case: "
        f"{listing(sorted(levels[folded.duplicated(keep=False)]))}; "
        "set `level_case` to merge or keep"
    )
