"""Relevance judgments: which rows answer each query, by their numbers or by their identifiers."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions, name_key
from pcashrink.errors import InputError, listing
from pcashrink.io import cells
from pcashrink.io.table import Table
from pcashrink.io.vectors.benchmark_layouts import judgment_files
from pcashrink.io.vectors.collection import identifiers_in
from pcashrink.io.vectors.queries import numbers_of, read_plain_table, without_index

# What people call the columns of a file of judgments, without a closing "id" or "index".
JUDGMENT_COLUMNS = (
    ("query", "q", "question", "topic"),
    ("row", "doc", "document", "d", "corpus", "passage"),
    ("grade", "relevance", "relevant", "rel", "score", "label", "rating", "judgment"),
)
SAYS_IDENTIFIERS = re.compile(r"(?!row).*(id|no)")
SAYS_NUMBERS = re.compile(r"row.*|.*(index|idx)")


@dataclass(frozen=True)
class Judged:
    """The queries, or the documents: how many there are, and any columns that identify them."""

    what: str
    count: int
    identifiers: pd.DataFrame

    @cached_property
    def keys(self) -> dict[str, pd.Series]:
        """Each column's identifiers as they are compared, indexed by place."""
        return {str(name): cells.as_key(ids).dropna() for name, ids in self.identifiers.items()}


def read_relevance(
    path: Path, options: ReadOptions, queries: Judged, documents: Judged, notes: list[str]
) -> Array:
    """Judgments, one a row: the query, the row and the grade, which is 1 unless it is given."""
    path, *texts = judgment_files(path)
    texts_of = {file.name.partition(".")[0]: file for file in texts}
    documents = _named_by(documents, texts_of.get("corpus"))
    table = read_plain_table(path, options)
    if _lacks_header(table, documents):
        table = read_plain_table(path, options, header=False)
    query, row, *grade = _judgment_columns(table, path)
    queries = _named_by(queries, texts_of.get("queries"), table.frame[query])
    is_trec = row == "column_3" and query == "column_1" and bool(grade)
    rows_by_id = is_trec or _says_identifiers(row)
    queries_by_id = rows_by_id if _says_identifiers(query) is None else _says_identifiers(query)
    judgments = pd.DataFrame(
        {
            "query": _places(table, query, queries, queries_by_id, path, notes),
            "row": _places(table, row, documents, rows_by_id, path, notes),
            "grade": numbers_of(table, grade, path)[:, 0] if grade else 1.0,
        }
    )
    judgments = judgments[(judgments[["query", "row"]] >= 0).all(axis=1)].drop_duplicates()
    if (again := judgments.index[judgments.duplicated(["query", "row"])]).size:
        raise InputError(
            f"{path.name}, {table.place(again[0])} gives another grade to a query and row that "
            "were judged before; keep one of the two"
        )
    if not (judgments["grade"] > 0).any():
        raise InputError(f"{path.name} has no grade above 0; give at least one relevant row")
    return judgments.to_numpy(float)


def _named_by(judged: Judged, texts: Path | None, named: pd.Series | None = None) -> Judged:
    """Vectors without identifiers take those of BEIR's file of their texts, line by line.

    Often only the queries that the judgments have `named` were embedded. Those may come in the
    order of either file, so both must agree.
    """
    if texts is None or len(judged.identifiers.columns):
        return judged
    identifiers = identifiers_in(texts)
    if named is not None and len(identifiers) > judged.count:
        keys, wanted = cells.as_key(identifiers.iloc[:, 0]), cells.as_key(named).drop_duplicates()
        if len(wanted) == judged.count and keys[keys.isin(wanted)].tolist() == wanted.tolist():
            identifiers = identifiers[keys.isin(wanted)].reset_index(drop=True)
    if len(identifiers) != judged.count:
        raise InputError(
            f"{texts.name} has {len(identifiers):,} lines with an `_id`, and which of them the "
            f"{judged.count:,} vectors stand for is unclear; embed every line in its order, or "
            "save each vector with its `_id`"
        )
    return replace(judged, identifiers=identifiers)


