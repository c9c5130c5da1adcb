from dataclasses import replace

import numpy as np
import pytest
from support import blobs, rng, rotation

from pcashrink.core.pca import fit_pca
from pcashrink.core.projected import Projected
from pcashrink.kernels import work
from pcashrink.kernels.pairs.shrinkage import pair_sums, shrinkage_table
from pcashrink.kernels.theorems import require_theorems, theorem_table

X = blobs(150)[0]


def check(X, pca, scores=None):
    scores = pca.project(X) if scores is None else scores
    shrinkage = shrinkage_table(scores, None, [pair_sums(scores, None)])
    return theorem_table(X, pca, scores, shrinkage)


@pytest.mark.parametrize("max_k", [None, 1, 4])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
@pytest.mark.parametrize("scaling", ["raw", "standardized"])
@pytest.mark.parametrize(
    "table",
    [
        X,
        X + 1e9,
        X * 10.0 ** np.arange(-6, 12, 3),
        np.float32(X[:, :2] @ rng(0).normal(size=(2, 7)) + 100),
        np.float16(X),
        np.c_[X, np.full(150, 7.0)],
        X[:3],
        rng(0).normal(size=(20, 300)),
    ],
)
def test_every_check_holds(table, scaling, metric, max_k):
    result = check(table, fit_pca(table, scaling, metric).first(max_k))
    assert result["holds"].all(), result


def with_components(change):
    return lambda pca: replace(pca, components=change(pca.components))


BROKEN = {
    "theorem_1_inverse": lambda p: replace(
        p, components=p.components[:-1], eigenvalues=p.eigenvalues[:-1], rank=5
    ),
    "theorem_1_collision": with_components(lambda c: c + 0.01 * c[-1]),
    "theorem_2_isometry": with_components(lambda c: 0.999 * c),
    "theorem_2_no_lengthening": with_components(lambda c: 1.001 * c),
    "identity": lambda p: replace(p, eigenvalues=p.eigenvalues * 150 / 149),
    "uncorrelated_scores": with_components(lambda c: rotation(6, 0) @ c),
    "reconstruction_error": lambda p: replace(p, eigenvalues=p.eigenvalues * 150 / 149),
    "eigendecomposition_equals_svd": lambda p: replace(p, eigenvalues=p.eigenvalues * 1.000001),
    "maximum_variance": with_components(lambda c: c[::-1]),
    "minimum_reconstruction_error": with_components(lambda c: c[::-1]),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_projection_fails_its_check(name):
    table = check(X, BROKEN[name](fit_pca(X)))
    with pytest.raises(ArithmeticError, match=name):
        require_theorems(table, "raw")


def test_one_row_that_the_components_miss_is_found_among_many_columns():
    table = rng(0).normal(size=(5_000, 70)) @ rng(1).normal(size=(70, 90))
    pca = fit_pca(table)
    assert check(table, pca)["holds"].all()
    table[3_333, 5] += 0.01
    assert not check(table, pca).set_index("check")["holds"]["theorem_1_inverse"]


def test_a_list_that_stops_early_fails_if_it_misstates_what_it_leaves():
    pca = fit_pca(X).first(3)
    table = check(X, replace(pca, residual_variance=0.0))
    assert set(table["check"][~table["holds"]]) == {"identity", "reconstruction_error"}
    scores = pca.project(X)
    halved = scores.coordinates[:] * np.repeat([1, 0.5], [3, 6])
    table = check(X, pca, replace(scores, coordinates=halved))
    assert {"theorem_1_inverse", "theorem_2_isometry"} <= set(table["check"][~table["holds"]])


def test_shrinking_more_than_the_residuals_allow_fails_both_bounds():
    # The reconstruction is still right, so the residuals are; but every distance is halved.
    pca = fit_pca(X)
    table = check(
        X, replace(pca, components=2 * pca.components), Projected.complete(pca.transform(X) / 2)
    )
    assert {"theorem_3_bound", "tighter_bound"} <= set(table["check"][~table["holds"]])
    assert set(table["check"]) == {*BROKEN, "theorem_3_bound", "tighter_bound"}


@pytest.mark.parametrize("max_k", [None, 3])
def test_the_identity_on_sampled_pairs_allows_for_sampling_and_no_more(max_k, monkeypatch):
    monkeypatch.setattr(work, "WORK_LIMIT", 0)
    large = blobs(2000)[0]
    pca = fit_pca(large).first(max_k)
    assert check(large, pca)["holds"].all()
    table = check(large, replace(pca, eigenvalues=1.1 * pca.eigenvalues)).set_index("check")
    assert not table["holds"]["identity"]
