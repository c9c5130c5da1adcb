"""What each column is: a measurement, a category, or something that must stay out of PCA."""

from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions, name_key
from pcashrink.errors import InputError, listing
from pcashrink.io import cells, limits
from pcashrink.io.clean import dates, identifiers
from pcashrink.io.names import INDEX_NAME, is_id_name
from pcashrink.io.quantities import Numbers, read_numbers, refuse_unknown_form
from pcashrink.io.table import Table
from pcashrink.sequences import count_changes

LONGEST_LEVEL = 1_000  # in characters
TOO_MANY_LEVELS = f"categorical, with more than {limits.LEVELS} levels"
OUTER_COLUMNS = 5  # at either side of a table, where identifiers stand
COMPARED_COLUMNS = 50  # the first of a table, beside which a column is judged
SMOOTH = 0.45
FEW_CLASSES = 10


@dataclass(frozen=True)
class Category:
    codes: Array
    levels: list[str]


@dataclass(frozen=True)
class LeftOut:
    reason: str
    identifies: bool = False  # the column tells rows or subjects apart
    can_be_kept: bool = True


Column = Numbers | Category
EMPTY = LeftOut("empty", can_be_kept=False)


def interpret(
    table: Table, name: str, options: ReadOptions, keep: bool, target: Array | None
) -> Column | LeftOut:
    """Read one column. With `keep` it is used, if it holds numbers or text at all."""
    values = table.frame[name]
    if name in table.unusable:
        return LeftOut(table.unusable[name], can_be_kept=False)
    if name in table.left_out and not keep:
        return LeftOut(table.left_out[name], identifies=name in table.identifiers)
    if values.dtype.kind in "mM" and not keep:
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
        return EMPTY
    if not (keep or coded) and identifiers.is_named_as_identifier(name, known):
        return LeftOut(identifiers.BY_NAME, identifies=True)
    if not (coded or isinstance(values.dtype, pd.CategoricalDtype)):
        if dates.spells_dates(known):
            return _category(name, text, options) if keep else LeftOut("dates")
        if (numbers := read_numbers(table, name, text)) is not None:
            return _numeric(table, name, numbers, keep or bool(numbers.unit), target)
    if keep:
        return _category(name, text, options)
    reason = "" if coded else identifiers.why_text_identifies(name, text, known, target)
    column: Category | LeftOut
    if reason:
        column = LeftOut(reason, identifies=True)
    else:
        column = _categorical(name, text, known, options)
    may_be_numbers = isinstance(column, LeftOut) and not (coded or is_id_name(name))
    if may_be_numbers and known.nunique() > identifiers.FEWEST_COUNTED:
        refuse_unknown_form(table, name, text, known)
    return column


def _numeric(
    table: Table, name: str, numbers: Numbers, keep: bool, target: Array | None
) -> Numbers | LeftOut:
    known = numbers.values[~np.isnan(numbers.values)]
    if len(known) == 0:
        return EMPTY
    if keep:
        return numbers
    if INDEX_NAME.fullmatch(name) and 4 * len(np.unique(known)) > len(known):
        return LeftOut("the names of the rows", identifies=True)
    if not numbers.are_whole:
        return numbers
    if dates.numbers_are_dates(name, known):
        return LeftOut("dates")
    columns = table.frame.columns
    position = cast(int, columns.get_loc(name))
    from_edge = min(position, len(columns) - 1 - position)
    context = identifiers.Context(
        target,
        is_first=position == 0,
        is_outer=len(columns) <= 100 or from_edge < OUTER_COLUMNS,
        others=partial(table.numeric_columns, [name], COMPARED_COLUMNS),
        others_follow_the_rows=partial(_change_smoothly, table, name),
    )
    if reason := identifiers.why_numbers_identify(name, numbers.values, context):
        return LeftOut(reason, identifies=True)
    if name == "column_1":
        _refuse_unnamed_codes(table, name, known)
    return numbers


def _change_smoothly(table: Table, but: str) -> bool:
    """Whether half of the other measurements are curves along the rows, and not a step a class."""
    for _, column in table.frame.iloc[:, :COMPARED_COLUMNS].items():
        if column.dtype.kind != "O" or cells.holds_text(column):
            codes = pd.factorize(column)[0]
            comes_in_turn = count_changes(codes) == codes.max()
            if comes_in_turn and 0 < codes.max() < FEW_CLASSES:
                return False
    ranks = table.numeric_columns([but], COMPARED_COLUMNS).rank()
    ranks = ranks.loc[:, ranks.nunique() > identifiers.FEWEST_COUNTED]
    roughness = ranks.diff().pow(2).mean() / (2 * ranks.var())  # 1 for rows in no order
    return bool(len(roughness) and roughness.median() < SMOOTH)


def _refuse_unnamed_codes(table: Table, name: str, known: Array) -> None:
    """With no header, long numbers that come first may be codes, or a population."""
    others = table.numeric_columns([name], COMPARED_COLUMNS)
    variances = others.replace([np.inf, -np.inf], np.nan).var()
    distinct = len(np.unique(known)) > max(identifiers.FEWEST_COUNTED, 0.8 * len(known))
    is_long = np.median(known) >= identifiers.LONG_CODE
    if distinct and is_long and len(variances) > 1 and known.var() > 1e3 * variances.sum():
        cause = "which may be a code, and would have all the variance; `drop` or `keep` the column"
        raise table.refusal(name, table.frame[name].notna().to_numpy(), cause)


def _categorical(
    name: str, text: pd.Series, known: pd.Series, options: ReadOptions
) -> Category | LeftOut:
    if options.categorical == "drop":
        return LeftOut("categorical")
    if known.nunique() > 4 * limits.LEVELS:
        return LeftOut(TOO_MANY_LEVELS)
    if known.str.len().max() > LONGEST_LEVEL:
        return LeftOut("free text")
    category = _category(name, text, options)
    if len(set(category.levels) - {cells.MISSING_LEVEL}) > limits.LEVELS:
        return LeftOut(TOO_MANY_LEVELS)
    return category


def _category(name: str, text: pd.Series, options: ReadOptions) -> Category:
    text = text.mask(text.isin(cells.MISSING_LABELS), cells.MISSING_LEVEL)
    level_of = _levels(name, list(text.value_counts().index), options)
    codes, levels = pd.factorize(text.map(level_of), sort=True)
    return Category(codes, list(levels))


def _levels(name: str, spellings: list[str], options: ReadOptions) -> dict[str, str]:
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
