"""What the answer's k loses of each column and in which rows, against NumPy and scipy.stats."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from support import rng

from pcashrink import analyze
from pcashrink.folder.tables import read_table

QUICK = {"aim": "shrinkage", "goals": {"shrinkage": 0.3}, "cv": {"folds": 3, "repeats": 1}}


def factors(rows=400, columns=10, noise=0.3, seed=0):
    random = rng(seed)
    signal = random.normal(size=(rows, 3)) @ random.normal(size=(3, columns))
    return 5 + signal + noise * random.normal(size=(rows, columns))


def reference(X, k, scaling="raw", metric="euclidean"):
    """The share kept of each column, each row's T² and Q, and all the components' variances."""
    Z = X / X.std(axis=0) if scaling == "standardized" else X
    if metric == "cosine":
        Z = Z / np.linalg.norm(Z, axis=1, keepdims=True)
    freedom = len(Z) - (metric == "euclidean")
    Z = Z - Z.mean(axis=0) if metric == "euclidean" else Z
    U, s, Vt = np.linalg.svd(Z, full_matrices=False)
    residual = (U[:, k:] * s[k:]) @ Vt[k:]
    kept = 1 - np.sum(residual**2, axis=0) / np.sum(Z**2, axis=0)
    t2 = freedom * np.sum(U[:, :k] ** 2, axis=1)
    return kept, t2, np.sum(residual**2, axis=1), s**2 / freedom


def assert_as_numpy(result, X, **how):
    kept, t2, q, variances = reference(X, result.k, **how)
    assert_allclose(result.tables["columns"]["kept"], kept, atol=1e-6)
    table = result.tables["unusual_rows"]
    beyond = (t2 > table["t2_limit"][0]) | (q > table["q_limit"][0])
    assert sorted(table["row"]) == np.flatnonzero(beyond).tolist()
    assert_allclose(table[["t2", "q"]], np.column_stack([t2, q])[table["row"]], rtol=1e-5)
    return q, variances


@pytest.mark.parametrize("scaling", ["raw", "standardized"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
@pytest.mark.parametrize("shape", [(400, 10), (60, 200)])
def test_both_tables_agree_with_numpy(shape, metric, scaling):
    X = factors(*shape)
    X[0] += rng(1).normal(size=shape[1]) * 0.5
    result = analyze(X, scalings=[scaling], metric=metric, **QUICK)
    assert result.k < min(shape) - 1
    assert_as_numpy(result, X, scaling=scaling, metric=metric)


def test_a_cap_on_k_changes_neither_table():
    whole, capped = (analyze(factors(), max_k=cap, **QUICK) for cap in (None, 4))
    for name in "columns", "unusual_rows", "unusual_values":
        pd.testing.assert_frame_equal(whole.tables[name], capped.tables[name])


def test_a_residual_far_smaller_than_the_rows_keeps_its_digits():
    X = factors(noise=1e-7)
    assert_as_numpy(analyze(X, scalings=["raw"], **QUICK), X)


def test_sparse_rows_agree_with_numpy_and_get_boxs_limit():
    X = sparse.random_array((300, 700), density=0.05, rng=rng(0)).tocsr()
    result = analyze(X, max_k=8, scalings=["raw"], **QUICK)
    q, _ = assert_as_numpy(result, X.toarray())
    scale, freedom = q.var(ddof=1) / (2 * q.mean()), 2 * q.mean() ** 2 / q.var(ddof=1)
    limit = result.tables["unusual_rows"]["q_limit"][0]
    assert limit == pytest.approx(scale * stats.chi2.ppf(0.95, freedom))


def test_one_normal_row_in_twenty_passes_each_limit():
    result = analyze(factors(rows=8_000), scalings=["raw"], **QUICK)
    table, k, n = result.tables["unusual_rows"], result.k, 8_000
    for name in "t2", "q":
        assert np.sum(table[name] > table[f"{name}_limit"]) / n == pytest.approx(0.05, abs=0.008)
    of_new_rows = k * (n - 1) / (n - k) * stats.f.ppf(0.95, k, n - k)
    assert table["t2_limit"][0] == pytest.approx(of_new_rows, rel=2e-3)


def test_with_all_components_nothing_is_lost_and_only_t2_counts():
    X = np.column_stack([rng(0).normal(size=(200, 4)), np.full(200, 0.1)])
    result = analyze(X)
    columns, rows = result.tables["columns"], result.tables["unusual_rows"]
    assert result.k == 4 and columns["kept"].eq(1).all()
    assert len(rows) and rows["q"].eq(0).all() and rows["q_limit"].isna().all()
    kept, *_ = reference(X[:, :4], result.answer["fallback"]["k"])
    assert_allclose(columns["kept_by_fallback"], [*kept, 1])


def test_a_wide_table_with_all_components_has_no_unusual_row():
    result = analyze(rng(0).normal(size=(12, 40)))
    assert result.k == 11
    assert result.tables["unusual_rows"].empty and result.tables["unusual_values"].empty


def test_the_worst_rows_come_first_with_the_values_that_make_them_so():
    X = factors(rows=1_000, noise=0.1)
    frame = pd.DataFrame(X.copy(), columns=list("abcdefghjk"))
    frame.loc[17, "c"] += 4
    frame.loc[300, ["a", "h"]] -= 2
    result = analyze(frame, **QUICK)
    assert result.tables["unusual_rows"]["row"].tolist()[:2] == [17, 300]
    values = result.tables["unusual_values"].query("row in (17, 300)").sort_values("feature")
    assert values[["row", "feature"]].to_numpy().tolist() == [[300, "a"], [17, "c"], [300, "h"]]
    places = [300, 17, 300], [0, 2, 7]
    assert_allclose(values["value"], frame.to_numpy()[places])
    assert_allclose(values["expected"], X[places], atol=0.5)


def test_rows_count_the_users_rows_and_carry_their_id_as_text(tmp_path):
    frame = pd.DataFrame(factors(), columns=list("abcdefghjk"))
    frame.insert(0, "sample_id", [f"{number:04}" for number in rng(0).permutation(400)])
    frame.loc[:9, "a"] = np.nan
    frame.loc[[50, 60], "c"] += [9, 8]
    frame.loc[[50, 60], "sample_id"] = "=1+1", "0007x"
    frame.to_csv(tmp_path / "t.csv")  # with a saved index, which is the poorer identifier
    result = analyze(tmp_path / "t.csv", **QUICK)
    table = result.tables["unusual_rows"]
    assert table["row"].tolist()[:2] == [50, 60]
    assert table["id"].tolist() == frame["sample_id"][table["row"]].tolist()
    file = result.save(tmp_path / "out") / "unusual_rows.csv"
    assert "50,'=1+1," in file.read_text()
    assert read_table(file)["id"].tolist() == table["id"].tolist()


def test_a_frames_index_names_its_rows_and_an_array_has_no_ids():
    frame = pd.DataFrame(factors(), index=[f"plot {n}" for n in range(400)])
    named, plain = (analyze(data, **QUICK).tables["unusual_rows"] for data in (frame, factors()))
    assert named["id"].tolist() == [f"plot {row}" for row in named["row"]]
    assert plain["id"].eq("").all()


def curves(columns, noise=0.01):
    axis, random = np.linspace(0, 1, columns), rng(0)
    peaks = np.exp(-(((axis - np.array([[0.2], [0.5], [0.8]])) / 0.15) ** 2))
    return random.normal(size=(150, 3)) @ peaks + noise * random.normal(size=(150, columns))


@pytest.mark.parametrize(
    ("X", "names", "figure", "ends"),
    [
        (curves(60), [f"{1100 + 2.5 * n} nm" for n in range(60)], "loading_lines", [1100, 1247.5]),
        (curves(60), [f"{4000 - 8 * n} cm-1" for n in range(60)], "loading_lines", [4000, 3528]),
        (curves(60), None, "loading_lines", [1, 60]),
        (curves(60, noise=1), [f"X{400 + n}" for n in range(60)], "loading_lines", [400, 459]),
        (factors(), list("abcdefghjk"), "biplot", []),
        (
            factors(columns=60),
            [f"{c}{d}x" for c in "abcdef" for d in range(10)],
            "top_loadings",
            [],
        ),
        (factors(columns=60), None, None, []),
    ],
)
def test_each_kind_of_data_is_drawn_as_its_field_does(X, names, figure, ends):
    result = analyze(X if names is None else pd.DataFrame(X, columns=names), **QUICK)
    for name in {"biplot", "loading_lines", "top_loadings"} - {figure}:
        with pytest.raises(ValueError, match="does not apply"):
            result.plot(name)
    assert figure is None or result.plot(figure).axes
    if ends:
        line = result.plot(figure).axes[0].lines[1]
        assert line.get_xdata()[[0, -1]].tolist() == ends
        Z = X / X.std(axis=0) if result.answer["scaling"] == "standardized" else X
        first = np.linalg.svd(Z - Z.mean(axis=0))[2][0]
        assert_allclose(np.abs(line.get_ydata()), np.abs(first), atol=1e-9)


def test_a_biplots_arrows_point_along_each_columns_covariance_with_the_scores():
    frame = pd.DataFrame(factors(columns=5), columns=list("abcde"))
    result = analyze(frame, scalings=["raw"], **QUICK)
    arrows = np.array(
        [text.xy for text in result.plot("biplot").axes[0].texts if not text.get_text()]
    )
    covariances = np.cov(frame, result.transform(frame, k=2), rowvar=False)[:5, 5:]
    ratios = arrows[np.argsort(arrows[:, 0])] / covariances[np.argsort(covariances[:, 0])]
    assert_allclose(ratios, ratios[0, 0])
