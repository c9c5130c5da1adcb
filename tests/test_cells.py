"""The recipe for single-cell counts."""

import numpy as np
import pytest
import scanpy
import scipy.sparse as sp
from cell_support import CELLS, COUNTS, LABELS, RAW, cells_of
from numpy.testing import assert_allclose, assert_array_equal

from pcashrink import InputError, analyze
from pcashrink.core import recipe
from pcashrink.io.sparse.annotated import using_anndata

GENES = 300  # that are chosen here, in place of 2,000


@pytest.fixture
def few_genes(monkeypatch):
    monkeypatch.setattr(recipe, "VARIABLE_GENES", GENES)


def by_scanpy(counts, scaled=False):
    with using_anndata():
        cells = cells_of(counts.astype(float))
        scanpy.pp.normalize_total(cells)
        scanpy.pp.log1p(cells)
        scanpy.pp.filter_genes(cells, min_cells=3)
        scanpy.pp.highly_variable_genes(cells, n_top_genes=GENES, flavor="seurat", subset=True)
        if scaled:
            scanpy.pp.scale(cells, max_value=10)
        scanpy.pp.pca(cells, n_comps=5, dtype="float64")
    return cells


@pytest.mark.parametrize("scaling", ["raw", "standardized"])
def test_the_recipe_is_scanpys(few_genes, scaling):
    theirs = by_scanpy(COUNTS, scaled=scaling != "raw")
    result = analyze(CELLS, scalings=scaling)
    chosen = result.outputs.answered.projection.recipe.genes
    assert CELLS.var_names[chosen].tolist() == theirs.var_names.tolist()
    # Scanpy's deviations use 1/(N-1), which moves the scale and so the clipping a little.
    tolerance = 1e-5 if scaling == "raw" else 2e-3
    shares = np.diff(result.tables["spectrum"]["explained_variance"][:5], prepend=0)
    assert_allclose(shares, theirs.uns["pca"]["variance_ratio"], rtol=tolerance)
    scores = np.abs(result.transform(CELLS, k=3))
    assert_allclose(scores, np.abs(theirs.obsm["X_pca"][:, :3]), atol=10 * tolerance)
    assert result.tables["theorems"]["holds"].all()


def test_each_fold_chooses_its_genes_without_its_held_out_cells(few_genes):
    analysis = analyze(CELLS, "cell_type", **RAW).outputs.answered.analysis
    fold = analysis.fold(0)
    chosen = CELLS.var_names[fold.pca.recipe.genes].tolist()
    assert chosen == by_scanpy(COUNTS[fold.train]).var_names.tolist()
    assert chosen != CELLS.var_names[analysis.projection.recipe.genes].tolist()


@pytest.mark.parametrize(
    ("data", "keys", "preprocess", "aim", "said"),
    [
        (CELLS, {}, "counts", "signal", "usual recipe"),
        (CELLS, {"preprocess": "none"}, "none", "signal", "used as they are"),
        (cells_of(COUNTS.log1p()), {}, "none", "signal", "taken as normalised, and left alone"),
        (cells_of(COUNTS * 7.31), {}, "none", "signal", "if they are not logged"),
        (cells_of(COUNTS * 7.31), {"preprocess": "counts"}, "counts", "signal", "usual recipe"),
        (COUNTS, {}, "none", "recall", ""),
        (COUNTS[:, :40].toarray().astype(int), {}, "none", "recall", ""),
        (CELLS[:, :40].to_df(), {"preprocess": "counts"}, "counts", "signal", "usual recipe"),
    ],
)
def test_only_counts_of_cells_get_the_recipe(data, keys, preprocess, aim, said):
    result = analyze(data, scalings="raw", max_k=3, **keys)
    assert result.outputs.dataset.describe()["preprocess"] == preprocess
    assert ("recipe" in " ".join(result.notes)) == (preprocess == "counts")
    assert said in " ".join(result.notes)
    assert result.answer["aim"] == aim


def test_negative_values_are_no_counts():
    with pytest.raises(InputError, match=r"row 1, column 'Gene\d+' is negative"):
        analyze(cells_of(-COUNTS), preprocess="counts")


def test_empty_cells_take_no_part_and_still_get_scores():
    padded = cells_of(sp.vstack([0 * COUNTS[:7], COUNTS], "csr"), np.r_[np.zeros(7, int), LABELS])
    result, clean = analyze(padded, "cell_type", **RAW), analyze(CELLS, "cell_type", **RAW)
    assert "Cells with no counts: 7 of 367. They take no part in the fit." in result.notes
    assert result.tables["spectrum"].equals(clean.tables["spectrum"])
    assert result.tables["folds"]["row"].min() == 7
    scores = result.transform(padded, k=3)
    assert np.isfinite(scores).all()
    assert_array_equal(scores[7:], clean.transform(CELLS, k=3))


def test_empty_droplets_need_no_label():
    droplets = cells_of(sp.vstack([COUNTS, 0 * COUNTS], "csr"))
    data = analyze(droplets, [*LABELS, *[None] * 360]).outputs.dataset
    assert data.y.tolist() == LABELS.tolist()
