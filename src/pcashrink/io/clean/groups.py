"""The rows that belong to one subject: by `groups`, or by an identifier that repeats."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions
from pcashrink.dependence.copies import tolerated_repeats
from pcashrink.errors import listing
from pcashrink.io import cells
from pcashrink.io.clean.dependence import CLEAR, STRONG, are_alike, disagreement
from pcashrink.sequences import count_changes
from pcashrink.sparse import Matrix

FEWEST_GROUPS = 5
VISIT = r"[-_./: ]+[A-Za-z]*\d+[A-Za-z]?(?:\.[A-Za-z]\w{1,3})?$"  # _1, -visit2, _03.wav


@dataclass(frozen=True)
class _Candidate:
    description: str
    codes: Array
    disagreement: float

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def preference(self) -> tuple[bool, bool, int]:
        """The coarsest unit that shares its target, such as a family; or else the finest."""
        strong = self.disagreement < STRONG
        return strong, self.disagreement < CLEAR, -self.count if strong else self.count


def stated_groups(values: pd.Series, options: ReadOptions, notes: list[str]) -> Array:
    """Codes in sorted order, with -1 where the group is missing."""
    codes, distinct = pd.factorize(values)
    spellings = cells.as_text(pd.Series(distinct))
    keys = spellings.map(cells.spelling_key).mask(spellings.isin(("", "?")))
    keys = keys.mask(cells.is_marked(spellings, options.missing_values))
    folded = keys.map(cells.folded_key, na_action="ignore")
    if options.level_case != "keep" and folded.nunique() < keys.nunique():
        alike = keys.groupby(folded).transform("nunique") > 1
        notes.append(f"Groups that differ only by letter case are one: {listing(keys[alike])}.")
        keys = folded
    return np.append(pd.factorize(keys, sort=True)[0], -1)[codes]


def repeated_identifier(
    identifiers: pd.DataFrame, certain: list[str], X: Matrix, y: Array | None, notes: list[str]
) -> Array | None:
    """Groups from the best of the identifiers, or of the stems before their last numbers.

    Those that are not `certain` to name a subject, and the stems, count only if their rows clearly
    share the target, and also follow one another or are alike.
    """

    def is_borne_out(candidate: _Candidate) -> bool:
        if candidate.disagreement >= CLEAR:
            return False
        in_runs = count_changes(candidate.codes) < candidate.count
        return in_runs or are_alike(candidate.codes, X, y)

    candidates = []
    for name, column in identifiers.items():
        whole = _candidate(repr(name), column, y)
        if whole and (name in certain or is_borne_out(whole)):
            candidates.append(whole)
        if y is not None and column.dtype.kind == "O":
            stems = cells.as_text(column).str.replace(VISIT, "", regex=True)
            stem = _candidate(f"{name!r} without its last number", stems, y)
            if stem and not (whole and whole.count == stem.count) and is_borne_out(stem):
                candidates.append(stem)
    if not candidates:
        return None
    best = max(candidates, key=lambda candidate: candidate.preference)
    notes.append(
        f"{best.description} repeats, so its {best.count:,} values are the groups, and each stays "
        "in one fold. `groups` names another column, and `repeated_ids: ignore` turns this off."
    )
    return best.codes


def _candidate(description: str, column: pd.Series, y: Array | None) -> _Candidate | None:
    """The column as groups, if it repeats and they can be held out."""
    if column.dtype.kind == "O":
        text = cells.as_text(column)
        column = text.mask(text.isin(cells.MISSING_LABELS))
        # Case is all that tells some generated keys apart, but it does not tell subjects apart.
        if 4 * column.nunique() <= 3 * len(column):
            column = column.str.normalize("NFKC").str.lower().str.removesuffix(".")
    codes, distinct = pd.factorize(column, sort=True)
    unknown = codes < 0
    if np.sum(~unknown) - len(distinct) <= tolerated_repeats(len(codes)):
        return None
    differing = disagreement(codes, y)
    codes[unknown] = len(distinct) + np.arange(unknown.sum())  # each is a subject of its own
    if len(distinct) < (3 if differing < CLEAR else FEWEST_GROUPS):
        return None
    if 2 * np.bincount(codes).max() > len(codes) or _names_the_class(codes, y):
        return None
    return _Candidate(description, codes, differing)


def _names_the_class(codes: Array, y: Array | None) -> bool:
    """Whether most rows are of classes that have one group, and so could never be learnt."""
    if y is None or y.dtype.kind == "f":
        return False
    groups_of_class = pd.Series(codes).groupby(y).transform("nunique")
    return bool((groups_of_class == 1).mean() > 0.5)
