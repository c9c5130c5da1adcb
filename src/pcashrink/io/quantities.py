"""Columns of numbers that are stored as text: with units, thousands, or marks among them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.io import cells
from pcashrink.io.table import Table
from pcashrink.sequences import count_changes

LEADING_NUMBER = r"^[-+−]?(?:\d+(?:[.,']\d+| \d{3})*|[.,]\d+)(?:[eE][-+]?\d+)?"
UNIT = r"\s*[^\d\s.,:+\-_]\S{0,11}(?: [^\d\s]{1,8})?"
# Whatever their share, these stand for a number: -, ***, #DIV/0!
MARK = r"[-–—−.*_/?!#\s]+|#\S+[!?]"
DIGIT_GROUPS = r"\d+(?:[./:-]\d+){2,}"  # 10.0.0.1, 555-01-99
CODE = rf"[A-Za-z].*\d{{3}}.*|{DIGIT_GROUPS}"
LETTERED = r"\d+[-_ ]?(?:[A-Za-z]\d*|bis)|[A-Za-z]-?\d+"  # 22b, 2A, X14
# A fraction, with signs or a few letters around it; a whole number with a sign; feet and inches;
# what Python prints for a number; a long list.
UNKNOWN_FORM = (
    r"(?:[A-Z]{1,3}\W|[^\w#]){0,4}\d[\d,.']*?[.,]\d+(?:[^\w.,][^A-Za-z]*|[xX][^A-Za-z]+)?"
    r"\s?[A-Za-z]{0,3}\W*|[~≈]\s?\d+|\d+[-+*]|\d+ \d+/\d+|\d+[°'\u2032]\s?\d[^A-Za-z]*[NESW]?"
    r"|[\w.]+\(-?\d*\.\d+.*\)|.{0,20}?[\[(](?:\s*[-+]?\d*\.\d+(?:e[-+]?\d+)?[,\s]+){4}.*"
)
SCALE_STEPS = 10


@dataclass(frozen=True)
class Numbers:
    values: Array  # NaN where missing
    decimal: str = "."
    unit: str = ""

    @property
    def are_whole(self) -> bool:
        if self.values.dtype.kind != "f":
            return self.values.dtype.kind in "iu"
        return not np.any(np.isinf(self.values) | (self.values > np.floor(self.values)))


def read_numbers(table: Table, name: str, text: pd.Series, certain: bool = False) -> Numbers | None:
    """The numbers of a text column. None if it is no numeric column, unless it is `certain`."""
    known = ~text.isin(cells.MISSING_NUMBERS).to_numpy()
    if _are_pairs(text[known]):
        cause = "an index:value pair as in libsvm; give each index a column, or `drop` this one"
        raise table.refusal(name, known, cause)
    unit = _unit(table, name, _currency_last(text), known, certain)
    text = without_unit(text, unit)
    decimal = table.decimal or cells.decimal_of_column(text)
    numbers = cells.parse_numbers(text, decimal or ".")
    words = np.isnan(numbers) & known
    if decimal is not None and not words.any():
        return Numbers(numbers, decimal, unit)
    other = cells.parse_numbers(text, "." if decimal == "," else ",")
    if words.any():
        either = np.where(np.isnan(numbers), other, numbers)
        if not (certain or _are_numbers_with_marks(text[words], either[known])):
            return None
        raise table.refusal(name, words, _why_no_number(other[words][0]))
    if (both := np.abs(numbers - other) > 0).any():
        raise table.refusal(name, both, 'which has two readings; set `decimal` to "," or "."')
    return Numbers(numbers, ".", unit)


def refuse_unknown_form(table: Table, name: str, text: pd.Series, known: pd.Series) -> None:
    """For text that is about to be left out: it must not be numbers that we failed to read."""
    sample = known.drop_duplicates().head(200).str[:1_000].str.replace("\n", " ")
    numeric = sample.str.fullmatch(UNKNOWN_FORM) & ~sample.str.fullmatch(DIGIT_GROUPS)
    if numeric.mean() > 0.5:
        first = (text == known.loc[numeric.index[numeric]].iloc[0]).to_numpy()
        cause = "numbers in a form that is not known; save them as plain numbers, or `drop` it"
        raise table.refusal(name, first, cause)


def _are_pairs(known: pd.Series) -> bool:
    """3:1 may be a ratio, and 3:45.2 a time."""
    if not known.str.fullmatch(cells.INDEX_VALUE_PAIR).all():
        return False
    are_times = known.str.fullmatch(r"\d+:[0-5]\d\.\d+").all()
    return bool(not are_times and known.str.contains(r":-|\.").any())


def without_unit(text: pd.Series, unit: str) -> pd.Series:
    if not unit:
        return text
    text = _currency_last(text)
    bare = text.str.replace(f"({LEADING_NUMBER}).*", r"\1", regex=True)
    return bare.where(_singular(_after_number(text)) == unit, text)


def _currency_last(text: pd.Series) -> pd.Series:
    """CHF 1.50 as 1.50 CHF. Without a fraction it could be a code."""
    first = text.str.fullmatch(r"[A-Z]{3} -?[\d.,']*\d[.,]\d+")
    return text.mask(first, text.str[4:] + " " + text.str[:3]) if first.any() else text


def _after_number(text: pd.Series) -> pd.Series:
    return text.str.replace(LEADING_NUMBER, "", regex=True)


def _singular(units: pd.Series) -> pd.Series:
    """1 year and 2 years have one unit."""
    return units.str.strip().str.replace(r"^([a-z]{3,})s$", r"\1", regex=True)


def _unit(table: Table, name: str, text: pd.Series, known: Array, certain: bool) -> str:
    """The one unit that follows the column's numbers, if there is one."""
    distinct = text[known].drop_duplicates()
    symbols = distinct.str.replace(f"[^{cells.CURRENCIES}%]", "", regex=True)
    signs = symbols[symbols != ""].unique()
    if len(signs) > 1 and all(map(cells.is_number, distinct.head(100))):
        odd = text.str.contains(signs[1], regex=False).to_numpy()
        raise table.refusal(name, odd, f"where others have {signs[0]}; use one unit in the column")
    measured = distinct[distinct.str.fullmatch(LEADING_NUMBER + UNIT)]
    if 2 * len(measured) <= max(2, len(distinct)) or cells.is_number(measured.iloc[0]):
        return ""
    tails = _after_number(measured)
    units = _singular(tails).value_counts().index
    fractions = measured.str.match(r"[-+]?\d*[.,]\d").any()
    many = len(distinct) > SCALE_STEPS
    # 3G, 4G and 5G are levels, and 36 months and 60 months are numbers.
    if len(units) == 1 and (many or fractions or certain or tails.str.match(r"\s").all()):
        return str(units[0]) if many or fractions or len(measured) == len(distinct) else ""
    if many and len(units) <= (5 if fractions else 2):
        odd = (_singular(_after_number(text)) == units[1]).to_numpy()
        cause = f"where others have the unit {units[0]!r}; use one unit, or `drop` the column"
        raise table.refusal(name, odd, cause)
    return ""


