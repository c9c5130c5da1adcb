"""Scores in an .h5ad file, where scanpy looks for them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from pcashrink.arrays import Array
from pcashrink.io.encoding import Substitutions
from pcashrink.io.export import search_metric
from pcashrink.io.sparse.annotated import using_anndata
from pcashrink.io.sparse.layout import sparse_format
from pcashrink.io.sparse.named import NamedMatrix
from pcashrink.sparse import SparseRows
from pcashrink.transform.projection import Projection
from pcashrink.transform.writers import Written, staged


def write_h5ad(
    out: Path,
    projection: Projection,
    file: Path,
    substitutions: Substitutions,
    k: int,
    reading: Mapping[str, object],
) -> Written:
    """Cells keep all that their file had. A table's rows keep their identifiers."""
    matrix, arrays = projection.read_matrix(file, reading), projection.arrays
    if matrix is None:
        table = pd.concat(projection.transform_file(file, substitutions, k, reading))
        scores, beside = table.iloc[:, -k:].to_numpy(np.float32), table.iloc[:, :-k]
    else:
        scores, places = projection.transform_matrix(matrix, substitutions, k)
    with using_anndata() as anndata:
        if matrix is None:  # of few columns scanpy searches X itself, so that holds the scores
            obs = beside.astype(
                {n: object for n, kind in beside.dtypes.items() if kind.kind == "O"}
            )
            data = anndata.AnnData(scores, obs.set_axis(obs["row"].astype(str).to_numpy(object)))
            data.var_names = projection.score_names(k)
        else:
            data = _whole(anndata, file, matrix)
            loadings = np.where(places[:, None] >= 0, arrays["components"][:k, places].T, 0.0)
            by_name = pd.DataFrame(loadings, matrix.features)
            # `raw` may have more genes than X has.
            is_same = len(places) == data.n_vars
            data.varm["PCs"] = (
                loadings if is_same else by_name.reindex(data.var_names).fillna(0).to_numpy()
            )
        data.obsm["X_pca"], data.uns["pca"] = scores.astype(np.float32), _summary(arrays, k)
        with staged(out) as draft:
            data.write_h5ad(draft, convert_strings_to_categoricals=False)
    return Written(len(scores))


def _whole(anndata: Any, file: Path, matrix: NamedMatrix) -> Any:
    if sparse_format(file) == "h5ad":
        data = anndata.read_h5ad(file)
        return data if data.obs_names.equals(matrix.beside.index) else data.T
    assert isinstance(matrix.X, SparseRows)
    var = pd.DataFrame({"gene_ids": matrix.aliases} if matrix.aliases else {}, matrix.features)
    named = {"obs": matrix.beside, "var": var} if matrix.features else {}
    return anndata.AnnData(csr_matrix(matrix.X.matrix), **named)


def _summary(arrays: Mapping[str, Array], k: int) -> dict[str, object]:
    """Scanpy's variances use 1/(N-1). Earlier exports lack N, and the total."""
    rows, variances = arrays.get("fitted_rows", np.inf), arrays["eigenvalues"][:k]
    summary: dict[str, object] = {"variance": variances / (1 - 1 / rows)}
    if "total_variance" in arrays:
        summary["variance_ratio"] = variances / arrays["total_variance"]
    is_centred = search_metric(arrays) == "euclidean"
    return summary | {"params": {"zero_center": is_centred, "use_highly_variable": False}}
