"""`analyze` and its `Result`, beside scikit-learn and beside the other interfaces."""

import gc
import pickle
import re
import tempfile
import threading
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support import blob_frame, blobs, rng

from pcashrink import BudgetPCA, InputError, analyze, choose_k
from pcashrink.measures.predictions import Predictions


@pytest.fixture
def messy():
    frame = blob_frame().assign(site=np.resize(["north", "south", "east", None], 120))
    frame.insert(0, "sample_id", [f"S{number}" for number in range(120)])
    frame.loc[::11, "x2"] = np.nan
    return frame


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine, load_diabetes])
def test_every_interface_gives_one_k(load, tmp_path):
    X, y = load(return_X_y=True, as_frame=True)
    X.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    result = analyze(X.assign(y=y), target="y", seed=3)
    fitted = BudgetPCA(max_accuracy_loss=0.01, random_state=3).fit(X, y)
    others = {
        "array": analyze(X.to_numpy(), y.to_numpy(), seed=3).k,
        "file": analyze(tmp_path / "t.csv", target="y", seed=3).k,
        "choose_k": choose_k(X, y, random_state=3).set_index("rule")["k"]["accuracy"],
        "BudgetPCA": fitted.n_components_,
        "answer.json": result.answer["k"],
    }
    assert others == dict.fromkeys(others, result.k)
    assert (fitted.sentence_, fitted.certified_) == (result.sentence, result.certified)
    assert fitted.scaling_ == result.answer["scaling"]


def test_a_target_brings_the_commands_scaling_and_no_target_keeps_raw():
    X, y = load_wine(return_X_y=True)
    scores = {
        scaling: cross_val_score(make_pipeline(step, KNeighborsClassifier()), X, y).mean()
        for scaling, step in {"default": BudgetPCA(), "raw": BudgetPCA(scaling="raw")}.items()
    }
    assert scores["raw"] < 0.75 < 0.93 < scores["default"]
    assert BudgetPCA().fit(X).scaling_ == choose_k(X)["scaling"][0] == "raw"


def test_a_frame_with_text_and_gaps_is_read_as_its_file_is(messy, tmp_path):
    messy.to_csv(tmp_path / "t.csv", index=False)
    of_frame, of_file = (
        analyze(data, target="kind", missing="median") for data in (messy, tmp_path / "t.csv")
    )
    assert of_frame.notes == of_file.notes
    assert any("Left out 'sample_id'" in note for note in of_frame.notes)
    assert of_frame.answer == of_file.answer
    for name in of_frame.tables:
        assert_frame_equal(of_frame.tables[name], of_file.tables[name], check_exact=True)