def _are_numbers_with_marks(words: pd.Series, values: Array) -> bool:
    """Whether a column that mixes numbers and words is one of measurements."""
    found = np.unique(values[~np.isnan(values)])
    if len(found) == 0:
        return False
    share, whole = np.mean(~np.isnan(values)), np.all(found == np.round(found))
    spellings = words.drop_duplicates()
    if whole and len(spellings) > 2 and spellings.str.fullmatch(CODE).mean() > 0.5:
        return False  # tickets and addresses
    if whole and spellings.str.fullmatch(LETTERED).all() and _are_numbered(spellings, values):
        return False
    if spellings.str.fullmatch(MARK).all():
        return bool(len(found) > 1 or not whole or share >= 0.5)
    steps = whole and len(found) <= SCALE_STEPS
    if spellings.str.fullmatch(f"{cells.CENSORED}|{MARK}").all():
        return not (steps and np.ptp(found) < len(found) and len(words) > 2 and len(found) > 1)
    # "2, 3, 4, 5more" is a scale: a few whole numbers, and a word that is as common as they are.
    last_step = spellings.str.match(r"\d+\s*(?:\+|[a-z ]*more)$").all()
    abbreviation = spellings.str.len().max() <= 4  # ND, n.d.
    several = len(spellings) == 1 and len(found) >= (3 if abbreviation else 5)
    scattered = several and np.ptp(found) > 3 * len(found)
    if steps and len(words) > 2 and (last_step or (share <= 0.85 and not scattered)):
        return False
    few_words = len(spellings) <= 3 and len(found) >= (3 if whole else 2)
    return bool(share >= 0.5 or few_words or (len(found) > SCALE_STEPS and share >= 0.1))


def _are_numbered(lettered: pd.Series, values: Array) -> bool:
    """Whether whole numbers are a numbering, into which a few such as 22b were put.

    They rise from row to row, or leave few gaps and yet repeat only in runs. Counts do neither.
    """
    numbers = values[~np.isnan(values)]
    distinct = np.unique(numbers)
    if len(distinct) <= max(SCALE_STEPS, len(lettered)):
        return False
    dense = np.median(np.diff(distinct)) == 1
    in_runs = 1 + count_changes(numbers) <= 1.1 * len(distinct)
    return bool(np.all(np.diff(numbers) > 0) or (dense and in_runs))


def _why_no_number(with_other_mark: float) -> str:
    if not np.isnan(with_other_mark):
        return "with the other decimal mark; use one mark, or set `decimal`"
    return (
        "among numbers; correct that cell, list it in `missing_values`, "
        "or put the column in `drop` or `categories`"
    )
