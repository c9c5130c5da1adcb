"""An exported projection, ready for raw rows."""

import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import cast, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pcashrink.arrays import Array
from pcashrink.blas import one_blas_thread
from pcashrink.config.reading import ReadOptions, name_key
from pcashrink.errors import InputError
from pcashrink.io import cells
from pcashrink.io.encoding import Encoding, Substitutions
from pcashrink.io.export import (
    exported_scores,
    fill_values,
    has_encoding,
    most_components,
    open_export,
    search_metric,
    with_components,
)
from pcashrink.io.names import is_id_name
from pcashrink.io.sparse.named import BARCODE, NamedMatrix
from pcashrink.io.sparse.reading import as_named, read_named
from pcashrink.io.table import Table, column_names
from pcashrink.transform.matrices import aligned_blocks, check_like_the_run, places_of
from pcashrink.transform.rows import array_pieces, file_pieces, frame_piece


@dataclass(frozen=True, eq=False, repr=False)
class Projection:
    """The reading of columns, the scaling and the components: all that new rows need.

    Attributes
    ----------
    arrays : dict of ndarray
        The contents of the export.
    """

    arrays: Mapping[str, Array]

    def __repr__(self) -> str:
        return f"Projection(columns={len(self.columns)}, k={self.k}, search={self.search!r})"

    @property
    def k(self) -> int:
        """The number of components that `transform` gives by default."""
        return len(self.arrays["components"])

    @property
    def columns(self) -> list[str]:
        """The raw columns that rows must have."""
        return self._encoding.columns

    @property
    def search(self) -> str:
        """How to search the scores: by "euclidean" distance or by "inner_product"."""
        return search_metric(self.arrays)

    @overload
    def transform(
        self, rows: pd.DataFrame | str | os.PathLike[str], k: int | None = None
    ) -> pd.DataFrame: ...

    @overload
    def transform(self, rows: Array | list[list[float]], k: int | None = None) -> Array: ...

    def transform(
        self, rows: pd.DataFrame | os.PathLike[str] | ArrayLike, k: int | None = None
    ) -> pd.DataFrame | Array:
        """Project raw rows, reading their cells as the run read its own.

        A missing number takes the run's median, and a level that the run never saw counts as
        none of its levels. A warning counts both.

        Parameters
        ----------
        rows : DataFrame, array, sparse matrix, AnnData or path
            A data frame or a file has the run's columns, in any order, and may have others.
            An array or a sparse matrix has them in order. Genes are matched by name.
        k : int, optional
            Another number of components. A `projection.npz` serves any up to the rank or `max_k`.

        Returns
        -------
        DataFrame or ndarray
            The scores `pc_1`, `pc_2` and so on, in the order of the rows. A data frame keeps its
            index, a file gets `row` and its identifiers as the index, and the others give an array.

        Examples
        --------
        >>> projection = load_projection("projection.npz")  # doctest: +SKIP
        >>> scores = projection.transform(pd.read_csv("new_plants.csv"))  # doctest: +SKIP
        """
        if k is not None and k > self.k:
            return self.reaching(k).transform(cast(Array, rows))
        substitutions, names = Substitutions(), self.score_names(k)
        result: pd.DataFrame | Array
        if isinstance(rows, str | os.PathLike):
            whole = pd.concat(self.transform_file(Path(rows), substitutions, k))
            result = whole.set_index(list(whole.columns[: -len(names)]))
        elif isinstance(rows, pd.DataFrame):
            scores = self._scores(frame_piece(rows, self._encoding), substitutions, k)
            result = pd.DataFrame(scores, rows.index, names)
        elif (
            matrix := as_named(rows, self._matrix_options({"transpose": False}), if_present=True)
        ) is not None:
            result, _ = self.transform_matrix(matrix, substitutions, k)
        else:
            pieces = array_pieces(rows, self._encoding)
            result = np.vstack([self._scores(each, substitutions, k) for each in pieces])
        for sentence in substitutions.sentences():
            warnings.warn(sentence, stacklevel=2)
        return result

    def reaching(self, k: int | None) -> "Projection":
        """The same with at least `k` components. The methods below take no `k` beyond its own."""
        return Projection(with_components(self.arrays, len(self.score_names(k))))

    def transform_file(
        self,
        path: Path,
        substitutions: Substitutions,
        k: int | None = None,
        reading: Mapping[str, object] | None = None,
    ) -> Iterator[pd.DataFrame]:
        """A file's `row`, identifiers and scores, a piece at a time. `reading` has dataset keys."""
        names, carried = self.score_names(k), None
        if (matrix := self.read_matrix(path, reading or {})) is not None:
            scores, _ = self.transform_matrix(matrix, substitutions, k)
            frame = pd.DataFrame(scores, columns=names)
            if matrix.cells:
                frame.insert(0, BARCODE, matrix.beside.index.astype(str))
            yield frame.rename_axis("row").reset_index()
            return
        for table in file_pieces(path, self._encoding, reading or {}):
            scores = self._scores(table, substitutions, k)
            carried = self._identifiers(table) if carried is None else carried
            substitutions.notes += table.notes
            labels = column_names([*names, "row", *carried])[len(names) :]
            columns = [table.frame.index.to_series(), *(table.frame[name] for name in carried)]
            named = pd.concat(columns, axis=1, keys=labels)
            yield pd.concat([named, pd.DataFrame(scores, named.index, names)], axis=1)

    def read_matrix(self, path: Path, reading: Mapping[str, object]) -> NamedMatrix | None:
        """A file of sparse rows or cells, from the run's layer if it has that. None for a table."""
        options, if_present = self._matrix_options(reading), "layer" not in reading
        if not path.exists() or (matrix := read_named(path, options, if_present)) is None:
            return None
        # The run's file may have had its genes in rows, and this one has them in columns.
        is_upright = options.transpose and matrix.beside.index.isin(self.arrays["features"]).any()
        if matrix.cells and is_upright and "transpose" not in reading:
            return read_named(path, options.replace(transpose=False), if_present)
        return matrix

    def transform_matrix(
        self, matrix: NamedMatrix, substitutions: Substitutions, k: int | None
    ) -> tuple[Array, Array]:
        """The scores, and the place of each of its columns among the run's, or -1."""
        arrays = self.arrays
        places = places_of(matrix, arrays, substitutions.remarks)
        blocks = aligned_blocks(matrix, places, arrays)
        with one_blas_thread():
            return np.vstack(
                [exported_scores(arrays, each.matrix)[:, :k] for each in blocks]
            ), places

    def score_names(self, k: int | None = None) -> list[str]:
        """The names of the first `k` scores, or of all."""
        if k is not None and not 1 <= k <= (most := most_components(self.arrays)):
            remedy = "" if "scaling" in self.arrays else ", or give a new run's projection.npz"
            raise InputError(
                f"k = {k} is beyond this projection; ask for k between 1 and {most}{remedy}"
            )
        return [f"pc_{axis + 1}" for axis in range(k or self.k)]

    @cached_property
    def _encoding(self) -> Encoding:
        if not has_encoding(self.arrays):
            return self._by_names([])
        medians = fill_values(self.arrays).tolist()
        return replace(Encoding.from_arrays(self.arrays), feature_medians=medians)

    def _matrix_options(self, reading: Mapping[str, object]) -> ReadOptions:
        layer = str(self.arrays.get("layer", "")) or None
        return self._encoding.options.replace(**{"layer": layer, **reading})

    def _by_names(self, given: list[str]) -> Encoding:
        return Encoding.of_names(self.arrays["features"].tolist(), fill_values(self.arrays), given)

    def _scores(self, table: Table, substitutions: Substitutions, k: int | None) -> Array:
        encoding, given = self._encoding, list(table.frame.columns)
        encoded = any(encoding.feature_levels) and set(encoding.features) <= set(given)
        if encoded or not has_encoding(self.arrays):
            encoding = self._by_names(given)
        X = encoding.encode(table, substitutions)
        check_like_the_run(X.ravel(order="K"), self.arrays, layers=[])
        with one_blas_thread():  # as in the run, whose digits these must be
            return exported_scores(self.arrays, X)[:, :k]

    def _identifiers(self, table: Table) -> list[str]:
        """Those of the run, and any other column that it did not use and that looks like one."""
        encoding = self._encoding
        known = set(map(name_key, encoding.identifiers))
        used = set(map(name_key, [*encoding.columns, *encoding.features, encoding.target]))

        def identifies(name: str) -> bool:
            if name_key(name) in used:
                return False
            if name_key(name) in known or is_id_name(name):
                return True
            if not cells.holds_text(table.frame[name]):
                return False
            text = cells.as_text(table.frame[name])
            return text.is_unique and any(map(cells.is_word, text.head(20)))

        unread = table.left_out | table.unusable
        return [name for name in table.frame.columns if name not in unread and identifies(name)]


def load_projection(path: str | os.PathLike[str], scaling: str | None = None) -> Projection:
    """Open an exported projection.

    Parameters
    ----------
    path : str or path
        A dataset's `projection.npz`, or one of its `projections/SCALING/kK.npz`.
    scaling : {"raw", "standardized"}, optional
        For a `projection.npz`: one of the run's scalings, in place of the answer's.

    Returns
    -------
    Projection
        Its `transform` takes raw rows, and gives the scores that the run gave.

    Examples
    --------
    >>> projection = load_projection("results/datasets/wine/projection.npz")  # doctest: +SKIP
    >>> scores = projection.transform(new_rows)  # doctest: +SKIP
    """
    return Projection(open_export(Path(path), scaling))
