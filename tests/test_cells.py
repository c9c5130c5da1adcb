"""Single cells: the recipe beside scanpy's, the aim `signal`, and the way back to scanpy."""

import html
import json
import warnings

import numpy as np
import pandas as pd
import pytest
import scanpy
import scipy.sparse as sp
from cell_support import cells_of, counts_of, write_folder, write_h5ad
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import NearestNeighbors
from support import Project, code_blocks, pcashrink, rng

from pcashrink import InputError, analyze, load_projection
from pcashrink.core import recipe
from pcashrink.io.sparse.annotated import using_anndata
from pcashrink.measures import signal

GENES = 300  # that are chosen here, in place of 2,000
COUNTS, LABELS = counts_of(360, 900)
CELLS = cells_of(COUNTS, LABELS)
RAW = {"scalings": "raw", "max_k": 20}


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


def reference_curve(splits, ks):
    """From each split's kept and held-out values, by brute force."""
    sums = np.zeros((len(ks), 3))
    for kept, held_out in splits:
        left, singular, _ = np.linalg.svd(kept - kept.mean(axis=0), full_matrices=False)
        actual = held_out - held_out.mean(axis=0)
        for place, k in enumerate(ks):
            scores = (left * singular)[:, :k]
            near = np.argsort(cdist(scores, scores) + 1e9 * np.eye(len(kept)))[:, :15]
            mean = actual[near].mean(axis=1)
            sums[place] += np.sum(actual * mean), np.sum(mean**2), np.sum(actual**2)
    return sums[:, 0] ** 2 / sums[:, 1] / sums[:, 2]


@pytest.mark.parametrize("kind", [np.asarray, sp.csr_array])
def test_held_out_columns_against_brute_force(kind):
    rows = counts_of(150, 600)[0].toarray() * rng(0).random((150, 600))
    result = analyze(kind(rows), aim="signal", scalings="raw", max_k=8, order="none")
    parts = signal._column_parts(result.outputs.answered.analysis)
    splits = [(np.delete(rows, part, axis=1), rows[:, part]) for part in parts]
    assert_allclose(result.tables["signal"]["score"], reference_curve(splits, range(1, 9)))


def test_held_out_molecules_against_brute_force():
    counts = counts_of(150, 40, depth=3_000)[0]
    result = analyze(cells_of(counts), scalings="raw", max_k=8)
    splits = []
    for turn in range(5):
        kept = signal._thinned(result.outputs.dataset.X, (0, turn), 1)[:].astype(float)
        held_out = counts.toarray() - kept
        assert held_out.sum() / counts.sum() == pytest.approx(0.2, abs=0.005)
        shares = ((kept, 1), (held_out, 1 / 4))
        target = np.median(kept.sum(axis=1))
        splits.append([np.log1p(e * s * target / e.sum(axis=1, keepdims=True)) for e, s in shares])
    assert_allclose(result.tables["signal"]["score"], reference_curve(splits, range(1, 9)), 1e-4)


def test_the_answer_is_the_start_of_the_plateau_and_sounds_like_no_promise():
    cells = cells_of(*counts_of(600, 900, types=8, depth=600))
    result = analyze(cells, **RAW)
    curve, answer = result.tables["signal"], result.answer
    plateau = curve["k"][curve["score"] >= 0.99 * curve["score"].max()]
    assert list(curve) == ["scaling", "k", "score", "score_se"]
    assert (result.k, answer["k_range"]) == (plateau.min(), [plateau.min(), plateau.max()])
    assert result.k >= 7  # for eight types
    assert answer["informative"] and not result.certified
    assert not any(word in result.sentence for word in ("95", "confidence", "certif"))
    assert analyze(cells, "cell_type", n_jobs=1, **RAW).tables["signal"].equals(curve)


def test_overdispersion_does_not_pass_for_signal():
    counts = counts_of(500, 700, dispersion=8, depth=3_000)[0]
    result = analyze(cells_of(counts), scalings="raw", max_k=50)
    assert result.tables["signal"]["score"].argmax() > 40  # the molecules alone are fooled
    assert 3 <= result.k <= 20 and "ruled out" in result.sentence


