"""What each column is: a measurement, a category, or something that must stay out of PCA."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.data import cells, identifiers, limits
from pcashrink.data.options import Options, name_key
from pcashrink.data.quantities import Numbers, read_numbers
from pcashrink.data.table import Table
from pcashrink.errors import InputError, listing

MISSING_LEVEL = "(missing)"
LONGEST_LEVEL = 1_000  # in characters
TOO_MANY_LEVELS = f"categorical, with more than {limits.LEVELS} levels"
OUTER_COLUMNS = 5  # at either side of a table, where identifiers stand


@dataclass(frozen=True)
class Category:
    codes: Array
    levels: list[str]


@dataclass(frozen=True)
class LeftOut:
    reason: str
    identifies: bool = False  # the column tells rows or subjects apart


Column = Numbers | Category


def interpret(
    table: Table, name: str, options: Options, keep: bool, target: Array | None
) -> Column | LeftOut:
    """Read one column. `keep` rules out that it is an identifier."""
    values = table.frame[name]
    if name in table.left_out:
        return LeftOut(table.left_out[name], identifies=name in table.identifiers)
    if values.dtype.kind in "mM":
        return LeftOut("dates")
    if name in table.identifiers and not keep:
        return LeftOut("an identifier", identifies=True)
    coded = name_key(name) in map(name_key, options.categories)
    if options.missing_values:
        values = values.mask(cells.is_marked(values, options.missing_values, table.decimal))
    if values.dtype.kind in "fiub" and not coded:
        return _numeric(table, name, Numbers(cells.as_numbers(values)), keep, target)
    text = cells.as_text(values)
    known = text[~text.isin(cells.MISSING_NUMBERS)]
    if known.empty:
        return LeftOut("empty")
    if not (keep or coded) and identifiers.is_named_so(name, known):
        return LeftOut("an identifier, by its name", identifies=True)
    if not (coded or isinstance(values.dtype, pd.CategoricalDtype)):
        if _are_dates(known):
            return LeftOut("dates")
        if (numbers := read_numbers(table, name, text)) is not None:
            return _numeric(table, name, numbers, keep or bool(numbers.unit), target)
    if not (keep or coded) and (reason := identifiers.why_text_is_one(name, text, known, target)):
        return LeftOut(reason, identifies=True)
    return _categorical(name, text, known, options)


def _numeric(
    table: Table, name: str, numbers: Numbers, keep: bool, target: Array | None
) -> Numbers | LeftOut:
    known = numbers.values[~np.isnan(numbers.values)]
    if len(known) == 0:
        return LeftOut("empty")
    if keep or not numbers.are_whole:
        return numbers
    if identifiers.are_dates(name, known):
        return LeftOut("dates")
    # Among thousands of columns of counts, one in the middle may pass for a counter by chance.
    columns = table.frame.columns
    position = cast(int, columns.get_loc(name))
    outer = len(columns) <= 100 or min(position, len(columns) - 1 - position) < OUTER_COLUMNS
    if reason := identifiers.why_numbers_are_one(name, numbers.values, target, outer):
        return LeftOut(reason, identifies=True)
    return numbers


def _are_dates(known: pd.Series) -> bool:
    counts = known.value_counts()
    return bool(counts[counts.index.str.fullmatch(cells.DATE)].sum() >= 0.9 * len(known))


def _categorical(
    name: str, text: pd.Series, known: pd.Series, options: Options
) -> Category | LeftOut:
    if options.categorical == "drop":
        return LeftOut("categorical")
    if known.nunique() > 4 * limits.LEVELS:
        return LeftOut(TOO_MANY_LEVELS)
    if known.str.len().max() > LONGEST_LEVEL:
        return LeftOut("free text")
    text = text.mask(text.isin(cells.MISSING_LABELS), MISSING_LEVEL)
    level_of = _levels(name, list(text.value_counts().index), options)
    codes, levels = pd.factorize(text.map(level_of), sort=True)
    if len(set(levels) - {MISSING_LEVEL}) > limits.LEVELS:
        return LeftOut(TOO_MANY_LEVELS)
    return Category(codes, list(levels))


def _levels(name: str, spellings: list[str], options: Options) -> dict[str, str]:
    """The level of each spelling. They come commonest first, and that one names the level."""
    key = cells.folded_key if options.level_case == "merge" else cells.spelling_key
    names: dict[str, str] = {}
    level_of = {spelling: names.setdefault(key(spelling), spelling) for spelling in spellings}
    levels = pd.Series(list(names.values()))
    alike = levels.map(cells.folded_key).duplicated(keep=False)
    if options.level_case == "ask" and alike.any():
        raise InputError(
            f"column {name!r} has levels that differ only by letter case or form: "
            f"{listing(sorted(levels[alike]))}; set `level_case` to merge or keep"
        )
    return level_of
