"""How raw rows become the matrix that PCA sees. It is saved with each exported projection."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions, name_key
from pcashrink.errors import InputError, listing
from pcashrink.io import cells
from pcashrink.io.export import ENCODING_KEYS
from pcashrink.io.formulas import unescaped
from pcashrink.io.names import is_id_name
from pcashrink.io.quantities import without_unit
from pcashrink.io.table import Expected, Table, column_names
from pcashrink.sparse import Matrix

READING_KEYS = (
    *("transpose", "sheet", "encoding", "separator", "header"),
    *("drop", "vectors", "categories", "level_case", "missing_values"),
)
MEDIAN_CELLS = 2_000_000


@dataclass
class Substitutions:
    """Counts, by column, of the cells of new rows that have no value to give."""

    missing: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)  # the reader's, on lines that are no rows
    remarks: list[str] = field(default_factory=list)  # on whole columns of a sparse matrix

    def sentences(self) -> list[str]:
        kinds = (
            ("Missing numbers, which took the run's median", +self.missing),
            ("Levels that the run never saw, which count as none of its levels", +self.unseen),
        )
        return self.remarks + [f"{what}: {n.total():,} in {listing(n)}." for what, n in kinds if n]


@dataclass(frozen=True)
class Encoding:
    """The first five fields have one entry for each feature."""

    feature_columns: list[str]  # the raw column that it comes from
    feature_levels: list[str]  # the level that it marks; "" for a number
    feature_units: list[str]
    feature_decimals: list[str]
    feature_medians: list[float]
    source_columns: list[str]  # all that the run's table had, in order
    identifiers: list[str]
    target: str = ""
    reading: str = "{}"  # the dataset's `READING_KEYS`, as JSON

    @classmethod
    def of_numbers(cls, names: Sequence[str], medians: Array) -> "Encoding":
        blanks, points = [""] * len(names), ["."] * len(names)
        return cls(list(names), blanks, blanks, points, medians.tolist(), list(names), [])

    @classmethod
    def of_names(
        cls, features: Sequence[str], medians: Array, given: Collection[str]
    ) -> "Encoding":
        """From the features' names alone, in which `name=level` marks a level of a column."""
        keys = set(map(name_key, given))
        columns = [name if name_key(name) in keys else name.partition("=")[0] for name in features]
        levels = [name[len(column) + 1 :] for name, column in zip(features, columns, strict=True)]
        plain = cls.of_numbers(columns, medians)
        return replace(plain, feature_levels=levels, source_columns=list(dict.fromkeys(columns)))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Encoding":
        return cls(**{key: arrays[key].tolist() for key in ENCODING_KEYS})

    def arrays(self) -> dict[str, Array]:
        return {key: np.array(getattr(self, key), kind) for key, kind in ENCODING_KEYS.items()}

    def with_reading(self, options: ReadOptions) -> "Encoding":
        return replace(self, reading=json.dumps({k: getattr(options, k) for k in READING_KEYS}))

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(**json.loads(self.reading))

    @property
    def features(self) -> list[str]:
        pairs = zip(self.feature_columns, self.feature_levels, strict=True)
        return column_names(f"{column}={level}" if level else column for column, level in pairs)

    @property
    def columns(self) -> list[str]:
        """The raw columns that new rows must have."""
        return list(dict.fromkeys(self.feature_columns))

    def expected(self) -> Expected:
        """Unnamed columns are the run's: those that it used, all, or its features."""
        untargeted = [name for name in self.source_columns if name != self.target]
        orders = (self.features, self.columns, untargeted, self.source_columns)
        return Expected(
            columns=frozenset(map(name_key, [*self.source_columns, *self.features])),
            numbers=frozenset(map(name_key, self.features)),
            unnamed={len(names): names for names in orders},
            features=self.features,
            decimal="," if "," in self.feature_decimals else ".",
        )

    def encode(self, table: Table, substitutions: Substitutions) -> Array:
        """New rows as float64 features, with no value missing."""
        found, options = self.find_columns(table), self.options
        X = np.zeros((len(table.frame), len(self.feature_columns)), order="F")
        kinds = table.frame.dtypes.to_dict()
        categories: dict[str, dict[str, int]] = defaultdict(dict)
        plain: dict[int, str] = {}  # these need no reading, and are copied at once
        for feature, column in enumerate(self.feature_columns):
            if level := self.feature_levels[feature]:
                categories[column][level] = feature
            elif kinds[found[column]] in (float, np.float32) and not options.missing_values:
                plain[feature] = found[column]
            else:
                X[:, feature] = self._numbers(table, found[column], feature, options)
        X[:, list(plain)] = table.frame[list(plain.values())].to_numpy(float)
        if (infinite := np.isinf(X)).any():
            feature = int(np.argmax(infinite.any(axis=0)))
            name = found[self.feature_columns[feature]]
            raise table.refusal(name, infinite[:, feature], "which has no projection; correct it")
        gaps = np.isnan(X)
        np.copyto(X, self.feature_medians, where=gaps)
        for column, count in zip(self.feature_columns, gaps.sum(axis=0).tolist(), strict=True):
            substitutions.missing[column] += count
        for column, feature_of in categories.items():
            features = _marked_features(table.frame[found[column]], feature_of, options)
            seen = np.flatnonzero(features >= 0)
            X[seen, features[seen]] = 1
            substitutions.unseen[column] += len(X) - len(seen)
        return X

    def find_columns(self, table: Table) -> dict[str, str]:
        """The table's name for each column that is needed."""
        given, needed = set(table.frame.columns), self.columns
        by_key = {name_key(name): name for name in given - {*needed, *self.source_columns}}
        found = {name: name if name in given else by_key.get(name_key(name), "") for name in needed}
        for name, dimensions in table.vectors.items():
            used = set(dimensions) & set(found.values())
            if len(dimensions) == len(needed) and not any(found.values()):
                return dict(zip(needed, dimensions, strict=True))  # the same, under another name
            if used and set(dimensions) - used - set(self.options.drop):
                raise InputError(
                    f"{name!r} has vectors of {len(dimensions):,} numbers, and the projection "
                    f"takes {len(used):,}; embed them with the same model"
                )
        measured = [name for name in table.frame.columns if not is_id_name(name)]
        if not any(found.values()) and needed == column_names([""] * len(measured)):
            return dict(zip(needed, measured, strict=True))  # the run's had no names
        for name in (name for name in needed if not found[name]):
            vector = name.rpartition("_")[0]  # a column of vectors that are all missing
            if vector in given and table.frame[vector].isna().all():
                found[name] = vector
        if absent := [name for name in needed if not found[name]]:
            raise InputError(
                f"the rows have no column {listing(absent)}; "
                f"their columns are {listing(table.frame.columns, 20)}"
            )
        return found

    def _numbers(self, table: Table, name: str, feature: int, options: ReadOptions) -> Array:
        values = table.frame[name]
        unit, run_decimal = self.feature_units[feature], self.feature_decimals[feature]
        if options.missing_values:
            marked = cells.is_marked(values, options.missing_values, table.decimal or run_decimal)
            values = values.mask(marked)
        if values.dtype.kind in "fiub":
            return cells.as_numbers(values)
        text = without_unit(cells.as_text(values), unit)
        decimal = table.decimal or cells.decimal_of_column(text) or run_decimal
        numbers = cells.parse_numbers(text, decimal)
        words = np.isnan(numbers) & ~text.isin(cells.MISSING_NUMBERS).to_numpy()
        if words.any():
            expected = f"numbers in {unit}" if unit else "numbers"
            raise table.refusal(name, words, f"where the run had {expected}; correct it")
        return numbers


