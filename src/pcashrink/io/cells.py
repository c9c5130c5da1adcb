"""What the text of a cell means: nothing, or a number."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from pcashrink.arrays import Array

# A class may be called "None" or "na", so fewer words mean "missing" among labels.
MISSING_LABELS = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "NULL", "<NA>")
MISSING_NUMBERS = (*MISSING_LABELS, "na", "NAN", "null", "None")
MISSING_LEVEL = "(missing)"

# What may stand between thousands, for each decimal mark.
_GROUPING = {decimal: " '\u2019\u00a0\u202f" + other for decimal, other in (".,", ",.")}
CURRENCIES = "$€£¥₹"
_PLAIN_CHARACTERS = frozenset("0123456789.,+-eE")
# Other ways to write a number, each with its rewriting, in the order in which they nest.
_SPELLINGS = (
    ("−", "-"),
    (rf"^([{CURRENCIES}]?)\s*\(([{CURRENCIES}]?\s*\d[^()]*)\)$", r"-\1\2"),  # an accountant's loss
    (r"^(\d[\d.,]*[.,]\d+)-$", r"-\1"),  # and a ledger's
    (rf"^-[{CURRENCIES}]\s*", "-"),
    (rf"^\+?[{CURRENCIES}]\s*|\s*[{CURRENCIES}%]$", ""),
    (r"^([-+]?\d*\.\d*)[dDqQ]([-+]?\d+)$", r"\1e\2"),  # Fortran's exponent
)
CENSORED = r"[<>≤≥]=?\s*[-+]?[\d.,]+(?:[eE][-+]?\d+)?"
INDEX_VALUE_PAIR = r"\d+:[-+]?[\d.]+(?:e[-+]?\d+)?"  # as in libsvm
LONGEST_NUMBER = 100  # in characters


def _number_pattern(decimal: str) -> str:
    point, group = re.escape(decimal), _GROUPING[decimal]
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)"
    return rf"(?i)[-+]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?|inf|infinity)"


_NUMBER = {decimal: re.compile(_number_pattern(decimal), re.ASCII) for decimal in ".,"}
_PLAIN = {decimal: str.maketrans(decimal, ".", _GROUPING[decimal]) for decimal in ".,"}


def _bare(cell: str) -> str:
    cell = cell.strip() if len(cell) <= LONGEST_NUMBER else ""
    if cell.endswith("-") or not _PLAIN_CHARACTERS.issuperset(cell):
        for pattern, rewriting in _SPELLINGS:
            cell = re.sub(pattern, rewriting, cell)
    return cell


def _decimal_marks(cell: str) -> set[str]:
    """The decimal marks under which this cell is a number."""
    bare = _bare(cell)
    return {decimal for decimal, pattern in _NUMBER.items() if pattern.fullmatch(bare)}


def number_of(cell: str, decimal: str = ".") -> float:
    """The cell's value, under the other mark if need be. NaN if it is no number."""
    marks = _decimal_marks(cell)
    if not marks:
        return np.nan
    return float(_bare(cell).translate(_PLAIN[decimal if decimal in marks else marks.pop()]))


def is_number(cell: str) -> bool:
    return bool(_decimal_marks(cell))


def is_word(cell: str) -> bool:
    return cell.strip() not in MISSING_NUMBERS and not is_number(cell)


def decimal_of(cells: Iterable[str]) -> str | None:
    """The decimal mark that most cells insist on. None if none does: "1,234" fits both."""
    marks = [_decimal_marks(cell) for cell in cells if "." in cell or "," in cell]
    points, commas = marks.count({"."}), marks.count({","})
    if points == commas == 0:
        return None
    return "," if commas > points else "."


def decimal_of_column(text: pd.Series) -> str | None:
    return decimal_of(text.drop_duplicates().head(5_000))


def as_text(values: pd.Series) -> pd.Series:
    """Cells as trimmed text, with "" for an empty one."""
    return values.astype("str").where(values.notna(), "").str.strip()


def as_key(values: pd.Series) -> pd.Series:
    """Identifiers, spelt so that 007, 7 and 7.0 agree. NaN where there is none."""
    keys = as_text(values).str.normalize("NFC").str.replace(r"^0*(\d+)(\.0+)?$", r"\1", regex=True)
    return keys.mask(keys == "")


def holds_text(values: pd.Series) -> bool:
    return pd.api.types.infer_dtype(values) == "string"


def parse_numbers(text: pd.Series, decimal: str) -> Array:
    """Trimmed cells as numbers, with NaN for whatever is none."""
    codes, distinct = pd.factorize(text)
    lower = distinct.str.lower()
    bare = pd.Series(distinct).where(distinct.str.len() <= LONGEST_NUMBER, "")
    if bare.str.contains(r"[^-+\d.,eE]|-$").any():
        for pattern, rewriting in _SPELLINGS:
            bare = bare.str.replace(pattern, rewriting, regex=True)
    bare = bare.mask(lower == "true", "1").mask(lower == "false", "0")
    valid = bare.str.fullmatch(_NUMBER[decimal].pattern).to_numpy(dtype=bool)
    ungrouped = bare[valid].str.replace(f"[{_GROUPING[decimal]}]", "", regex=True)
    numbers = np.full(len(bare), np.nan)
    numbers[valid] = ungrouped.str.replace(decimal, ".").astype(float)
    return numbers[codes]


def spelling_key(spelling: str) -> str:
    """Surrounding spaces and a final full stop make no other label; nor does the .0 of 3.0."""
    text = unicodedata.normalize("NFC", spelling).strip()
    text = text.removesuffix(".").rstrip()
    return re.sub(r"^([-+]?\d+)[.,]0+$", r"\1", text)


def folded_key(spelling: str) -> str:
    """The same without letter case and typographic form, which only the user can rule on."""
    return unicodedata.normalize("NFKC", spelling_key(spelling)).casefold()


def is_marked(values: pd.Series, marks: Iterable[str] | None, decimal: str | None = None) -> Array:
    """Which cells hold one of the user's marks for missing. -999 also matches "-999,0"."""
    words = [mark.strip() for mark in marks or ()]
    if not words:
        return np.zeros(len(values), dtype=bool)
    numbers = [number_of(word) for word in words if is_number(word)]
    if values.dtype.kind in "fiub":
        plain = as_numbers(values)
        precision = plain.dtype if plain.dtype.kind == "f" else float
        with np.errstate(over="ignore"):  # single precision rounds the marks as it did the cells
            return np.isin(plain, np.array(numbers, precision))
    text = as_text(values)
    by_value = np.isin(parse_numbers(text, decimal or "."), numbers) if numbers else False
    return text.isin(words).to_numpy() | by_value


def as_numbers(values: pd.Series) -> Array:
    """A column of a numeric type as an array, with NaN for a null."""
    if isinstance(values.dtype, np.dtype | pd.SparseDtype):
        return values.to_numpy()
    return values.to_numpy(float, na_value=np.nan)


def as_floats(values: pd.Series, decimal: str | None) -> Array:
    """A column of any type in double precision, with NaN for whatever is no number."""
    if values.dtype.kind in "fiub":
        return as_numbers(values).astype(float)
    return parse_numbers(as_text(values), decimal or ".")
