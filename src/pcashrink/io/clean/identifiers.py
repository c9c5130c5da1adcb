"""Columns that name or count rows. They describe the file, and not the samples.

It takes two signs to call a column one: its name and its values, or two things about its values.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.io import limits, names
from pcashrink.io.clean.dependence import (
    BEYOND_CHANCE,
    CLEAR,
    STRONG,
    disagreement,
    jump_between_codes,
)
from pcashrink.io.names import is_id_name
from pcashrink.sequences import count_changes, is_monotonic, starts_a_numbering

FEW_LEVELS = 20  # up to here, text that repeats is an ordinary category
FEWEST_SUBJECTS = 5
FEWEST_COUNTED = 10
MANY = 30
LONG_CODE = 10_000
FIRST_ROWS = 2_000
BY_NAME = "an identifier, by its name and its values"
COUNTER = "a row counter"
SHARED_TARGET = "an identifier: the rows of each value share their target"


def is_named_as_identifier(name: str, known: pd.Series) -> bool:
    """Whether this text is named as an identifier, and is codes. A school subject has no digits."""
    if not names.hints_at_id(name):
        return False
    distinct = known.drop_duplicates()
    if len(distinct) < FEWEST_SUBJECTS:
        return False
    if is_id_name(name):
        are_codes = bool(distinct.str.fullmatch(r"[^.,]*\d[^.,]*").mean() > 0.8)
    else:  # a fainter name needs more
        seldom_repeats = 2 * len(distinct) > len(known)
        are_codes = seldom_repeats and bool(distinct.str.fullmatch(r"\w*\d[\w-]*").all())
    return bool(are_codes and distinct.str.contains(r"\D").any())


def why_text_identifies(name: str, text: pd.Series, known: pd.Series, target: Array | None) -> str:
    """Why this text is an identifier; empty if it is a category."""
    distinct = known.drop_duplicates()
    never_repeats = len(distinct) == len(known) and len(known) > 2
    if never_repeats or len(distinct) > max(FEW_LEVELS, len(known) / 2):
        return "an identifier: text that differs from row to row"
    if names.ID_NAME.search(name) and len(distinct) > FEW_LEVELS:
        return BY_NAME
    shapes = distinct.str.replace(r"\d+", "0", regex=True)
    numbered = shapes.nunique() <= 3 and shapes.str.contains("0").all()
    if len(distinct) > limits.LEVELS and numbered:
        return "an identifier: numbered codes"
    coded = len(distinct) >= FEWEST_SUBJECTS and (numbered or is_id_name(name))
    if len(distinct) > FEW_LEVELS or coded:
        codes = pd.factorize(text.where(text.isin(distinct)))[0]
        tolerated = CLEAR if coded and len(distinct) > FEW_LEVELS else STRONG
        if disagreement(codes, target) < tolerated:
            return SHARED_TARGET
    return ""


@dataclass(frozen=True)
class WholeNumbers:
    """The signs that a column of whole numbers may show of being an identifier."""

    values: Array  # NaN where missing

    @cached_property
    def known(self) -> Array:
        return self.values[~np.isnan(self.values)].astype(float)

    @cached_property
    def counts(self) -> tuple[Array, Array]:
        """Each value, and how many rows have it."""
        return np.unique(self.known, return_counts=True)

    @property
    def distinct(self) -> Array:
        return self.counts[0]

    @property
    def ties(self) -> int:
        return len(self.known) - len(self.distinct)

    @cached_property
    def adjacent(self) -> int:
        """The values that are followed by the next whole number."""
        return int(np.sum(np.diff(self.distinct) == 1))

    @property
    def is_dense(self) -> bool:
        return 2 * self.adjacent >= len(self.distinct) - 1

    @property
    def are_long(self) -> bool:
        return bool(np.median(self.distinct) >= LONG_CODE)

    @property
    def avoids_ties(self) -> bool:
        """Measurements that are often 1 apart are also tied, half as often. Counters are not."""
        gapless = self.ties == 0 and self.adjacent == len(self.distinct) - 1
        return gapless or self.adjacent >= 20 + 5 * self.ties

    @property
    def is_balanced(self) -> bool:
        """Whether the values come equally often, as a study's subjects do."""
        sizes = self.counts[1]
        return bool(np.median(sizes) > 1 and np.mean(sizes == np.median(sizes)) > 0.8)

    @property
    def comes_in_runs(self) -> bool:
        """Whether a value's rows follow one another, as one subject's visits do."""
        repeats = np.count_nonzero(np.diff(self.known) == 0)
        by_chance = np.sum(self.counts[1] * (self.counts[1] - 1)) / len(self.known)
        return bool(repeats > self.ties / 2 and repeats > 2 * by_chance + BEYOND_CHANCE)


@dataclass(frozen=True)
class Context:
    """What the rest of the table says of a column."""

    target: Array | None
    is_first: bool
    is_outer: bool  # among thousands of columns, one in the middle may show any sign by chance
    others: Callable[[], pd.DataFrame]  # the other columns of numbers
    others_follow_the_rows: Callable[[], bool]  # they change gradually from row to row