def medians_of(X: Matrix) -> Array:
    """Of each column; in a large table, over evenly spaced rows."""
    stride = max(1, min(X.size // MEDIAN_CELLS, len(X) // 1_000))
    sample = np.asarray(X[::stride], dtype=float)
    return np.asarray(pd.DataFrame(sample).median().fillna(0.0))


def _marked_features(values: pd.Series, feature_of: dict[str, int], options: ReadOptions) -> Array:
    """The feature that marks each row's level, or -1."""

    def loose_key(spelling: str) -> str:
        return cells.folded_key(spelling).lstrip("0")  # other formats store 07 as a number

    loose = {} if options.level_case == "keep" else {loose_key(n): f for n, f in feature_of.items()}
    levels = unescaped(pd.Series(list(feature_of), dtype="str"))  # as a reader gives them
    exact = dict(zip(map(cells.spelling_key, levels), feature_of.values(), strict=True))
    text = cells.as_text(values)
    missing = text.isin(cells.MISSING_LABELS) | cells.is_marked(text, options.missing_values)
    codes, spellings = pd.factorize(text.mask(missing, cells.MISSING_LEVEL))
    features = [
        feature_of.get(each, exact.get(cells.spelling_key(each), loose.get(loose_key(each), -1)))
        for each in spellings
    ]
    return np.array(features, dtype=int)[codes]
