"""From the cells of a target column to classes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.data import cells, limits
from pcashrink.data.options import Options
from pcashrink.errors import InputError, listing


def clean_labels(
    values: pd.Series, options: Options, decimal: str, notes: list[str]
) -> pd.Series | None:
    """Each row's class, NaN where it is missing. None if the target is continuous."""
    text = values.astype("str").fillna("")
    relabel = {label_key(old): new for old, new in options.relabel.items()}
    spellings = defaultdict(list)
    for spelling in text.unique():
        spellings[label_key(spelling)].append(spelling)
    if unknown := [old for old in options.relabel if label_key(old) not in spellings]:
        raise InputError(
            f"`relabel` names {listing(unknown)}, but the labels are {listing(sorted(spellings))}"
        )
    names = {
        key: relabel.get(key) or _plainest(key, variants)
        for key, variants in spellings.items()
        if key in relabel or key not in cells.MISSING_LABELS
    }
    classes = set(names.values())
    if options.target_is == "continuous" or (
        options.target_is == "auto" and _is_continuous(classes, len(text), decimal)
    ):
        notes.append(
            f"The target is continuous ({len(classes):,} different numbers), so there are no "
            "classes, and only the geometry is measured. If they are classes, set "
            "`target_is: classes`."
        )
        return None
    _check_classes(classes, len(text), options)
    _check_case(classes, {*relabel.values()})
    merged: dict[str, list[str]] = defaultdict(list)
    for key, name in names.items():
        merged[name] += spellings[key]
    notes += [
        f"Read the labels {listing(sorted(variants))} as the class {name!r}."
        for name, variants in sorted(merged.items())
        if len(variants) > 1 or name in relabel.values()
    ]
    return text.map({v: name for name, variants in merged.items() for v in variants})


def label_key(spelling: str) -> str:
    """Surrounding spaces and a final full stop make no other class; nor does the .0 of 3.0."""
    text = unicodedata.normalize("NFC", spelling).strip()
    return re.sub(r"^([-+]?\d+)[.,]0+$", r"\1", text.removesuffix(".").rstrip())


def sorted_classes(classes: Iterable[str]) -> list[str]:
    names = sorted(classes)
    whole = all(re.fullmatch(r"[-+]?\d{1,18}", name) for name in names)
    return sorted(names, key=int) if whole else names


def _plainest(key: str, spellings: list[str]) -> str:
    """Keep the stop of "U.S.", which every spelling has, but not that of "1."."""
    stopped = all(spelling.strip().endswith(".") for spelling in spellings)
    return f"{key}." if stopped and cells.is_word(key) else key


def _is_continuous(classes: set[str], rows: int, decimal: str) -> bool:
    numbers = cells.parse_numbers(pd.Series(list(classes), dtype="str"), decimal)
    numbers = numbers[np.isfinite(numbers)]
    if len(numbers) <= 0.9 * len(classes):
        return False
    return looks_continuous(numbers, rows)


def looks_continuous(numbers: Array, rows: int) -> bool:
    """Whether a target's distinct values are too many to be classes."""
    if np.any(numbers != np.round(numbers)):
        return len(numbers) > min(10, rows / 2)
    coded = numbers.min() in (0, 1) and np.ptp(numbers) == len(numbers) - 1
    return len(numbers) > min(100 if coded else 30, max(3, rows / 3))


def _check_classes(classes: set[str], rows: int, options: Options) -> None:
    if len(classes) > limits.CLASSES:
        raise InputError(
            f"the target has {len(classes):,} classes, and the limit is {limits.CLASSES:,}; "
            "choose another `target`, or none"
        )
    if len(classes) > max(3, 0.9 * rows) and options.target_is == "auto":
        raise InputError("the target differs on almost every row; choose another `target`, or none")


def _check_case(classes: set[str], settled: set[str]) -> None:
    """Setosa and setosa are one class, but Aa and aa are two: only the user can tell."""
    by_case = defaultdict(set)
    for name in classes:
        by_case[unicodedata.normalize("NFKC", name).casefold()].add(name)
    for names in by_case.values():
        if len(names) > 1 and not names & settled:
            first, second, *_ = sorted(names)
            raise InputError(
                f"the labels {listing(sorted(names))} differ only by letter case or form; set "
                f"`relabel: {{{second!r}: {first!r}}}` to merge them, or "
                f"`relabel: {{{second!r}: {second!r}}}` to keep them apart"
            )