@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize(("dispersion", "depth_spread"), [(0, 0), (2, 0), (0, 0.8), (2, 0.8)])
def test_noise_is_not_informative_however_it_is_dispersed(dispersion, depth_spread, normalised):
    counts = counts_of(600, 700, 1, dispersion=dispersion, depth_spread=depth_spread)[0]
    if normalised:
        counts = sp.csr_matrix(counts.multiply(400 / counts.sum(axis=1))).log1p()
    result = analyze(cells_of(counts), **RAW)
    assert result.sentence.startswith("No structure was found")
    assert result.answer["informative"] is False


def test_copies_of_noise_are_not_each_others_neighbours_but_a_donors_cells_are():
    noise = counts_of(100, 600, 1)[0][np.arange(600) % 100]
    assert not analyze(cells_of(noise), **RAW).answer["informative"]
    by_donor = analyze(CELLS, groups=LABELS % 2, **RAW)
    assert by_donor.tables["signal"].equals(analyze(CELLS, **RAW).tables["signal"])


def test_tables_can_seek_the_signal_too():
    assert not analyze(rng(0).normal(size=(300, 12)), aim="signal").answer["informative"]
    digits = analyze(load_digits().data[:600], aim="signal", scalings="raw")
    assert digits.answer["informative"] and 8 <= digits.k <= 40
    assert analyze(load_digits().data[:99], scalings="raw").tables["signal"].empty


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The command, on cells in a layer."""
    folder = tmp_path_factory.mktemp("cells")
    cells = cells_of(COUNTS.log1p(), LABELS, layers={"counts": COUNTS})
    marked_up = cells.var_names.map(lambda name: f"=<b>{name}" if name[-1] in "05" else name)
    cells.var_names = marked_up.astype(object)
    cells.obs["donor"] = pd.array([f"d{i}" for i in range(360)], "string[python]")
    write_h5ad(folder / "cells.h5ad", cells)
    options = "--layer", "counts", "--target", "cell_type", "--max-k", "35", "--export", "3"
    said = pcashrink("analyze", "cells.h5ad", "--out", ".", *options, cwd=folder)
    assert "360 cells, 900 genes, 4 classes" in said and "--out reduced.h5ad" in said
    return folder / "results/datasets/cells"


def test_the_page_shows_the_habits_and_the_top_genes(run):
    page, top = (run / "report.html").read_text(), pd.read_csv(run / "top_loadings.csv")
    export = np.load(run / "projection.npz")
    weightiest = export["features"][np.argmax(export["components"][0])]
    assert (
        top["feature"][0].lstrip("'") == weightiest and f">{html.escape(weightiest)}</bdi>" in page
    )
    assert (
        "A fixed 30" in page
        and "Elbow" in page
        and "<b>Gene" not in page
        and "=&lt;b&gt;Gene" in page
    )
    assert not top["feature"].str.startswith("=").any()


@pytest.mark.system
def test_the_workflow_writes_what_the_command_wrote(run, tmp_path):
    project = Project(tmp_path)
    keys = {"layer": "counts", "target": "cell_type", "max_k": 35, "shards": 2}
    project.configure({"name": "cells", "path": str(run.parents[2] / "cells.h5ad"), **keys})
    project.run()
    assert (
        project.tables("datasets/cells").items()
        <= Project(run.parents[2]).tables("datasets/cells").items()
    )
    answer = json.loads((run / "answer.json").read_text())
    assert pd.read_csv(project.results / "answers.csv")["sentence"][0] == answer["sentence"]


@pytest.fixture(scope="module")
def reduced(run):
    folder = run.parents[2]
    pcashrink("transform", run / "projection.npz", "cells.h5ad", "--out", "r.h5ad", cwd=folder)
    return scanpy.read_h5ad(folder / "r.h5ad")


def test_the_reduced_file_has_what_scanpy_writes(run, reduced):
    k, scores = json.loads((run / "answer.json").read_text())["k"], reduced.obsm["X_pca"]
    assert (scores.dtype, scores.shape, reduced.varm["PCs"].shape) == ("f4", (360, k), (900, k))
    assert_allclose(reduced.uns["pca"]["variance"], scores.var(axis=0, ddof=1), rtol=1e-4)
    kept = pd.read_csv(run / "spectrum.csv")["explained_variance"][:k]
    assert_allclose(np.cumsum(reduced.uns["pca"]["variance_ratio"]), kept)
    logs = np.log1p(COUNTS.toarray() / COUNTS.sum(axis=1).A * np.median(COUNTS.sum(axis=1).A))
    assert_allclose((logs - logs.mean(axis=0)) @ reduced.varm["PCs"], scores, atol=1e-4)
    assert_allclose(
        pd.read_csv(run / "projections/raw/k3.csv").iloc[:, 1:4], scores[:, :3], 0, 1e-5
    )
    assert reduced.obs["cell_type"].tolist() == CELLS.obs["cell_type"].tolist()
    assert (reduced.layers["counts"] != COUNTS).nnz == 0


@pytest.mark.system
def test_scanpys_neighbors_runs_on_it(reduced):
    scanpy.pp.neighbors(reduced)
    found = reduced.obsp["distances"].tolil().rows
    expected = NearestNeighbors(n_neighbors=14).fit(reduced.obsm["X_pca"]).kneighbors()[1]
    assert np.mean([len({*a} & {*b}) for a, b in zip(found, expected, strict=True)]) > 13.9


@pytest.fixture(scope="module")
def fitted():
    result = analyze(CELLS, **RAW)
    return result, result.transform(CELLS, k=4)


def test_genes_are_matched_by_name_or_by_identifier(fitted, tmp_path):
    result, expected = fitted
    more = cells_of(sp.hstack([COUNTS, COUNTS[:, :50]], "csr"))[:, rng(0).permutation(950)].copy()
    assert_array_equal(result.transform(more, k=4), expected)
    assert_array_equal(result.transform(COUNTS, k=4), expected)
    assert_allclose(result.transform(CELLS.to_df().iloc[:, ::-1], k=4), expected)
    from_file = result.transform(write_folder(tmp_path, more), k=4)
    assert_array_equal(from_file, expected)
    assert from_file.index.get_level_values("barcode").tolist() == CELLS.obs_names.tolist()
    more.var_names = more.var.pop("gene_ids").tolist()
    assert_array_equal(result.transform(more, k=4), expected)


@pytest.mark.parametrize("named_by", ["symbol", "identifier"])
def test_genes_that_share_a_symbol_are_told_apart_in_any_order(fitted, named_by):
    cells, symbols = CELLS.copy(), [f"Gene{j // 2}" for j in range(900)]
    if named_by == "symbol":
        cells.var_names = symbols
    else:
        cells.var = pd.DataFrame({"symbol": symbols}, cells.var["gene_ids"].tolist())
    with using_anndata():
        reversed_genes = cells[:, ::-1].copy()
    assert_array_equal(analyze(cells, **RAW).transform(reversed_genes, k=4), fitted[1])


def test_a_few_genes_that_a_filter_dropped_count_as_zero(fitted):
    result, is_kept = fitted[0], COUNTS.getnnz(axis=0) > 8
    with pytest.warns(UserWarning, match="Genes that the cells lack, which count as zero"):
        scores = result.transform(CELLS[:, is_kept], k=4)
    assert_allclose(scores, result.transform(COUNTS.multiply(is_kept), k=4))


def test_cells_that_are_unlike_the_runs_are_refused(fitted):
    result, renamed = fitted[0], CELLS.copy()
    renamed.var = pd.DataFrame(index=[f"other{j}" for j in range(900)])
    for cells in renamed, CELLS[:, :600]:
        with pytest.raises(InputError, match="the genes do not match"):
            result.transform(cells, k=4)
    logged = cells_of(COUNTS.log1p(), layers={"counts": COUNTS})
    with pytest.raises(InputError, match=r"takes raw counts.*'counts'"):
        result.transform(logged, k=4)
    with pytest.raises(InputError, match="fitted to normalised values"):
        analyze(logged, **RAW).transform(CELLS, k=4)
    with pytest.raises(InputError, match=r"row 0 .*holds NaN"):
        result.transform(cells_of(COUNTS * np.nan), k=4)


@pytest.mark.parametrize("scaling", ["raw", "standardized"])
def test_the_export_is_plain_arithmetic(run, scaling):
    export, X = np.load(run / f"projections/{scaling}/k3.npz"), COUNTS.toarray().astype(float)
    X = np.minimum(np.log1p(export["target_sum"] * X / X.sum(1, keepdims=True)), export["ceiling"])
    scores = (X - export["mean"]) / export["scale"] @ export["components"].T
    assert_allclose(scores.var(axis=0), export["eigenvalues"], rtol=1e-6)
    with warnings.catch_warnings(action="error"):
        ours = load_projection(run / f"projections/{scaling}/k3.npz").transform(COUNTS)
    assert_allclose(ours, scores, atol=1e-9)


@pytest.mark.system
def test_a_table_and_a_10x_folder_go_to_h5ad_too(finished, run, tmp_path):
    export = finished.results / "datasets/a/projections/raw/k2.npz"
    pcashrink("transform", export, finished.folder / "a.csv", "--out", "a.h5ad", cwd=tmp_path)
    expected = load_projection(export).transform(finished.folder / "a.csv")
    assert_allclose(scanpy.read_h5ad(tmp_path / "a.h5ad").obsm["X_pca"], expected, atol=1e-5)
    folder = write_folder(tmp_path / "c", CELLS)
    pcashrink("transform", run / "projection.npz", folder, "--out", "c.h5ad", cwd=tmp_path)
    cells = scanpy.read_h5ad(tmp_path / "c.h5ad")
    assert (cells.X != COUNTS).nnz == 0 and cells.obs_names.tolist() == CELLS.obs_names.tolist()


def test_a_run_on_genes_in_rows_takes_cells_either_way(fitted, tmp_path):
    with using_anndata():
        turned = write_h5ad(tmp_path / "turned.h5ad", CELLS.T)
    result, expected = analyze(turned, transpose=True, **RAW), fitted[1]
    for cells in turned, write_h5ad(tmp_path / "c.h5ad", CELLS), CELLS:
        assert_allclose(result.transform(cells, k=4), expected)
    np.savez(tmp_path / "k4.npz", **result.outputs.answered.export(4))
    pcashrink("transform", "k4.npz", turned, "--out", "r.h5ad", cwd=tmp_path)
    assert_allclose(scanpy.read_h5ad(tmp_path / "r.h5ad").obsm["X_pca"], expected, atol=1e-5)


def test_the_manuals_example_runs():
    variables = {"adata": CELLS[:150, :100].copy()}
    exec(*code_blocks("docs/cells.md", "python"), variables)
    assert variables["adata"].obsm["X_pca"].shape == (150, variables["result"].k)


def test_real_cells_keep_their_types_at_our_k(test_data):
    folder = test_data / "sparse"
    labels = {"labels": folder / "rnamix_celseq2_labels.csv", "target": "mixture"}
    result = analyze(folder / "rnamix_celseq2_10x.h5", scalings="raw", max_k=40, **labels)
    scores = result.transform(folder / "rnamix_celseq2_10x.h5", k=40).to_numpy()
    y = result.outputs.dataset.y

    def accuracy(k):
        near = NearestNeighbors(n_neighbors=15).fit(scores[:, :k]).kneighbors()[1]
        return np.mean(np.eye(7)[y[near]].sum(axis=1).argmax(axis=1) == y)

    assert accuracy(result.k) >= max(map(accuracy, range(1, 41))) - 0.015 > accuracy(30)