def _lacks_header(table: Table, documents: Judged) -> bool:
    """Whether the first line, which was taken for names, is a judgment."""
    names = pd.Series(table.frame.columns, dtype="str")
    named = (names.isin(keys).any() for keys in documents.keys.values())
    return bool(names.str.isdecimal().all() or any(named))


def _says_identifiers(name: str) -> bool | None:
    """What a column's name says of its values; None if nothing."""
    if SAYS_NUMBERS.fullmatch(name_key(name)):
        return False
    return True if SAYS_IDENTIFIERS.fullmatch(name_key(name)) else None


def _places(
    table: Table, name: str, judged: Judged, by_ids: bool | None, path: Path, notes: list[str]
) -> Array:
    """Where the queries or documents that a column names stand; -1 for one that is not there."""
    given = cells.as_key(table.frame[name])
    found = None if by_ids is False else _best_match(given, judged)
    if found is None:
        return _row_numbers(table, name, judged, path)
    key, places = found
    numbers = pd.to_numeric(given, errors="coerce").to_numpy(float)
    if by_ids is None and np.all((numbers >= 0) & (numbers < judged.count)):
        if np.any(places < 0) or np.array_equal(places, numbers):
            return _row_numbers(table, name, judged, path)
        raise InputError(
            f"{path.name} may name each {judged.what} by its number from 0, or by its {key!r}; "
            "give it the header query,row for the first, or query_id,doc_id for the second"
        )
    absent = table.frame[name][places < 0]
    if 2 * len(absent) > len(places):
        raise InputError(
            f"{path.name} names {listing(absent.unique(), 3)} in {name!r}, and no {judged.what} "
            f"has that {key!r}; correct it, or give the header query,row for numbers from 0"
        )
    notes.append(f"The judgments name each {judged.what} by its {key!r}.")
    if len(absent):
        notes.append(
            f"Left out {len(absent):,} judgments: no {judged.what} has the {key!r} "
            f"{listing(absent.unique(), 3)}."
        )
    return places


def _best_match(given: pd.Series, judged: Judged) -> tuple[str, Array] | None:
    """The column of identifiers that has most of these values, and the place of each in it."""
    matches = {}
    for name, keys in judged.keys.items():
        if keys.is_unique:
            places = pd.Series(keys.index, index=keys)
            matches[name] = given.map(places).fillna(-1).to_numpy(int)
    return max(matches.items(), key=lambda match: np.sum(match[1] >= 0), default=None)


def _row_numbers(table: Table, name: str, judged: Judged, path: Path) -> Array:
    numbers = numbers_of(table, [name], path)[:, 0]
    wrong = np.flatnonzero((numbers < 0) | (numbers >= judged.count) | (numbers % 1 > 0))
    if wrong.size:
        raise InputError(
            f"{path.name}, {table.place(wrong[0])} names {judged.what} {numbers[wrong[0]]:.15g}, "
            f"which is out of range; give whole numbers from 0 up to {judged.count - 1}"
        )
    return numbers


def _judgment_columns(table: Table, path: Path) -> list[str]:
    """By name where a header gives them, and otherwise in order."""
    columns = without_index(table)
    stems = {re.sub("(id|no|index|idx)$", "", name_key(name)): name for name in columns}
    query, row, grade = (
        next((stems[stem] for stem in spellings if stem in stems), None)
        for spellings in JUDGMENT_COLUMNS
    )
    if query and row and grade:
        return [query, row, grade]
    if query and row:
        if others := list(table.frame[columns].drop(columns=[query, row]).select_dtypes("number")):
            raise InputError(
                f"{path.name} has numbers in {listing(others)}; call that column grade, or drop it"
            )
        return [query, row]
    if len(columns) == 4 and table.frame[columns[1]].isin([0, "Q0"]).all():
        del columns[1]  # TREC's qrels have a column that says nothing
    if len(columns) not in (2, 3):
        raise InputError(
            f"{path.name} has the columns {listing(columns)}; give query,row or query,row,grade"
        )
    return columns
