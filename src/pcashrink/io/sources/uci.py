"""Reading a downloaded UCI dataset by the roles of its variables."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from pcashrink.config.reading import ReadOptions, name_key
from pcashrink.errors import InputError, listing
from pcashrink.io import cells
from pcashrink.io.table import Table, column_names


def read_uci(
    path: Path, variables: Sequence[Mapping[str, str]], options: ReadOptions
) -> tuple[Table, ReadOptions]:
    """The table, and the options completed from the roles. The declared types are unreliable."""
    frame = pd.read_csv(path, dtype="str", keep_default_na=False, na_values=[""])
    notes = []
    if not isinstance(frame.index, pd.RangeIndex):  # pandas makes an index of unnamed columns
        unnamed = column_names([""] * frame.index.nlevels)
        frame = frame.reset_index(names=unnamed)
        notes.append(f"The header names too few columns, so the first are {listing(unnamed)}.")
    table = Table(frame, notes, np.arange(len(frame)) + 2, ".")
    named = (options.target, options.groups, *options.keep, *options.categories)
    claimed = {name_key(name) for name in named if name}

    def having(role: str) -> list[str]:
        names = (variable["name"] for variable in variables if variable["role"] == role)
        return [name for name in dict.fromkeys(names) if name_key(name) not in claimed]

    targets, target = having("Target"), options.target
    if not target and len(targets) == 1:
        target = targets.pop()
    elif not target and targets:
        target = _combine_targets(table, targets)
    spelt = options.text_columns | {name_key(name) for name in (target or "", *having("ID"))}
    table.frame = _with_numbers(table.frame, spelt)
    table.identifiers = having("ID")
    for role, names in ("ID", having("ID")), ("Other", having("Other")), ("Target", targets):
        table.left_out |= dict.fromkeys(names, f"UCI gives the role {role}")
    return table, options.replace(target=target)


def _with_numbers(frame: pd.DataFrame, spelt: set[str]) -> pd.DataFrame:
    """Most columns are plain numbers, and need no closer look at their text."""
    columns = {name: frame[name] for name in frame.columns}
    for name in (name for name in columns if name_key(name) not in spelt):
        with suppress(ValueError):
            columns[name] = columns[name].astype("float64[pyarrow]").astype(float)
    return pd.DataFrame(columns)


def _combine_targets(table: Table, targets: list[str]) -> str | None:
    """Several targets are one class in one-hot form, or measurements, or the user must choose."""
    columns = (cells.as_text(table.frame[name]) for name in targets)
    values = np.column_stack([cells.parse_numbers(column, ".") for column in columns])
    if np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all():
        name = column_names([*table.frame.columns, "class"])[-1]
        table.frame[name] = np.array(targets)[values.argmax(axis=1)]
        table.notes.append(f"Read the class from the one-hot targets {listing(targets)}.")
        return name
    if all(np.any(column % 1 > 0) for column in values.T):
        table.notes.append(f"The targets {listing(targets)} are continuous; `target` picks one.")
        return None
    raise InputError(f"UCI gives several targets, {listing(targets)}; set `target` to one of them")
