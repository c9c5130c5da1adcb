"""The steps' outputs as files. A Snakemake job and `Result.save` write them with the same code."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from pcashrink.arrays import blocks
from pcashrink.blas import one_blas_thread
from pcashrink.folder.documents import write_json
from pcashrink.folder.store import read_arrays, write_arrays
from pcashrink.folder.tables import read_table, rows_for, write_table
from pcashrink.io.export import exported_scores
from pcashrink.sparse import SparseRows
from pcashrink.steps.outline import ONE_A_DATASET
from pcashrink.steps.outputs import Outputs, Reader, Scaled

Files = Mapping[str, Path]  # by the name of the output
WRITERS: dict[str, Callable[[Path, Any], None]] = {
    ".csv": write_table,
    ".json": write_json,
    ".npz": write_arrays,
}
CELLS_AT_ONCE = 2_000_000


def write_outputs(outputs: Outputs, files: Files) -> None:
    for scaling, name in outputs.in_order(files):
        outputs.under(scaling)[name]
    for name, path in files.items():
        WRITERS[path.suffix](path, outputs.whole(name))


def readers(files: Files) -> dict[str, Reader]:
    """For each output, the function that reads one scaling's part of its file."""
    table_in = cache(read_table)

    def read(name: str, path: Path, scaling: str) -> Any:
        if path.suffix == ".csv":
            return rows_for(table_in(path), scaling)
        if name in ONE_A_DATASET:
            return read_arrays(path)
        return read_arrays(path, scaling).get(scaling)

    return {name: partial(read, name, path) for name, path in files.items()}


@one_blas_thread()
def write_export(scaled: Scaled, k: int, files: Files) -> None:
    dataset, X = scaled.dataset, scaled.dataset.X
    arrays = scaled.export(k)
    write_arrays(files["export_arrays"], arrays)
    columns = [f"pc_{axis + 1}" for axis in range(k)]
    stored = X.matrix if isinstance(X, SparseRows) else X
    dense_blocks = blocks(len(X), max(1, CELLS_AT_ONCE // X.shape[1]))
    for block in X.blocks() if isinstance(X, SparseRows) else dense_blocks:
        table = pd.DataFrame(exported_scores(arrays, stored[block]), columns=columns)
        table.insert(0, "row", dataset.rows[block])
        if dataset.labels is not None:
            table["class"] = dataset.class_of(block)
        write_table(files["export_rows"], table, append=block.start > 0)
