"""Pure noise must score at chance, and innocent data must be left alone."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from reading import labels_of, load, notes_of, refused, save
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from support import rng

from pcashrink import accuracy_curve, shrinkage_curve
from pcashrink.dependence.copies import first_copies, group_copies
from pcashrink.io.matrix import numeric_matrix

SUBJECTS = 100
SUBJECT = np.tile(np.arange(SUBJECTS), 5)
VISIT = np.repeat(np.arange(5), SUBJECTS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.csv"


def fold_groups(X, y, groups, duplicates):
    return group_copies(X, first_copies(X), y, groups, duplicates)


def noise(rows=SUBJECTS, seed=0):
    frame = pd.DataFrame(rng(seed).normal(size=(rows, 6)).round(4)).add_prefix("x")
    return frame.assign(y=rng(seed + 1).integers(2, size=rows))


def visits():
    frame = noise().take(SUBJECT).reset_index(drop=True)
    frame.iloc[:, :6] += rng(5).normal(0, 0.05, (len(frame), 6)).round(4)
    return frame


def same_partition(first, second):
    return np.array_equal(pd.factorize(np.asarray(first))[0], pd.factorize(np.asarray(second))[0])


def accuracy(dataset):
    splitter = KFold if dataset.groups is None else GroupKFold
    folds = splitter(5, shuffle=True, random_state=0).split(dataset.X, groups=dataset.groups)
    return cross_val_score(KNeighborsClassifier(), dataset.X, dataset.y, cv=folds).mean()


def test_repeated_noise_scores_at_chance(path):
    assert accuracy(load(path, noise().take(SUBJECT), target="y")) < 0.62
    assert accuracy(load(path, target="y", duplicates="apart")) > 0.85
    assert accuracy(load(path, visits().assign(subject_id=SUBJECT), target="y")) < 0.62
    assert accuracy(load(path, target="y", repeated_ids="ignore")) > 0.85


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_first_copies_match_a_dictionary(dtype):
    X = rng(0).choice([-1.0, 1.0, 0.0, -0.0, np.nan], (3000, 20), p=[0.9, 0.04, 0.02, 0.02, 0.02])
    seen = {}
    expected = [seen.setdefault(str((row + 0.0).tolist()), at) for at, row in enumerate(X)]
    assert first_copies(X.astype(dtype)).tolist() == expected


@pytest.mark.parametrize("copied", [20, 200, 800])
@pytest.mark.parametrize("kind", ["continuous", "ratings", "binary"])
@pytest.mark.parametrize("target", ["classes", "continuous", None])
def test_copies_stay_together(copied, kind, target):
    X = rng(0).normal(size=(200, 30))
    X = {"continuous": X[:, :3], "ratings": X[:, :12].round(), "binary": 1.0 * (X > 0)}[kind]
    y = {"classes": rng(1).integers(2, size=200), "continuous": rng(1).random(200)}.get(target)
    rows = np.r_[:200, np.arange(copied) % 200]
    assert same_partition(fold_groups(X[rows], y if y is None else y[rows], None, "auto"), rows)


@pytest.mark.parametrize("rows", [60, 500, 5000])
@pytest.mark.parametrize("levels", [(2, 2, 2), (5, 5, 5, 5), (3, 4, 6, 2, 8)])
@pytest.mark.parametrize("one_hot", [False, True])
def test_coincidences_change_no_fold(rows, levels, one_hot):
    codes = rng(0).integers(levels, size=(rows, len(levels)))
    X = pd.get_dummies(pd.DataFrame(codes).astype(str)) if one_hot else codes
    X = np.asarray(X, dtype=float)
    for y in rng(1).integers(2, size=rows), 1 * (codes[:, 0] > codes[:, 1]), rng(1).random(rows):
        assert fold_groups(X, y, None, "auto") is None


def test_a_stray_copy_changes_no_fold_unless_asked():
    X = rng(0).normal(size=(150, 4))[np.r_[:150, 3, 9]]
    assert fold_groups(X, None, None, "auto") is None
    assert fold_groups(X, None, None, "together")[-2:].tolist() == [3, 9]


def test_copies_join_the_groups_that_they_span():
    rows, groups = rng(0).integers(900, size=400), rng(1).permutation(400) // 2
    links = coo_array((np.ones(400), (groups, 200 + rows)), shape=(1100, 1100))
    expected = connected_components(links, directed=False)[1][groups]
    X = rng(2).normal(size=(900, 3))[rows]
    joined = fold_groups(X, None, groups, "auto")
    assert same_partition(joined, expected)
    assert pd.Series(groups).groupby(joined).min().is_monotonic_increasing  # folds go by the codes
    X[np.unique(groups, return_index=True)[1]] = 0
    assert fold_groups(X, None, groups, "auto") is groups
    with refused("link all groups"):
        fold_groups(X, None, groups, "together")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("PatientID", 5000 + 7 * SUBJECT),
        ("subject", SUBJECT),
        ("participant", [f"P{s:03}" for s in SUBJECT]),
        ("Tier", [f"m{s}" for s in SUBJECT]),
        ("Tier", SUBJECT + 1),
        ("who", ["".join(word) for word in rng(0).choice(list("abcdefg"), (SUBJECTS, 9))[SUBJECT]]),
        ("name", [f"rec_S{s:02}_{v + 1}" for s, v in zip(SUBJECT, VISIT, strict=True)]),
        ("file", [f"s{s}-visit{v}.wav" for s, v in zip(SUBJECT, VISIT, strict=True)]),
        ("subject_id", [f"{'sS'[v % 2]}{s}" for s, v in zip(SUBJECT, VISIT, strict=True)]),
    ],
)
def test_an_identifier_that_repeats_becomes_the_groups(path, name, values):
    frame = visits().assign(visit_id=VISIT, **{name: values}).sample(frac=1, random_state=0)
    dataset = load(path, frame, target="y")
    assert dataset.features == [f"x{i}" for i in range(6)]
    assert same_partition(dataset.groups, SUBJECT[frame.index])
    assert re.search(f"'{name}'.* are the groups", notes_of(dataset))


def test_a_doubtful_or_dropped_identifier_still_groups(path):
    numbers = rng(0).choice(10**6, SUBJECTS)[SUBJECT]
    assert same_partition(load(path, visits().assign(mrn=numbers), target="y").groups, SUBJECT)
    dropped = load(path, visits().assign(id=SUBJECT), target="y", drop=("id",))
    assert same_partition(dropped.groups, SUBJECT)


def test_groups_ignore_letter_case(path):
    frame = visits().assign(g=[f"{'sS'[v % 2]}{s}" for s, v in zip(SUBJECT, VISIT, strict=True)])
    assert same_partition(load(path, frame, target="y", groups="g").groups, SUBJECT)
    assert load(path, target="y", groups="g", level_case="keep").groups.max() == 2 * SUBJECTS - 1


def test_what_only_looks_like_a_subject_makes_no_groups(path):
    frame = noise(500).assign(y=SUBJECT % 6)
    by_class = [f"kind{y}_{row}" for row, y in enumerate(frame["y"])]
    by_plate = [f"plate{row // 50}_{row % 50}" for row in range(500)]
    frame = frame.assign(class_id=frame["y"], name=by_class, well=by_plate, site_id=VISIT % 2)
    assert load(path, frame, target="y").groups is None


@pytest.mark.parametrize(
    "values",
    [
        np.arange(100) + 5001,
        np.arange(100)[::-1] + 37,
        rng(0).permutation(100) + 2001,
        np.sort(rng(0).choice(250, 100, replace=False)) + 800,
        rng(0).choice(130, 100, replace=False) + 800,
        np.sort(rng(0).choice(10**5, 100, replace=False)),
        np.arange(100) * 10,
        pd.date_range("1990-01-01", periods=100, freq="MS").strftime("%Y%m"),
        pd.date_range("1990-01-01", periods=100, freq="9D").strftime("%Y%m%d"),
    ],
)
def test_a_counter_is_no_feature(path, values):
    dataset = load(path, noise().sort_values("y").assign(n=values), target="y")
    assert "n" not in dataset.features
    assert "'n'" in notes_of(dataset)


@pytest.mark.parametrize("rows", [15, 100, 2000])
@pytest.mark.parametrize("spread", [10, 60, 900, 10**5])
def test_whole_measurements_stay_although_they_decide_the_class(path, rows, spread):
    values = rng(rows).integers(spread, size=rows) + 18
    frame = noise(rows).assign(v=values, y=values > np.median(values))
    for order in frame, frame.sort_values("y"):
        dataset = load(path, order, target="y")
        assert (dataset.features[-1], dataset.groups) == ("v", None)


def test_a_planned_series_of_doses_stays(path):
    dose = np.repeat(np.arange(1, 21), 5)
    for y in dose > 10, dose + rng(0).normal(0, 0.1, 100):
        dataset = load(path, noise().assign(dose=dose, y=y), target="y")
        assert (dataset.features[-1], dataset.groups) == ("dose", None)


CLASSES = np.arange(100) % 3
AMOUNTS = rng(3).uniform(1, 9, 100).round(3)


@pytest.mark.parametrize(
    ("y", "copies"),
    [
        (CLASSES, {"code": 10 - 2.5 * CLASSES}),
        (CLASSES, {"word": np.array(["u", "v", "w"])[CLASSES]}),
        (CLASSES, {"code": np.where(np.arange(100) < 9, np.nan, CLASSES)}),
        (CLASSES, {f"is{code}": code == CLASSES for code in range(3)}),
        (AMOUNTS, {"cents": 100 * AMOUNTS, "log": np.log(AMOUNTS)}),
    ],
)
def test_a_copy_of_the_target_is_no_feature(path, y, copies):
    dataset = load(path, noise().assign(y=y, **copies), target="y")
    assert dataset.X.shape == (100, 6)
    assert "a copy of the target" in notes_of(dataset)
    assert load(path, target="y", keep=tuple(copies), missing="median").X.shape[1] > 6


def test_a_trait_of_one_class_is_a_feature(path):
    frame = noise().assign(y=CLASSES, feathers=CLASSES == 0, close=CLASSES + AMOUNTS / 100)
    assert load(path, frame, target="y").features[-2:] == ["feathers", "close"]


@pytest.mark.parametrize(
    ("ours", "theirs", "ids", "target"),
    [
        ("sample", "Sample", [f"S{i}" for i in range(100)], "y"),
        ("sample", "sample", [f"S{i}" for i in range(100)], None),
        ("", "barcode", [f"S{i}" for i in range(100)], "y"),
        ("code", "code", rng(0).choice(10**6, 100, replace=False), "y"),
    ],
)
@pytest.mark.parametrize("name", ["y.csv", "y.xlsx"])
def test_labels_are_joined_on_a_shared_identifier(path, name, ours, theirs, ids, target):
    frame = noise().assign(y=np.array(["a", "b", "c"])[CLASSES])
    labels = pd.DataFrame({theirs: ids, "y": frame.pop("y")})
    frame.insert(0, ours, ids)
    file = save(path.with_name(name), labels[2:].sample(frac=1, random_state=0))
    dataset = load(path, frame[:-3], labels=file, target=target)
    assert dataset.rows.tolist() == list(range(2, 97))
    assert (labels_of(dataset), dataset.X.shape[1]) == (labels["y"][2:97].tolist(), 6)


def test_labels_of_subjects_spread_over_their_visits(path):
    frame = visits().assign(subject=SUBJECT)
    file = save(path.with_name("y.csv"), frame[["subject", "y"]][:SUBJECTS][::-1])
    dataset = load(path, frame.drop(columns="y"), labels=file, target="y")
    assert_array_equal(dataset.y, frame["y"])
    assert same_partition(dataset.groups, SUBJECT)


def test_identifiers_that_disagree_are_never_matched_by_position(path):
    frame = noise().assign(id=[f"S{i}" for i in range(100)])
    file = save(path.with_name("y.csv"), frame[["id", "y"]].assign(id="x" + frame["id"]))
    with refused("spell 'id' alike"):
        load(path, frame.drop(columns="y"), labels=file, target="y")
    save(file, pd.concat([frame, frame[:1].assign(y=7)])[["id", "y"]])
    with refused("gives 'S0' two labels"):
        load(path, labels=file, target="y")


@pytest.mark.parametrize(
    ("first", "rest", "is_header"),
    [
        ("species", "a b", True),
        ("0", "a b", True),
        ("grade", "1 2", True),
        ("a", "a b", False),
        ("A", "a b", False),
        ("0", "1 2", False),
    ],
)
def test_one_label_too_many(tmp_path, first, rest, is_header):
    file = save(tmp_path / "y.txt", "\n".join([first, *rest.split() * 10]))
    X = rng(0).normal(size=(20, 3))
    if is_header:
        assert labels_of(load(tmp_path / "X.npy", X, labels=file)) == rest.split() * 10
    else:
        with refused("21 labels for 20 rows"):
            load(tmp_path / "X.npy", X, labels=file)


def test_a_header_does_not_stand_in_for_a_lost_label(tmp_path):
    file = save(tmp_path / "y.txt", "\n".join(["label", *"ab" * 10]))
    with refused("20 labels for 21 rows"):
        load(tmp_path / "X.npy", rng(0).normal(size=(21, 3)), labels=file)


@pytest.mark.parametrize("name", ["X.npy", "X.npz", "X.parquet"])
def test_vectors_keep_their_labels_queries_and_judgments(tmp_path, name):
    X, y = rng(0).normal(size=(30, 4)).astype("f4"), ["NA", *"ab" * 14, "a"]
    np.savez(tmp_path / "X.npz", X)
    content = {"X.npy": X, "X.parquet": pd.DataFrame({"id": range(30), "e": list(X)})}.get(name)
    dataset = load(
        tmp_path / name,
        content,
        metric="cosine",
        labels=save(tmp_path / "y.txt", "\n".join(y)),
        queries=save(tmp_path / "q.npy", X[:2]),
        relevance=save(tmp_path / "r.csv", "query,row\n0,0\n0,5\n1,29\n"),
    )
    assert_array_equal(dataset.X, X[1:])
    assert labels_of(dataset) == y[1:]
    assert dataset.relevance.tolist() == [[0, 4, 1], [1, 28, 1]]


def test_an_array_is_mapped_and_not_copied(tmp_path):
    X = rng(0).normal(size=(50, 4)).astype("f2")
    dataset = load(tmp_path / "t.npy", X, labels=save(tmp_path / "y.npy", CLASSES[:50]))
    assert not dataset.X.flags.owndata and not dataset.X.flags.writeable
    assert np.shares_memory(numeric_matrix(X), X)


def test_the_library_uses_no_hidden_value():
    X, hidden = rng(0).normal(size=(100, 3)), np.ma.masked_equal(CLASSES, 2)
    with refused("X is a masked array"):
        shrinkage_curve(np.ma.masked_greater(X, 1))
    with refused("y is a masked array"):
        accuracy_curve(X, hidden)
    with refused("groups is a masked array"):
        accuracy_curve(X, CLASSES, groups=hidden)
    assert shrinkage_curve(np.ma.masked_greater(X, 99)).equals(shrinkage_curve(X))


def test_the_library_reads_sparse_frames():
    X = rng(0).poisson(0.5, (20, 3))
    kinds = {0: pd.SparseDtype(int, 0), 1: pd.SparseDtype(float, 1.0)}
    assert_frame_equal(shrinkage_curve(pd.DataFrame(X).astype(kinds)), shrinkage_curve(X))
    with refused("holds NaN"):
        shrinkage_curve(pd.DataFrame(np.where(X, X, np.nan)).astype(pd.SparseDtype(float)))
