"""Columns that date their rows."""

import re
import warnings
from datetime import date

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.sequences import is_monotonic

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_ANY_MONTH = rf"{_MONTH}[a-z]*\.?"  # in several languages, where a whole date bears it out
_ENGLISH_MONTH = rf"{_MONTH}(?:r?uary|ch|il|e|y|ust|t|(?:t?em|o)ber)?\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*(?:z|utc|gmt|[+-]\d\d:?\d\d)?"
_YEAR = r"(?:1[89]|20)\d\d"
_DAYS = (
    r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}",
    rf"\d{{1,2}}(?:st|nd|rd|th|\.)?[-/ ]?{_ANY_MONTH},?[-/ ]?\d{{2,4}}",
    rf"{_ANY_MONTH}[- ](?:\d{{1,2}}(?:st|nd|rd|th)?,? )?\d{{4}}",
)
_PERIODS = (
    r"\d{4}-[01]\d",
    rf"{_ENGLISH_MONTH}[-/ ']{{0,2}}\d\d(?:\d\d)?",  # Jan-21
    rf"\d{{1,4}}[-/ ]{_ENGLISH_MONTH}",  # 21-Jan
    rf"[01]?\d[-/]{_YEAR}|{_YEAR}/[01]?\d",
    rf"{_YEAR}[-: ]?(?:q[1-4]|[mw][0-5]?\d)|q[1-4][-/ ]{_YEAR}",
)
DATE = rf"(?i)(?:[a-z]{{3,9}},? )?(?:{'|'.join([*_DAYS, *_PERIODS])})(?:[t ,]+{_TIME})?|{_TIME}"
DATE_NAME = re.compile(r"(?i)(^|[\W_])(date|datetime|timestamp|epoch|unix(time)?)($|[\W_])|_at$")
TIME_NAME = re.compile(r"(?i)(^|[\W_])time$")  # a duration's name mostly goes on to its unit
UNITS_IN_A_SECOND = (1, 1e3, 1e6, 1e9)
FIRST_DATES = 200


def dates_in(frame: pd.DataFrame) -> dict[str, list[Array]]:
    """For each column of dates, each way to read it as numbers. A gap takes the date before it."""
    dates = {}
    for name, column in frame.items():
        readings = [each for each in _readings(str(name), column) if each.nunique() > 1]
        dates[str(name)] = [each.ffill().bfill().to_numpy() for each in readings]
    return dates


def _readings(name: str, column: pd.Series) -> list[pd.Series]:
    if (known := column.dropna()).empty or column.dtype.kind in "mb":
        return []
    if column.dtype.kind == "M":
        return [column.rank(method="dense")]
    if isinstance(known.iloc[0], date | pd.Period):
        return [column.rank(method="dense")] if known.map(type).nunique() == 1 else []
    if column.dtype.kind in "fiu":
        return [column.astype(float)] if numbers_are_dates(name, known.to_numpy(float)) else []
    if not isinstance(known.iloc[0], str):
        return []
    first = known.head(FIRST_DATES).astype(str).str.strip()
    if not spells_dates(first) or first.str.fullmatch(f"(?i){_TIME}").any():
        return []
    codes, text = pd.factorize(column.astype(str).str.strip().where(column.notna()))
    ranks = [pd.Series(moments).rank() for moments in _parsed(text)]
    return [each.reindex(codes) for each in ranks]


def _parsed(text: pd.Index) -> list[pd.DatetimeIndex]:
    """With the month first and with the day first, or only as the one that reads more dates."""
    readings = []
    for dayfirst in False, True:
        with warnings.catch_warnings(action="ignore"):  # of the order that it guessed
            moments = pd.to_datetime(text, errors="coerce", dayfirst=dayfirst, utc=True)
        readings.append(moments)
    most = max(len(each.dropna()) for each in readings)
    return [each for each in readings if len(each.dropna()) == most >= 0.9 * len(text)]


def spells_dates(known: pd.Series) -> bool:
    counts = known.value_counts()
    return bool(counts[counts.index.str.fullmatch(DATE)].sum() >= 0.9 * len(known))


def numbers_are_dates(name: str, known: Array) -> bool:
    """Whole numbers such as 199001 or 19900131, or the days or seconds since some origin."""
    low, high = float(known.min()), float(known.max())
    if DATE_NAME.search(name) and low > 10_000 and high < max(3 * low, 1e8):
        return True
    if low < 10_000 or len(np.unique(known[:1000])) < 6:
        return False
    if _are_months(known) or _are_days(known):
        return True
    if not any(low > 6e8 * unit and high < 2.2e9 * unit for unit in UNITS_IN_A_SECOND):
        return False
    # Durations and sums of money have that size too, and a file may be sorted by them.
    steps = np.diff(known.astype(float))
    in_order = is_monotonic(known.astype(float))
    sizes = np.abs(steps[steps != 0])
    regular = np.mean(np.isclose(sizes, np.median(sizes), rtol=0.1)) > 0.5
    is_narrow = high - low < 0.05 * low
    return bool((in_order and (regular or is_narrow)) or (is_narrow and TIME_NAME.search(name)))


def _are_months(values: Array) -> bool:
    years, months = np.divmod(values, 100)
    return bool(np.all((years >= 1800) & (years <= 2100) & (months >= 1) & (months <= 12)))


def _are_days(values: Array) -> bool:
    months, days = np.divmod(values, 100)
    return _are_months(months) and bool(np.all((days >= 1) & (days <= 31)))
