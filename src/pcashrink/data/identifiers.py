"""Columns that name or count rows, or date them. They describe the file, and not the samples."""

import re

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.data import limits
from pcashrink.data.kinship import CLEAR, STRONG, dissent

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|identifier)($|[\W_])|^unnamed: 0)|[a-z](Id|ID)$")
_NUMBERED = r"[\W_]*(?:no|nr|num|number|id|code|key|names?)?[.#]?"
COUNTER_NAME = re.compile(rf"(?i)(#|no|nr|idx|index|row|obs|case|sample|record|serial){_NUMBERED}")
NUMBERED_NAME = re.compile(r"(?i:[\W_](no|nr|num|number|key)\.?$)|[a-z](No|Nr|Num|Number|Key)$")
SUBJECT_NAME = re.compile(
    r"(?i)(u?subj(ect)?|patient|participant|person|individual|respondent|volunteer|donor|speaker"
    rf"|user|customer|animal|mouse|specimen){_NUMBERED}|(p|pt|u|s)id"
)
DATE_NAME = re.compile(r"(?i)(^|[\W_])(date|datetime|timestamp)($|[\W_])")
YEAR_NAME = re.compile(r"(?i)year|yr|jahr|jaar|an(n[eéo]|o)|año|season|^column_\d")
FEW_LEVELS = 20  # up to here, text that repeats is an ordinary category
FEWEST_COUNTED = 10
MANY = 30
GLANCE = 2_000  # rows
SHARED_TARGET = "an identifier: the rows of each value share their target"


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
    if len(distinct) > limits.LEVELS and numbered:
        return "an identifier: numbered codes"
    coded = len(distinct) >= 5 and (numbered or bool(SUBJECT_NAME.fullmatch(name)))
    if len(distinct) > FEW_LEVELS or coded:
        codes = pd.factorize(text.where(text.isin(distinct)))[0]
        if dissent(codes, target) < (CLEAR if coded and len(distinct) > FEW_LEVELS else STRONG):
            return SHARED_TARGET
    return ""


def why_numbers_are_one(name: str, values: Array, target: Array | None, outer: bool) -> str:
    """Why these whole numbers are an identifier; empty if they are measurements."""
    known = values[~np.isnan(values)].astype(float)
    distinct, sizes = np.unique(known, return_counts=True)
    if ID_NAME.search(name) or (SUBJECT_NAME.fullmatch(name) and len(distinct) >= 5):
        return "an identifier, by its name"
    if YEAR_NAME.search(name) and distinct[0] >= 1500 and distinct[-1] <= 2100:
        return ""
    named = COUNTER_NAME.fullmatch(name) or (NUMBERED_NAME.search(name) and len(known) >= MANY)
    if named and len(distinct) == len(known):
        return "a row counter"
    if len(distinct) < FEWEST_COUNTED:
        return ""
    if _counts(known, distinct, target, outer):
        return "a row counter"
    if outer and np.median(np.diff(distinct)) == 1:
        # Subjects are numbered from 1 or 101, and come equally often. Doses and ages are not.
        balanced = np.mean(sizes == np.median(sizes)) > 0.8
        planned = balanced and len(distinct) >= MANY and distinct[0] % 100 <= 1
        if labels_subjects(values, target, in_any_order=bool(planned)):
            return SHARED_TARGET
    return ""


def _counts(known: Array, distinct: Array, target: Array | None, outer: bool) -> bool:
    """Measurements that are often 1 apart are also tied, half as often. Counters are not."""
    steps = np.diff(distinct)
    adjacent, ties = int(np.sum(steps == 1)), len(known) - len(distinct)
    if ties == 0 and adjacent == len(steps):
        return True
    if np.all(np.diff(known) > 0) or np.all(np.diff(known) < 0):
        # Where the classes come in turn, whatever rises down the file gives them away.
        in_turn = (
            target is not None and target.dtype.kind != "f" and _changes(target) <= target.max()
        )
        regular = len(known) >= MANY and (in_turn or np.all(steps == steps[0]))
        return bool(regular or adjacent >= min(15, len(steps) / 2))
    return outer and adjacent >= 20 + 5 * ties


def labels_subjects(values: Array, target: Array | None, in_any_order: bool = False) -> bool:
    """Whether each value has one target, and yet the target does not follow the values' size.

    With `in_any_order`, it may follow: subjects are often numbered class by class.
    """
    if target is None:
        return False
    glance = pd.factorize(values[:GLANCE])[0]
    if len(values) > GLANCE and len(np.unique(glance)) < GLANCE / 2:
        # Repeats abound already, so the first rows can clear the column.
        changed = pd.Series(target[:GLANCE]).groupby(glance).nunique() > 1
        if changed.mean() > STRONG:
            return False
    codes = pd.factorize(values, sort=True)[0]
    continuous = target.dtype.kind == "f"
    if codes.max() + 1 < FEWEST_COUNTED or dissent(codes, target) > (0 if continuous else STRONG):
        return False
    of_each = target[np.unique(codes, return_index=True)[1]]
    if continuous:
        return bool(np.mean(np.diff(of_each) ** 2) > of_each.var())
    by_chance = (1 - np.sum(pd.Series(of_each).value_counts(normalize=True) ** 2)) * len(of_each)
    return in_any_order or bool(_changes(of_each) > max(2 * target.max() + 2, by_chance / 2))


def _changes(classes: Array) -> int:
    return int(np.count_nonzero(np.diff(classes)))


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
