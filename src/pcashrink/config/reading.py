"""The keys that decide how a source is read."""

import re
import unicodedata
from typing import Annotated, Literal

from pydantic import Field

from pcashrink.config.keys import Integer, Keys, Name, Truth, key
from pcashrink.config.settings import Metric, Order

Duplicates = Literal["auto", "exact", "together", "apart"]


class ReadOptions(Keys):
    target: Name | None = key(
        None, "The column to predict: classes or numbers. Without one, only geometry is measured."
    )
    target_is: Literal["auto", "classes", "continuous"] = key(
        "auto", "`classes` or `continuous`, where the guess is wrong."
    )
    groups: Name | None = key(None, "A column, such as a subject, whose rows stay in one fold.")
    duplicates: Duplicates = key(
        "auto",
        "Whether copies of a row stay `together` in one fold, or may fall `apart`. `auto` looks "
        "for exact and near copies, and `exact` for the first alone.",
    )
    repeated_ids: Literal["group", "ignore"] = key(
        "group",
        "Without `groups`, an identifier that repeats becomes the groups, or else near copies do, "
        "unless `ignore`.",
    )
    drop: tuple[str, ...] = key((), "A list of columns to leave out.")
    keep: tuple[str, ...] = key((), "Columns to use although they would be left out.")
    relabel: dict[str, Name] = key({}, "Old label to new label, such as `{setosa: Setosa}`.")
    categorical: Literal["onehot", "drop"] = key(
        "onehot", "`onehot` encodes categorical columns, and `drop` leaves them out."
    )
    categories: tuple[str, ...] = key((), "A list of columns of numbers that are codes.")
    level_case: Literal["ask", "merge", "keep"] = key(
        "ask",
        "`merge` or `keep` the levels of a category that differ only by letter case. `ask` stops "
        "at them.",
    )
    missing: Literal["auto", "drop", "median"] = key(
        "auto",
        "`auto` drops incomplete rows, up to a fifth of all; `drop` drops any number; `median` "
        "imputes inside each training fold.",
    )
    missing_values: tuple[str, ...] | None = key(
        None,
        'More marks for missing, such as `[-999, "***"]`. `[]` says that there are none.',
    )
    vectors: Name | None = key(None, "The column or array that holds the vectors.")
    query_vectors: Name | None = key(
        None,
        "The column or array that holds the queries: in `queries` or, without that, in `path`.",
    )
    preprocess: Literal["auto", "none", "counts"] = key(
        "auto",
        "`counts` takes the rows as cells, and normalises them, takes logs and keeps variable "
        "genes. `auto` does so for whole numbers in AnnData or 10x files, and `none` never.",
    )
    layer: Name | None = key(
        None, "A layer of AnnData, or `raw`, in place of X. In an old 10x file, a genome."
    )
    transpose: bool = key(False, "The samples are in columns.")
    sheet: str | Integer | None = key(None, "A workbook's sheet, by name or by number from 1.")
    encoding: str = key("utf-8", "Of a text file that has no byte-order mark, such as `cp1252`.")
    separator: Literal[",", ";", "|", "tab", "whitespace"] | None = key(
        None,
        "A comma, a semicolon, a bar, `tab` or `whitespace`, where the guess is wrong.",
    )
    decimal: Literal[".", ","] | None = key(
        None, "The decimal mark, a point or a comma, where the file does not show it."
    )
    header: Annotated[Integer, Field(ge=1)] | Truth | None = key(
        None, "`true`, `false` or the header's line number, where the guess is wrong."
    )
    # Settings that readers need too.
    metric: Metric = "euclidean"
    order: Order = "auto"

    @property
    def text_columns(self) -> set[str]:
        """The columns to read as they are spelt, by `name_key`."""
        return {name_key(name) for name in (self.target, self.groups, *self.categories) if name}


def name_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold().lstrip("'"))
