"""Columns that name or count rows, or date them. They describe the file, and not the samples."""

import re

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.data.kinship import STRONG, dissent

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|identifier)($|[\W_])|^unnamed: 0)|[a-z](Id|ID)$")
_NUMBERED = r"[\W_]*(?:no|nr|num|number|id|code|key|names?)?[.#]?"
COUNTER_NAME = re.compile(
    rf"(?i)(#|no|nr|idx|index|row|obs|case|sample|record|serial){_NUMBERED}"
    r"|.*[\W_](no|nr|num|number|key)\.?"
)
SUBJECT_NAME = re.compile(
    r"(?i)(u?subj(ect)?|patient|participant|person|individual|respondent|volunteer|donor|speaker"
    rf"|user|customer|animal|mouse|specimen){_NUMBERED}|(p|pt|u|s)id"
)
DATE_NAME = re.compile(r"(?i)(^|[\W_])(date|datetime|timestamp)($|[\W_])")
YEAR_NAME = re.compile(r"(?i)year|yr|jahr|jaar|an(n[eéo]|o)|año|season")
FEW_LEVELS = 20  # up to here, text that repeats is an ordinary category
FEWEST_COUNTED = 10


def is_id_name(name: str) -> bool:
    return bool(ID_NAME.search(name) or SUBJECT_NAME.fullmatch(name))


def is_named_so(name: str, known: pd.Series) -> bool:
    """Whether the name says that this text identifies. A subject at school has no digits."""
    if ID_NAME.search(name):
        return True
    coded = SUBJECT_NAME.fullmatch(name) and known.str.fullmatch(r"[^.,]*\d[^.,]*").all()
    return bool(coded and known.nunique() >= 5)


def why_text_is_one(name: str, text: pd.Series, known: pd.Series, target: Array | None) -> str:
    """Why this text is an identifier; empty if it is a category."""
    distinct = known.drop_duplicates()
    if len(distinct) == len(known) > 2 or len(distinct) > max(FEW_LEVELS, len(known) / 2):
        return "an identifier: text that differs from row to row"
    shapes = distinct.str.replace(r"\d+", "0", regex=True)
    numbered = shapes.nunique() <= 3 and shapes.str.contains("0").all()
    if len(distinct) > FEW_LEVELS and numbered:
        return "an identifier: numbered codes"
    if len(distinct) > FEW_LEVELS or (
        len(distinct) >= 5 and (numbered or SUBJECT_NAME.match(name))
    ):
        codes = pd.factorize(text.where(text.isin(distinct)))[0]
        if dissent(codes, target) < STRONG:
            return "an identifier: the rows of each value share their target"
    return ""


def why_numbers_are_one(name: str, values: Array, target: Array | None, outer: bool) -> str:
    """Why these whole numbers are an identifier; empty if they are measurements."""
    known = values[~np.isnan(values)].astype(float)
    distinct = np.unique(known)
    if ID_NAME.search(name) or (SUBJECT_NAME.fullmatch(name) and len(distinct) >= 5):
        return "an identifier, by its name"
    if YEAR_NAME.search(name) and distinct[0] >= 1000 and distinct[-1] <= 2200:
        return ""
    if COUNTER_NAME.fullmatch(name) and len(distinct) == len(known):
        return "a row counter"
    if len(distinct) < FEWEST_COUNTED:
        return ""
    if _counts(known, distinct, outer):
        return "a row counter"
    # Subjects are numbered as they come, which no measurement is.
    codes, in_order_met = pd.factorize(values)
    numbered = np.all(np.diff(in_order_met) > 0) and np.median(np.diff(distinct)) == 1
    if numbered and _share_a_target(codes, target):
        return "an identifier: the rows of each value share their target"
    return ""


def _counts(known: Array, distinct: Array, outer: bool) -> bool:
    """Measurements that are often 1 apart are also tied, half as often. Counters are not."""
    steps = np.diff(distinct)
    adjacent, ties = int(np.sum(steps == 1)), len(known) - len(distinct)
    if ties == 0 and adjacent == len(steps):
        return True
    if np.all(np.diff(known) > 0) or np.all(np.diff(known) < 0):
        even = len(known) >= 30 and np.all(steps == steps[0])
        return bool(even or adjacent >= min(15, len(steps) / 2))
    return outer and adjacent >= 20 + 5 * ties


def _share_a_target(codes: Array, target: Array | None) -> bool:
    """A table that is sorted by a measurement changes class at a threshold, and so only once."""
    if target is None or dissent(codes, target) >= STRONG:
        return False
    sizes = np.bincount(codes[codes >= 0])
    of_each = target[np.unique(codes, return_index=True)[1]]
    changes = np.count_nonzero(of_each[1:] != of_each[:-1])
    balanced = np.mean(sizes == np.median(sizes)) > 0.8
    return bool(balanced or (target.dtype.kind != "f" and changes >= 2 * len(np.unique(of_each))))


def are_dates(name: str, known: Array) -> bool:
    """Whole numbers such as 199001, 19900131, or the seconds since 1970."""
    low, high = float(known.min()), float(known.max())
    if DATE_NAME.search(name) and low > 10_000:
        return True
    if low < 1800_00 or len(np.unique(known[:1000])) < 6:
        return False
    if high < 2101_00 or (low > 1800_00_00 and high < 2101_00_00):
        months, days = (known, 1) if high < 2101_00 else np.divmod(known, 100)
        return bool(np.all((months % 100 >= 1) & (months % 100 <= 12) & (days >= 1) & (days <= 31)))
    in_range = any(low > 6e8 * scale and high < 2.2e9 * scale for scale in (1, 1e3, 1e6, 1e9))
    return in_range and ("time" in name.lower() or bool(np.all(known[1:] >= known[:-1])))
