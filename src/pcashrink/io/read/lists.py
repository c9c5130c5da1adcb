"""Cells that hold more than one number or word: vectors, lists of tags, bytes."""

import re
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions, name_key
from pcashrink.io import cells, limits
from pcashrink.io.table import Table, column_names

_NUMBER = r"(?i:[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|-?inf)"
_WRAPPER = r"np\.\w+\(|[Aa]rray\(|tensor\(|,\s*\w+=[^,)]+"  # of Python's own printing
_BRACKETED = r"(?s)\[.*\]|\w*\(.*\)|\{.*\}"
_TO_SPACES = str.maketrans(dict.fromkeys(",;[](){}", " "))
FEWEST_BARE = 5  # numbers in a cell with no brackets; fewer may be a telephone number
MOSTLY = 0.9


def unpack_cells(table: Table, options: ReadOptions, limited: bool = True) -> Table:
    """Give each dimension of a column of vectors a column, and mark what cannot be used."""
    frame, vectors, unusable = table.frame.copy(deep=False), {}, dict(table.unusable)
    unwanted, notes = set(map(name_key, options.drop)), list(table.notes)
    for name in [str(name) for name, kind in frame.dtypes.items() if kind.kind == "O"]:
        if name_key(name) in unwanted:
            continue
        known = frame[name].dropna()
        first = known.iloc[0] if len(known) else None
        if isinstance(first, Decimal):
            frame[name] = frame[name].astype(float)
        elif isinstance(first, bytes) and name_key(name) in options.text_columns:
            frame[name] = frame[name].str.decode("utf-8")
        elif isinstance(first, bytes | dict):
            unusable[name] = "bytes" if isinstance(first, bytes) else "nested values"
        elif isinstance(first, list | tuple | np.ndarray) or _spells_vectors(known, name, options):
            if (matrix := _matrix(table, name, limited)) is None:
                unusable[name] = "lists that are not vectors of one length"
                continue
            names = [*frame.columns, *(f"{name}_{axis}" for axis in range(matrix.shape[1]))]
            vectors[name] = column_names(names)[frame.shape[1] :]
            dimensions = pd.DataFrame(matrix, frame.index, vectors[name], copy=False)
            frame = pd.concat([frame.drop(columns=name), dimensions], axis=1)
            if limited:
                notes.append(f"Read {name!r} as vectors of {matrix.shape[1]:,} numbers.")
    table = replace(table, packed_columns=list(table.frame.columns), vectors=vectors)
    return replace(table, frame=frame, notes=notes, unusable=unusable)


def _spells_vectors(known: pd.Series, name: str, options: ReadOptions) -> bool:
    named = name_key(name) == name_key(options.vectors or "")

    def is_vector(cell: str) -> bool:
        parts = _parts(cell)
        enclosed = re.fullmatch(_BRACKETED, cell) is not None
        enough = len(parts) >= (2 if enclosed or named else FEWEST_BARE)
        return enough and all(part == "..." or re.fullmatch(_NUMBER, part) for part in parts[:50])

    sample = [cell.strip() for cell in known.head(10) if isinstance(cell, str)]
    sample = [cell for cell in sample if cell not in (*cells.MISSING_NUMBERS, "[]")]
    # 1 000 000 is a number. (12,40) is a loss only where other cells show that it is.
    numbers = any(cells.is_number(c) for c in sample if not re.fullmatch(r"\(\d+,\d+\)", c))
    return not numbers and 2 * sum(map(is_vector, sample)) > len(sample)


def _parts(cell: str) -> list[str]:
    return re.sub(_WRAPPER, "", cell).translate(_TO_SPACES).split()


def _vector(cell: object) -> Array | None:
    """A cell's numbers, which are none if it is missing. None if it holds anything else."""
    if isinstance(cell, str):
        if cell.strip() in cells.MISSING_NUMBERS:
            return np.empty(0)
        cell = _parts(cell)
    elif not isinstance(cell, list | tuple | np.ndarray):
        return np.empty(0)
    elif len(cell) and isinstance(cell[0], str | bytes):
        return None
    elif isinstance(cell, np.ndarray) and cell.dtype.kind == "f" and cell.ndim == 1:
        return cell
    try:
        vector = np.asarray(cell, dtype=float)
    except (TypeError, ValueError):
        return None
    return vector if vector.ndim == 1 else None


def _matrix(table: Table, name: str, limited: bool) -> Array | None:
    """One vector a row, with NaN for a missing one. None if these lists are no vectors."""
    column = table.frame[name]
    vectors = [_vector(cell) for cell in column]
    lengths = np.array([-1 if vector is None else len(vector) for vector in vectors])
    if cells.holds_text(column):
        cut = column.str.contains("...", regex=False, na=False).to_numpy(dtype=bool)
        if cut.any():
            cause = "a vector that was cut short in printing; save it whole, with .tolist()"
            raise table.refusal(name, cut, cause)
    if lengths.max() <= 0:
        return None
    width = int(np.bincount(lengths[lengths > 0]).argmax())
    odd = (lengths != width) & (lengths != 0)
    if odd.sum() > max(1, (1 - MOSTLY) * np.count_nonzero(lengths)):
        return None
    if odd.any():
        cause = f"where the others are vectors of {width} numbers; correct it, or `drop` the column"
        raise table.refusal(name, odd, cause)
    if limited:
        limits.check_shape(len(column), width)
    whole = np.stack([vector for vector in vectors if vector is not None and len(vector)])
    if len(whole) == len(column):
        return whole
    matrix = np.full((len(column), width), np.nan, whole.dtype)
    matrix[lengths > 0] = whole
    return matrix