def why_numbers_identify(name: str, values: Array, context: Context) -> str:
    """Why these whole numbers are an identifier; empty if they are measurements."""
    column = WholeNumbers(values)
    if names.YEAR_NAME.search(name) and column.distinct[0] >= 1500 and column.distinct[-1] <= 2100:
        return ""
    if _bears_out_its_name(name, column, context):
        return BY_NAME
    if len(column.distinct) < FEWEST_COUNTED:
        return ""
    if _counts_rows(name, column, context):
        return COUNTER
    if context.is_outer and column.is_dense:
        # Subjects are numbered from 1 or 101, and come equally often. Doses and ages are not.
        many = len(column.distinct) >= MANY
        planned = many and column.is_balanced and starts_a_numbering(column.distinct[0])
        if labels_subjects(values, context.target, in_any_order=planned):
            return SHARED_TARGET
    return ""


def _bears_out_its_name(name: str, column: WholeNumbers, context: Context) -> bool:
    """`animal` may be a score, `index` a price, and `ID` an inner diameter."""
    if not names.names_a_unit(name):
        return False
    like_patient_no = names.SUBJECT_NAME.fullmatch(name) and names.NUMBERED_NAME.search(name)
    is_explicit = names.ID_NAME.search(name) or names.INDEX_NAME.fullmatch(name) or like_patient_no
    numbering = column.is_dense and starts_a_numbering(column.distinct[0])
    if is_explicit and (numbering or column.ties == 0 or np.median(column.distinct) >= 1000):
        return True
    if column.ties <= len(column.known) // 50:
        counts_on = column.is_dense and is_monotonic(column.known, strictly=True)
        return column.avoids_ties or counts_on or column.are_long
    if len(column.distinct) < FEWEST_SUBJECTS and not is_explicit:
        return False
    if column.comes_in_runs or column.is_balanced:
        # A file may be sorted by a score, and a `plate_no` names no subject.
        return is_id_name(name) or (numbering and len(column.distinct) >= FEWEST_COUNTED)
    if not is_id_name(name):
        return False
    may_go_by_class = numbering and len(column.distinct) > FEWEST_COUNTED
    if labels_subjects(column.values, context.target, in_any_order=may_go_by_class):
        return True
    return jump_between_codes(pd.factorize(column.values, sort=True)[0], context.others())


def _counts_rows(name: str, column: WholeNumbers, context: Context) -> bool:
    hinted = names.hints_at_id(name)
    unnamed = bool(names.NO_NAME.fullmatch(name))
    if not is_monotonic(column.known, strictly=True):
        # Ranks avoid ties too. They start near 1 and end near the number of rows.
        like_ranks = column.distinct[0] < 100 and column.distinct[-1] < 4 * len(column.known)
        like_a_counter = context.is_first or column.distinct[0] == 0
        are_ranks = like_ranks and not hinted and not (unnamed and like_a_counter)
        return context.is_outer and column.avoids_ties and not are_ranks
    gives_target_away = _is_in_order(context.target)
    if column.adjacent >= min(15, (len(column.distinct) - 1) / 2):
        # The ages of a life table run on as a counter does, and the other columns follow them.
        return hinted or unnamed or gives_target_away or not context.others_follow_the_rows()
    # A file may be sorted by any measurement, so wider steps need the name's support.
    if len(column.known) < MANY:
        return False
    if hinted:
        return gives_target_away or not context.others_follow_the_rows()
    return unnamed and (gives_target_away or np.ptp(np.diff(column.known)) == 0)


def _is_in_order(target: Array | None) -> bool:
    """Whether the classes come in turn, or the numbers sorted. Then a counter gives them away."""
    if target is None:
        return False
    if target.dtype.kind != "f":
        return bool(count_changes(target) <= target.max())
    return is_monotonic(target[~np.isnan(target)])


def labels_subjects(values: Array, target: Array | None, in_any_order: bool = False) -> bool:
    """Whether each value has one target, and yet the target does not follow the values' size.

    With `in_any_order`, it may follow: subjects are often numbered class by class.
    """
    if target is None:
        return False
    first_codes = pd.factorize(values[:FIRST_ROWS])[0]
    if len(values) > FIRST_ROWS and len(np.unique(first_codes)) < FIRST_ROWS / 2:
        # Repeats abound already, so the first rows can clear the column.
        changed = pd.Series(target[:FIRST_ROWS]).groupby(first_codes).nunique() > 1
        if changed.mean() > STRONG:
            return False
    codes = pd.factorize(values, sort=True)[0]
    continuous = target.dtype.kind == "f"
    tolerated = 0 if continuous else STRONG
    if codes.max() + 1 < FEWEST_COUNTED or disagreement(codes, target) > tolerated:
        return False
    of_each = target[np.unique(codes, return_index=True)[1]]
    if continuous:
        return bool(np.mean(np.diff(of_each) ** 2) > of_each.var())
    by_chance = (1 - np.sum(pd.Series(of_each).value_counts(normalize=True) ** 2)) * len(of_each)
    # A measurement near a threshold changes class from value to value too, but only there.
    unordered = count_changes(of_each) > max(2 * target.max() + 2, 0.7 * by_chance)
    return in_any_order or bool(unordered and _differs_more_between(codes, target, of_each))


def _differs_more_between(codes: Array, target: Array, of_each: Array) -> bool:
    """Whether rows of one value agree more often than those of neighbouring values explain."""
    changed = np.diff(of_each) != 0
    # Around each value, how often its neighbours disagree with each other.
    nearby = pd.Series(changed).rolling(7, center=True, min_periods=1).mean().to_numpy()
    repeats = np.bincount(codes - codes.min())[1:] - 1
    expected = float(nearby @ repeats)
    seen = np.count_nonzero(target != of_each[codes - codes.min()])
    return bool(seen < expected - BEYOND_CHANCE * np.sqrt(expected))
