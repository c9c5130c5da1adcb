"""Rows that are ordered, repeated or synthetic: what is found, and what the folds then are."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from support import rng

import pcashrink
from pcashrink import analyze
from pcashrink.dependence import near_copies

ROWS = 1_200


def drifting(seed, memory=0.97, rows=ROWS, columns=12):
    """AR(1) columns, and an AR(1) number that has nothing to do with them."""
    steps = rng(seed).normal(size=(rows + 300, columns + 1)) * np.sqrt(1 - memory**2)
    values = lfilter([1], [1, -memory], steps, axis=0)[300:]
    return values[:, 1:], values[:, 0]


def noise_series(seed, **shape):
    X, number = drifting(seed, **shape)
    return X, (number > np.median(number)).astype(int)


def readings(seed, noise, subjects=250, each=4, shuffled=True):
    """Each subject has a class that nothing predicts."""
    random = rng(seed)
    X, y = random.normal(size=(subjects, 12)), random.permutation(subjects) % 2
    who = np.repeat(np.arange(subjects), each)
    who = random.permutation(who) if shuffled else who
    return X[who] + noise * random.normal(size=(len(who), 12)), y[who], who


def oversampled(seed, shift=0.0):
    """SMOTE on 80 rows beside 500 of another class; and the two rows that each was made from."""
    random = rng(seed)
    X, y = random.normal(size=(580, 8)), np.repeat([1, 0], [80, 500])
    X[:80, 0] += shift
    first = random.integers(80, size=420)
    second = NearestNeighbors().fit(X[:80]).kneighbors()[1][first, random.integers(5, size=420)]
    made = X[first] + random.random((420, 1)) * (X[second] - X[first])
    return np.vstack([X, made]), np.append(y, np.ones(420, int)), np.column_stack([first, second])


def folds_of(result):
    return result.tables["folds"].pivot(index="repeat", columns="row", values="fold").to_numpy()


def best_score(result, table="accuracy", column="accuracy"):
    return result.outputs.answered[table][column].max()


def are_stretches(folds):
    return bool(np.all(np.diff(folds) >= 0))


def has_note(result, *words):
    return any(all(word in note for word in words) for note in result.notes)


@pytest.mark.parametrize("seed", range(4))
def test_a_series_of_noise_scores_at_chance(seed):
    result = analyze(*noise_series(seed))
    assert has_note(result, "series", "`order: none`")
    assert are_stretches(folds_of(result))
    assert best_score(result) < 0.62
    assert not result.certified
    shuffled = analyze(*noise_series(seed), order="none")
    assert not has_note(shuffled, "series")
    assert best_score(shuffled) > 0.8


def test_a_continuous_series_of_noise_explains_nothing():
    assert best_score(analyze(*drifting(0)), "regression", "r2") < 0.1
    assert best_score(analyze(*drifting(0), order="none"), "regression", "r2") > 0.8


def test_a_series_is_scored_as_scikit_learn_scores_its_stretches():
    X, y = noise_series(0)
    result = analyze(X, y, scalings="raw", classifiers="knn")
    hits = []
    for fold_of in folds_of(result):
        for fold in range(5):
            test = np.flatnonzero(fold_of == fold)
            gap = ROWS // 20
            train = np.r_[0 : max(0, test[0] - gap), test[-1] + 1 + gap : ROWS]
            hits += list(KNeighborsClassifier().fit(X[train], y[train]).predict(X[test]) == y[test])
    assert result.tables["accuracy"]["accuracy"].iloc[-1] == pytest.approx(np.mean(hits), abs=1e-3)


def test_errors_count_stretches_under_a_users_own_splits_too():
    X, y = noise_series(1)
    by_stretch, by_row = (
        pcashrink.accuracy_curve(X, y, cv=TimeSeriesSplit(), order=order)
        for order in ("auto", "none")
    )
    assert by_stretch["accuracy"].tolist() == by_row["accuracy"].tolist()
    assert (by_stretch["accuracy_se"] > 1.5 * by_row["accuracy_se"]).iloc[3:].all()


@pytest.mark.parametrize(
    "spell",
    [
        lambda days: days,
        lambda days: days.tz_localize("Asia/Tokyo"),
        lambda days: days.date,
        lambda days: days.to_period("D"),
        lambda days: days.strftime("%Y-%m-%d"),
        lambda days: days.strftime("%d/%m/%Y"),
        lambda days: days.strftime("%m/%d/%y"),
        lambda days: days.strftime("%d.%m.%Y %H:%M"),
        lambda days: days.strftime("%d-%b-%y"),
        lambda days: days.strftime("%B %d, %Y"),
        lambda days: days.strftime("%a, %d %b %Y %I:%M %p"),
        lambda days: days.strftime("%Y%m%d").astype(int),
        lambda days: (days - pd.Timestamp(0)) // pd.Timedelta(seconds=1),
    ],
)
def test_dates_in_any_spelling_order_shuffled_rows(spell):
    X, y = noise_series(2, rows=600)
    frame = pd.DataFrame(X).add_prefix("x").assign(kind=y)
    frame["date"] = spell(pd.date_range("2019-01-05", periods=600))
    order = rng(0).permutation(600)
    result = analyze(frame.iloc[order], "kind")
    assert has_note(result, "series", "'date'")
    assert are_stretches(folds_of(result)[:, np.argsort(order)])


def test_dates_count_in_the_index_and_when_they_are_dropped():
    X, y = noise_series(2, rows=300)
    frame = pd.DataFrame(X, index=pd.date_range("2020", periods=300, name="day")).add_prefix("x")
    frame = frame.assign(kind=y).sample(frac=1, random_state=0)
    assert has_note(analyze(frame, "kind"), "series", "'day'")
    assert has_note(analyze(frame.reset_index(), "kind", drop="day"), "series", "'day'")


def test_several_series_that_take_turns_are_cut_by_date():
    parts = [noise_series(seed, rows=200) for seed in range(6)]
    days = pd.date_range("2020", periods=200)
    frames = [pd.DataFrame(X).add_prefix("x").assign(kind=y, date=days) for X, y in parts]
    frame = pd.concat(frames, ignore_index=True)
    fold_of = folds_of(analyze(frame, "kind"))[0]
    assert are_stretches(fold_of[np.argsort(frame["date"], kind="stable")])


def test_dates_that_the_rows_do_not_follow_order_nothing():
    frame = load_wine(as_frame=True).frame
    frame["born"] = rng(0).permutation(pd.date_range("1950", periods=len(frame), freq="W"))
    frame["hour"] = [f"{row // 60:02}:{row % 60:02}" for row in range(len(frame))]
    assert not has_note(analyze(frame, "target"), "series")


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer, load_digits])
def test_independent_rows_are_left_alone_however_they_are_sorted(load):
    X, y = load(return_X_y=True)
    column = X[:, X.std(axis=0).argmax()]
    for keys in [np.arange(len(y))], [column], [-column], [y], [column, y], list(X.T[::-1]):
        order = np.lexsort(keys)
        assert not has_note(analyze(X[order], y[order]), "turns this off")


def test_an_enumeration_is_no_series():
    X = np.indices([3] * 7).reshape(7, -1).T
    assert not has_note(analyze(X, X[:, :4].sum(axis=1) > 4), "turns this off")


def test_a_series_is_seen_beside_a_column_that_counts_the_time():
    X, y = noise_series(3)
    assert has_note(analyze(np.c_[np.linspace(1990, 2020, ROWS), X], y), "series")


def test_classes_that_were_recorded_in_turn_each_get_their_stretches():
    X, y = drifting(4)[0], np.repeat([2, 0, 1], ROWS // 3)
    for fold_of in folds_of(analyze(X, y)):
        assert all(are_stretches(fold_of[y == label]) for label in range(3))
        assert (pd.crosstab(fold_of, y) > 0).all(axis=None)


def test_what_the_user_sets_wins():
    X, y = noise_series(0)
    who = np.arange(ROWS) % 50
    grouped = analyze(X, y, groups=who)
    assert not has_note(grouped, "series")
    assert (pd.Series(folds_of(grouped)[0]).groupby(who).nunique() == 1).all()
    own = analyze(X, y, cv=KFold(3, shuffle=True, random_state=0))
    assert not are_stretches(folds_of(own))
    assert are_stretches(folds_of(analyze(*load_breast_cancer(return_X_y=True), order="time")))
    runs = np.arange(ROWS) // 7
    both = folds_of(analyze(X, y, groups=runs, order="time"))
    assert are_stretches(both)
    assert (pd.Series(both[1]).groupby(runs).nunique() == 1).all()


def test_a_stretch_with_one_class_takes_no_part_in_the_auc():
    X = rng(0).normal(size=(500, 3))
    y = ((X[:, 0] + rng(1).normal(size=500) > 0.5) & (np.arange(500) >= 100)).astype(int)
    curve = pcashrink.accuracy_curve(X, y, classifier="lda", cv=KFold(5), scoring="roc_auc")
    risk = cross_val_predict(
        LinearDiscriminantAnalysis(), X, y, cv=KFold(5), method="predict_proba"
    )
    folds = np.split(np.arange(100, 500), 4)
    by_fold = [roc_auc_score(y[rows], risk[rows, 1]) for rows in folds]
    assert curve["roc_auc"].iloc[-1] == pytest.approx(np.mean(by_fold), abs=0.003)


@pytest.mark.parametrize("shuffled", [True, False])
@pytest.mark.parametrize("noise", [0.01, 0.1, 0.25])
def test_repeated_readings_share_a_fold(noise, shuffled):
    X, y, who = readings(0, noise, shuffled=shuffled)
    result = analyze(X, y)
    assert has_note(result, "Near copies", "`duplicates: exact`")
    assert not has_note(result, "series")
    assert (pd.Series(folds_of(result)[0]).groupby(who).nunique() == 1).mean() > 0.98
    assert best_score(result) < 0.6
    assert result.answer["informative"] is False


@pytest.mark.parametrize("shuffled", [True, False])
@pytest.mark.parametrize(
    "key", [{"duplicates": "exact"}, {"duplicates": "apart"}, {"repeated_ids": "ignore"}]
)
def test_near_copies_may_be_let_fall_apart(key, shuffled):
    result = analyze(*readings(0, 0.1, shuffled=shuffled)[:2], **key)
    assert not has_note(result, "turns this off")
    assert best_score(result) > 0.8


def test_near_copies_are_found_among_many_rows_and_beside_exact_ones(monkeypatch):
    monkeypatch.setattr(near_copies, "LEAF_ROWS", 200)
    X, y, who = readings(1, 0.05)
    X, y, who = (np.concatenate([each, each[:100]]) for each in (X, y, who))
    groups = analyze(X, y).outputs.dataset.groups
    assert (pd.Series(groups).groupby(who).nunique() == 1).all()
    assert groups.max() + 1 == 250


def test_a_few_near_copies_of_a_continuous_target_are_found():
    X, y = rng(0).normal(size=(600, 10)), rng(1).normal(size=600)
    X[500:], y[500:] = X[:100] + 0.02 * rng(2).normal(size=(100, 10)), y[:100]
    groups = analyze(X, y).outputs.dataset.groups
    assert np.array_equal(groups[500:], groups[:100])
    assert groups.max() + 1 == 500


def test_tight_classes_are_no_near_copies():
    y = np.arange(400) % 20
    X = 10 * rng(0).normal(size=(20, 6))[y] + 0.1 * rng(1).normal(size=(400, 6))
    assert not has_note(analyze(X, y), "Near copies")


@pytest.mark.parametrize("decimals", [15, 4])
def test_synthetic_rows_are_traced_and_noise_scores_at_chance(decimals):
    X, y, parents = oversampled(0)
    result = analyze(X.round(decimals), y)
    assert has_note(result, "SMOTE", "`duplicates: exact`")
    found = np.sort(result.outputs.dataset.parents, axis=1)
    assert np.mean(found[:580, 0] == found[:580, 1]) > 0.99
    assert (found[580:] == np.sort(parents, axis=1)).all(axis=1).mean() > 0.9
    assert best_score(result) < 0.62
    assert best_score(analyze(X, y, duplicates="exact")) > 0.75


def test_oversampled_rows_score_as_fresh_rows_do():
    X, y, _ = oversampled(1, shift=1.5)
    fresh, fresh_y = rng(9).normal(size=(6_000, 8)), np.arange(6_000) % 2
    fresh[:, 0] += 1.5 * fresh_y
    truth = KNeighborsClassifier().fit(X, y).score(fresh, fresh_y)
    last = analyze(X, y, scalings="raw", classifiers="knn").tables["accuracy"].iloc[-1]
    assert abs(last["accuracy"] - truth) < min(0.07, 2 * last["accuracy_se"])


@pytest.mark.parametrize("kind", ["series", "readings"])
def test_every_interface_finds_the_same(kind):
    X, y = drifting(0, memory=0.8) if kind == "series" else readings(0, 0.05)[:2]
    who = np.arange(len(X)) if kind == "series" else readings(0, 0.05)[2]
    X = X * 0.6 ** np.arange(12)
    y = (pd.Series(X[:, 0] + X[:, 1]).groupby(who).transform("mean") > 0).to_numpy()
    result = analyze(X, y, goals={"accuracy": 0.05})
    choice = pcashrink.choose_k(X, y, max_accuracy_loss=0.05).iloc[0]
    fitted = pcashrink.BudgetPCA(max_accuracy_loss=0.05).fit(X, y)
    assert result.certified
    assert result.k == choice["k"] == fitted.n_components_
    assert result.answer["costs"]["score"] == choice["score"]
    assert ("series" if kind == "series" else "near copies") in choice["note"]
    assert fitted.notes_ == result.notes[-1:]
    plain = pcashrink.BudgetPCA(max_accuracy_loss=0.05, order="none", duplicates="exact")
    assert plain.fit(X, y).notes_ == []