def test_values_stand_for_columns_even_where_rows_are_dropped(messy):
    frame = messy.assign(who=np.arange(120) // 3).sample(frac=1, random_state=0)
    by_name = analyze(frame, target="kind", groups="who")
    by_value = analyze(frame.drop(columns=["kind", "who"]), frame["kind"], groups=[*frame["who"]])
    assert by_name.tables["folds"]["row"].nunique() == 109
    for name in "folds", "accuracy":
        assert_frame_equal(by_value.tables[name], by_name.tables[name])


def test_the_index_of_a_joined_frame_makes_no_groups():
    joined = pd.concat([blob_frame(rows=60, seed=seed) for seed in range(3)])
    assert analyze(joined, target="kind").notes == []


def test_queries_may_be_given_as_values():
    X, queries = np.split(blobs(300, 8)[0], [250])
    recall = analyze(X, queries=queries, scalings="raw").tables["neighbors"]["recall"]

    def nearest(rows, among):
        return np.argsort(np.linalg.norm(rows[:, None] - among, axis=2))[:, :10]

    pca = PCA(3).fit(X)
    true, found = nearest(queries, X), nearest(pca.transform(queries), pca.transform(X))
    assert recall[2] == pytest.approx(np.mean(list(map(np.isin, true, found))))


def test_transform_reads_raw_rows_and_takes_any_k(messy):
    frame = messy.dropna().assign(x0=lambda rows: 1000 * rows["x0"])
    result = analyze(frame, target="kind", goals={"accuracy": 0.3})
    encoded = pd.get_dummies(frame.drop(columns=["sample_id", "kind"]), dtype=float)
    expected = make_pipeline(StandardScaler(), PCA()).fit_transform(encoded)
    assert result.k < 7
    for k in None, 7:
        scores = result.transform(frame[frame.columns[::-1]], k)
        assert scores.index.equals(frame.index)
        assert_allclose(abs(scores), abs(expected[:, : k or result.k]), atol=1e-9)
    for k in 0, 99:
        with pytest.raises(InputError, match="ask for k between 1 and 8"):
            result.transform(frame, k)


def test_a_table_is_computed_when_it_is_first_read_and_only_then():
    fits = []

    class Counted(KNeighborsClassifier):
        def fit(self, X, y):
            fits.append(X.shape[1])
            return super().fit(X, y)

    X, y = blobs()
    result = analyze(X, y, classifiers=Counted(), cv=KFold(3), scalings="raw")
    assert "accuracy" in result.tables and "search" not in result.tables
    assert len(result.tables["shrinkage"]) == 6
    assert fits == []
    table = result.tables["accuracy"]
    assert result.tables["accuracy"] is table
    assert sorted(fits) == sorted([1, 2, 3, 4, 5, 6] * 3)
    predicted = cross_val_predict(make_pipeline(PCA(2), KNeighborsClassifier()), X, y, cv=KFold(3))
    assert table["accuracy"][1] == pytest.approx(np.mean(predicted == y))
    assert result.tables["folds"]["fold"].tolist() == [0] * 40 + [1] * 40 + [2] * 40


@pytest.mark.parametrize("kind", ["array", "frame", "file"])
def test_a_later_change_to_the_data_does_not_reach_the_result(kind, tmp_path):
    X, path = blobs()[0], tmp_path / "X.npy"
    expected = PCA().fit(X).explained_variance_ratio_.cumsum()
    np.save(path, X)
    frame = pd.DataFrame(X, copy=False)
    result = analyze({"array": X, "frame": frame, "file": path}[kind], scalings="raw")
    for rows in X, np.load(path, mmap_mode="r+"):
        rows[:, 0] *= 100
    assert_allclose(result.tables["spectrum"]["explained_variance"], expected)


def test_its_temporary_files_go_with_it(tmp_path):
    np.save(tmp_path / "X.npy", blobs()[0])
    (temporary := tmp_path / "temporary").mkdir()
    result = analyze(tmp_path / "X.npy", temp_folder=temporary)
    assert pickle.loads(pickle.dumps(result)).k == result.k
    assert list(temporary.iterdir())
    del result
    gc.collect()
    with pytest.raises(InputError):
        analyze(tmp_path / "X.npy", aim="accuracy", temp_folder=temporary)
    assert not list(temporary.iterdir())


def test_clean_arrays_need_no_temporary_folder(tmp_path, monkeypatch):
    X, y = blobs()
    expected = choose_k(X, y)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert_frame_equal(choose_k(X, y), expected)


def test_the_plot_and_the_notebook_view_show_the_answer():
    frame = blob_frame().assign(**{"<script>": "same"})
    result = analyze(frame, target="kind", classifiers="lda", scalings="raw")
    figure = result.plot()
    assert isinstance(figure, Figure)
    curves = [line.get_ydata() for line in figure.axes[0].lines if len(line.get_ydata()) == 6]
    assert_allclose(curves[0], result.tables["accuracy"]["accuracy"])
    view = result._repr_html_()
    assert result.sentence in view and "data:image/png" in view
    assert "&lt;script&gt;" in view and "<script" not in view
    assert result.sentence in repr(result)
    assert result.plot("shepard").axes
    with pytest.raises(InputError, match="'frontier' does not apply"):
        result.plot("frontier")
    with pytest.raises(InputError, match="there is no figure 'scre'"):
        result.plot("scre")


def test_a_callers_own_model_reaches_the_page(tmp_path):
    result = analyze(blob_frame(), "kind", classifiers=[SVC(), "lda"], scalings="raw", cv=3)
    assert set(result.tables["accuracy"]["classifier"]) == {"SVC", "lda"}
    assert "SVC" in (result.save(tmp_path) / "report.html").read_text()


FRAME = blob_frame()
GAPPY = FRAME.mask(rng(0).random(FRAME.shape) < 0.01)


@pytest.mark.parametrize(
    ("data", "keys", "message"),
    [
        (FRAME, {"traget": "kind"}, "unknown key 'traget'; did you mean 'target'?"),
        (FRAME, {"target": "knid"}, "`target` names no column: 'knid'"),
        (FRAME, {"goals": {"recall": 90}}, "key `goals.recall`"),
        (FRAME, {"target": [1, 2]}, "give one value for each of 120 rows"),
        (FRAME[::-1], {"target": FRAME["kind"]}, "index in another order"),
        (FRAME, {"sheet": 2}, "'sheet' has no use with `data`"),
        (FRAME, {"bundled": "iris"}, "has the sources 'bundled', 'data'"),
        (FRAME, {"aim": "accuracy"}, "there is no target"),
        (FRAME, {"target": "kind", "classifiers": ["tree"]}, "'tree' is not one of"),
        (FRAME, {"target": "kind", "classifiers": []}, "the list is empty"),
        (GAPPY, {"cv": list(KFold(3).split(GAPPY))}, "some rows were dropped"),
        (np.arange(9), {}, "give real numbers in two dimensions"),
        ("absent.csv", {}, "absent.csv' does not exist"),
        (None, {}, "give the data"),
    ],
)
def test_a_mistake_is_named_at_once(data, keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        analyze(data, **keys)


def test_a_source_may_be_named_in_place_of_the_data(uci, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    uci.add(7, FRAME.to_csv(index=False), kind="Target")
    downloaded = analyze(uci=7, uci_url=uci.url)
    assert_frame_equal(downloaded.tables["accuracy"], analyze(FRAME, "kind").tables["accuracy"])
    assert (tmp_path / "downloads/uci-7.csv").exists()
    assert len(analyze(bundled="wine", scalings="raw").tables["spectrum"]) == 13


def test_the_answer_ranks_no_neighbours_and_has_the_tables_recall(monkeypatch):
    X = rng(0).integers(4, size=(300, 6)).astype(float)  # with many ties
    whole = analyze(X, scalings=["raw"], order="none")
    recall = whole.tables["neighbors"].set_index("k")["recall"]
    monkeypatch.setattr("pcashrink.kernels.knn.neighbors.Ranking", None)
    choices = analyze(X, scalings=["raw"], order="none").tables["choices"].query("k > 0")
    assert choices["recall"].tolist() == recall[choices["k"]].tolist()


def test_folds_side_by_side_change_no_digit():
    X = rng(0).normal(size=(330, 300))
    y = X[:, 0] + X[:, 1] > 0
    one, two = (analyze(X, y, scalings=["raw"], cv={"repeats": 1}, n_jobs=n) for n in (1, 2))
    assert one.answer == two.answer
    assert all(
        one.tables[name].equals(two.tables[name]) for name in ("accuracy", "methods", "ppca")
    )


def test_only_so_many_folds_are_worked_on_at_once_as_there_is_room_for(monkeypatch):
    X = rng(0).normal(size=(200, 150))
    monkeypatch.setattr("pcashrink.core.squat.SIDE_BY_SIDE_CELLS", 2 * X.size)
    workers, on_fold = set(), Predictions.on_fold

    def watched(self, fold):
        workers.add(threading.current_thread().name)
        return on_fold(self, fold)

    monkeypatch.setattr(Predictions, "on_fold", watched)
    analyze(X, X[:, 0] > 0, scalings=["raw"], n_jobs=8).tables["accuracy"]
    assert len(workers) == 2


def test_models_leave_the_callers_warning_filters_as_they_were():
    class Forgetful(SVC):
        def fit(self, X, y):
            warnings.resetwarnings()
            return super().fit(X, y)

    X, before = rng(0).normal(size=(60, 3)), list(warnings.filters)
    assert len(analyze(X, X[:, 0] > 0, classifiers=[Forgetful()], n_jobs=2).tables["accuracy"])
    assert warnings.filters == before != []


def test_held_scores_give_the_accuracy_that_moments_give(monkeypatch):
    X = rng(0).normal(size=(900, 100)) * 0.97 ** np.arange(100)
    y = X[:, 0] + X[:, 30] > 0
    held = analyze(X, y).tables["accuracy"]
    monkeypatch.setattr("pcashrink.core.squat.MOST_SQUAT_CELLS", 0)
    pd.testing.assert_frame_equal(analyze(X, y).tables["accuracy"], held)


def test_scores_that_are_not_held_give_the_same_pairs(monkeypatch):
    X = rng(0).normal(size=(200, 8)) * 0.7 ** np.arange(8)
    names = "shrinkage", "pairs", "collisions"
    held = dict(zip(names, map(analyze(X).tables.get, names), strict=True))
    monkeypatch.setattr("pcashrink.core.analysis.MOST_HELD_CELLS", 0)
    computed = analyze(X).tables
    for name in names:
        pd.testing.assert_frame_equal(computed[name], held[name], rtol=1e-9, atol=1e-12)
