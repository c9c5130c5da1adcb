"""projection.npz serves every k and scaling that a page offers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler
from support import pcashrink, rng

from pcashrink import analyze, load_projection

X = rng(0).normal(size=(300, 8)) * 0.4 ** np.arange(8)
FRAME = pd.DataFrame(X, columns=list("abcdefgh"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    result = analyze(FRAME, aim="shrinkage", goals={"shrinkage": 0.6}, max_k=7)
    assert 1 < result.k < 7 and result.answer["scaling"] == "standardized"
    folder = result.save(tmp_path_factory.mktemp("any_k"), export=2)
    FRAME.to_csv(folder / "rows.csv", index=False)
    return folder, result.k


def expected(k, scaling):
    return PCA(k).fit_transform(StandardScaler(with_std=scaling != "raw").fit_transform(X))


@pytest.mark.parametrize("scaling", [None, "raw", "standardized"])
def test_every_k_agrees_with_scikit_learn(folder, scaling):
    projection = load_projection(folder[0] / "projection.npz", scaling)
    assert projection.transform(FRAME).shape[1] == projection.k == folder[1]
    for k in range(1, 8):
        assert_allclose(projection.transform(FRAME, k), expected(k, scaling), atol=1e-9)
    with pytest.raises(ValueError, match=r"ask for k between 1 and 7$"):
        projection.transform(FRAME, 8)


def test_the_plain_arrays_are_still_those_at_the_answers_k(folder):
    p = np.load(folder[0] / "projection.npz")
    scores = (X - p["mean"]) / p["scale"] @ p["components"].T
    assert_allclose(scores, expected(folder[1], "standardized"), atol=1e-9)
    assert len(p["eigenvalues"]) == folder[1]


@pytest.mark.parametrize("out", ["scores.npy", "scores.h5ad"])
def test_the_command_takes_a_larger_k_under_the_other_scaling(folder, out):
    arguments = "projection.npz", "rows.csv", "--out", out, "--k", "7", "--scaling", "raw"
    pcashrink("transform", *arguments, cwd=folder[0])
    if out.endswith(".npy"):
        scores = np.load(folder[0] / out)
    else:
        data = pytest.importorskip("anndata").read_h5ad(folder[0] / out)
        scores = data.obsm["X_pca"]
        assert_allclose(data.uns["pca"]["variance"], PCA(7).fit(X).explained_variance_)
    assert_allclose(scores, expected(7, "raw"), atol=1e-6)


def test_an_export_at_one_k_says_where_to_find_more(folder):
    path = folder[0] / "projections/raw/k2.npz"
    with pytest.raises(ValueError, match=r"between 1 and 2, or give a new run's projection\.npz"):
        load_projection(path).transform(FRAME, 3)
    with pytest.raises(ValueError, match="holds no projection of standardized columns"):
        load_projection(path, "standardized")
