"""What the text of a cell means: nothing, a number or a date."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from pcashrink.arrays import Array

# A class may be called "None" or "na", so fewer words mean "missing" among labels.
MISSING_LABELS = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "NULL", "<NA>")
MISSING_NUMBERS = (*MISSING_LABELS, "na", "NAN", "null", "None")

_GROUPING = " '\u2019\u00a0\u202f"
_AFFIX = r"^[$€£¥]\s*|\s*[$€£¥%]$"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*(?:z|utc|gmt|[+-]\d\d:?\d\d)?"
DATE = (
    rf"(?i)(?:[a-z]{{3,9}},? )?(?:\d{{1,4}}[-/.] ?\d{{1,2}}[-/.] ?\d{{1,4}}|\d{{4}}-[01]\d"
    rf"|\d{{1,2}}(?:st|nd|rd|th|\.)?[- ]?{_MONTH},?[- ]?\d{{2,4}}"
    rf"|{_MONTH}[- ](?:\d{{1,2}}(?:st|nd|rd|th)?,? )?\d{{4}})(?:[t ,]+{_TIME})?|{_TIME}"
)
WITH_UNIT = r"[-+]?\d[\d.,]*\s*[^\d\s.,+-][^\d\s]{0,5}"


def _number_pattern(decimal: str) -> str:
    point, group = re.escape(decimal), _GROUPING + (".,".replace(decimal, ""))
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)"
    return rf"(?i)[-+]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?|inf|infinity)"


_NUMBER = {decimal: re.compile(_number_pattern(decimal)) for decimal in ".,"}


def decimal_marks(cell: str) -> set[str]:
    """The decimal marks under which this cell is a number."""
    bare = re.sub(_AFFIX, "", cell.strip().replace("−", "-"))
    return {decimal for decimal, pattern in _NUMBER.items() if pattern.fullmatch(bare)}


def is_word(cell: str) -> bool:
    return cell.strip() not in MISSING_NUMBERS and not decimal_marks(cell)


def decimal_of(cells: Iterable[str]) -> str | None:
    """The decimal mark that most cells insist on. None if none does: "1,234" fits both."""
    marks = [decimal_marks(cell) for cell in cells]
    points, commas = marks.count({"."}), marks.count({","})
    return None if points == commas == 0 else "," if commas > points else "."


def as_text(values: pd.Series) -> pd.Series:
    """Cells as trimmed text, with "" for an empty one."""
    return values.astype("str").fillna("").str.strip()


def parse_numbers(text: pd.Series, decimal: str) -> Array:
    """Trimmed cells as numbers, with NaN for whatever is none."""
    lower = text.str.lower()
    bare = text.str.replace("−", "-").str.replace(_AFFIX, "", regex=True)
    bare = bare.mask(lower == "true", "1").mask(lower == "false", "0")
    valid = bare.str.fullmatch(_NUMBER[decimal].pattern).to_numpy(dtype=bool)
    grouping = _GROUPING + ".,".replace(decimal, "")
    plain = bare[valid].str.replace(f"[{grouping}]", "", regex=True).str.replace(decimal, ".")
    numbers = np.full(len(text), np.nan)
    numbers[valid] = plain.astype(float)
    return numbers
