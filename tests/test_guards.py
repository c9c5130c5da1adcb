"""It takes two signs to leave a column out, and a number in an odd form is still a number."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reading import labels_of, load, notes_of, refused, save
from sklearn.linear_model import Ridge
from sklearn.svm import SVC
from support import blob_frame, rng

from pcashrink import InputError, accuracy_curve, choose_k, regression_curve

N = 60
FRAME = blob_frame(rows=N, columns=3)
NUMBERS = FRAME.iloc[:, :3]
IN_TURN = FRAME.sort_values("kind").reset_index(drop=True)
AMOUNTS = rng(0).normal(0, 900, N).round(2)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.csv"


MEASUREMENTS = {
    "wealth": rng(0).permutation(N) + 1,
    "trade": rng(0).choice(70, N, replace=False) + 1,
    "mass": np.sort(rng(0).choice(4000, N, replace=False)) + 2500,
    "dose": np.arange(N) * 25,
    "animal": rng(0).integers(1, 11, N),
    "person": rng(0).poisson(3, N),
    "mouse": rng(0).integers(0, 400, N),
    "subject": rng(0).integers(40, 100, N),
    "index": rng(0).choice(3000, N, replace=False) + 5000,
    "ID": rng(0).integers(18, 45, N),
    "cpu_time_ns": rng(0).integers(7e8, 2e9, N),
    "revenue": np.sort(rng(0).integers(7e8, 2e9, N)),
    "time_us": rng(0).normal(1.2e9, 1e7, N).astype(int),
}


@pytest.mark.parametrize("name", MEASUREMENTS)
@pytest.mark.parametrize("place", [0, 2])
def test_a_measurement_with_one_sign_against_it_stays(path, name, place):
    frame = IN_TURN.copy()
    frame.insert(place, name, MEASUREMENTS[name])
    dataset = load(path, frame, target="kind")
    assert (name in dataset.features, dataset.groups) == (True, None)


def test_the_axis_of_a_life_table_stays_and_the_counter_of_sorted_classes_goes(path):
    age = np.arange(1, N + 1)
    table = pd.DataFrame({"age": age, "alive": np.exp(-age / 30), "dying": np.sin(age / 20)})
    assert load(path, table).features == ["age", "alive", "dying"]
    apart = NUMBERS + 50 * pd.factorize(IN_TURN["kind"])[0][:, None]
    assert "flower" not in load(path, apart.assign(flower=age, kind=IN_TURN["kind"])).features


@pytest.mark.parametrize("seed", [0, 1, 2, 87, 369, 525, 536])
def test_a_percentage_that_predicts_the_class_stays(path, seed):
    random = rng(seed)
    share = np.r_[random.integers(2, 60, 90), random.integers(94, 101, 22)]
    member = share > 90
    member[random.choice(112, 2 + seed % 5, replace=False)] ^= True
    dataset = load(path, blob_frame(rows=112).assign(share=share, kind=member), target="kind")
    assert ("share" in dataset.features, dataset.groups) == (True, None)


@pytest.mark.parametrize("seed", range(10))
def test_series_that_rise_together_are_no_copies_in_any_order(path, seed):
    series = np.cumsum(rng(seed).gamma(4, size=(N, 2)), axis=0).round(3)
    frame = NUMBERS.assign(output=series[:, 0], prices=series[:, 1])
    for rows in frame, frame.sample(frac=1, random_state=0):
        assert "output" in load(path, rows, target="prices").features


@pytest.mark.parametrize("formula", [np.sqrt, np.exp, lambda y: np.log(y + 5), lambda y: 1 / y])
def test_a_formula_of_the_target_is_a_copy(path, formula):
    y = np.sort(rng(0).uniform(1, 9, N)).round(3)
    assert "f" not in load(path, NUMBERS.assign(y=y, f=formula(y)), target="y").features


@pytest.mark.parametrize("name", ["case_number", "Case No.", "record", "animal", "mouse"])
def test_a_number_that_repeats_in_runs_gives_the_groups(path, name):
    subject = np.repeat(np.arange(1, 25), rng(0).integers(2, 6, 24))[:N]
    dataset = load(path, FRAME.assign(**{name: subject}), target="kind")
    assert dataset.X.shape[1] == 3
    assert_array_equal(dataset.groups, subject - 1)


@pytest.mark.parametrize("name", ["subject", "patient_no"])
@pytest.mark.parametrize("subjects", [8, 40])
@pytest.mark.parametrize("target", ["kind", None])
def test_subjects_in_no_order_and_of_any_size_give_the_groups(path, name, subjects, target):
    subject = rng(0).integers(subjects, size=200)
    visits = NUMBERS.take(subject).reset_index(drop=True) + rng(1).normal(0, 0.1, (200, 3))
    frame = visits.assign(kind=subject < subjects // 2, **{name: subject + 1})
    dataset = load(path, frame, target=target, drop=() if target else ("kind",))
    assert dataset.X.shape[1] == 3
    assert_array_equal(dataset.groups, np.unique(subject, return_inverse=True)[1])


@pytest.mark.parametrize("levels", [9, 80])
def test_a_score_that_the_class_and_the_columns_follow_is_no_subject(path, levels):
    score = rng(0).integers(levels, size=300) + 1
    following = score[:, None] + rng(1).normal(0, levels / 10, (300, 3))
    frame = pd.DataFrame(following).add_prefix("x").assign(animal=score)
    dataset = load(path, frame.assign(kind=following[:, 0] > levels / 2), target="kind")
    assert (dataset.features[-1], dataset.groups) == ("animal", None)


def test_text_that_repeats_by_chance_makes_no_groups(path):
    trim = rng(0).choice([f"{a} {b}" for a in "ABCDEFGH" for b in "klmnopq"], N)
    assert load(path, FRAME.assign(trim=trim), target="kind").groups is None
    assert load(path).groups is None


@pytest.mark.parametrize(
    "values",
    [
        np.arange(N) + 1,
        [f"w{chr(97 + row % 26)}{row}" for row in range(N)],
        pd.date_range("2021-01-01", periods=N).strftime("%Y-%m-%d"),
        pd.date_range("2021-01-01", periods=N).strftime("%Y%m%d"),
        pd.factorize(FRAME["kind"])[0],
        ["a" * 1001, "b"] * (N // 2),
    ],
)
def test_each_note_says_how_to_keep_the_column_and_that_works(path, values):
    dataset = load(path, FRAME.assign(v=values), target="kind")
    assert re.search(r"Left out 'v': .* name it in `keep`", notes_of(dataset))
    assert "v" in load(path, target="kind", keep=("v",)).encoding["feature_columns"]


@pytest.mark.parametrize("form", ["%b-%y", "%y-%b", "%b %y", "%B '%y", "%m/%Y", "%YM%m", "%d-%b"])
def test_a_month_is_a_date_however_it_is_spelt(path, form):
    months = pd.date_range("2021-01-01", periods=12, freq="MS").repeat(5).strftime(form)
    assert "Left out 'when': dates" in notes_of(load(path, NUMBERS.assign(when=months)))


def test_seconds_since_1970_are_dates(path):
    seconds = 1_600_000_000 + np.cumsum(rng(0).integers(1, 9999, N))
    assert load(
        path, NUMBERS.assign(seen=seconds, created_at=seconds[::-1], time=np.roll(seconds, 7))
    ).X.shape == (N, 3)


@pytest.mark.parametrize(
    "spelling",
    [
        lambda x: f"({-x:,.2f})" if x < 0 else f"{x:,.2f}",
        lambda x: f"(${-x:,.2f})" if x < 0 else f"${x:,.2f}",
        lambda x: f"$ ({-x:.2f})" if x < 0 else f"$ {x:.2f}",
        lambda x: f"{-x:.2f}-" if x < 0 else f"{x:.2f}",
        lambda x: f"{x:.8e}".replace("e", "D"),
        lambda x: f"{x:.8e}".replace("e", "d"),
    ],
)
def test_other_spellings_of_a_number_are_read(path, spelling):
    dataset = load(path, NUMBERS.assign(v=list(map(spelling, AMOUNTS))))
    assert_allclose(dataset.X[:, 3], AMOUNTS)


@pytest.mark.parametrize(
    "form",
    ["~{:.2f}", "{:.2f} ± 0.3", "R$ {:.2f}", "[{:.2f}]", "np.float64({:.2f})", "{:.2f}×10^3"],
)
def test_numbers_in_an_unknown_form_are_no_identifier(path, form):
    try:
        dataset = load(path, NUMBERS.assign(v=list(map(form.format, abs(AMOUNTS)))))
    except InputError as error:
        assert "column 'v' holds" in str(error)
    else:
        assert_allclose(dataset.X[:, 3], abs(AMOUNTS))


def test_a_numbering_with_a_few_letters_is_an_identifier_and_a_slip_is_an_error(path):
    codes = [*map(str, range(1, 23)), "22b", *map(str, range(23, N))]
    assert load(path, NUMBERS.assign(vial=codes)).X.shape == (N, 3)
    sparse = [f"{number}{'a' * (number % 13 == 0)}" for number in range(100, 100 + 7 * N, 7)]
    assert load(path, NUMBERS.assign(vial=sparse, code=np.roll(sparse, 9))).X.shape == (N, 3)
    with refused("holds '22b'"):
        load(path, NUMBERS.assign(count=[*rng(0).integers(10, 40, N - 1), "22b"]))


def test_long_numbers_that_come_first_with_no_header_are_asked_about(path):
    text = NUMBERS.set_axis(rng(0).integers(10**5, 10**7, N)).to_csv(header=False)
    with refused("column 'column_1' holds"):
        load(path, text)
    assert [load(path, **{key: ("column_1",)}).X.shape[1] for key in ("drop", "keep")] == [3, 4]


VECTORS = rng(0).normal(size=(N, 12)).round(4)
METADATA = pd.DataFrame({"words": rng(1).integers(50, 300, N), "part": ["a", "b"] * (N // 2)})


@pytest.mark.parametrize("more", ["device='cuda:0'", "dtype=torch.float16, grad_fn=<MulBackward0>"])
def test_printed_tensors_are_the_data(path, more):
    printed = [f"tensor({row}, {more})" for row in VECTORS.tolist()]
    assert_array_equal(load(path, METADATA.assign(e=printed), metric="cosine").X, VECTORS)


def test_under_cosine_metadata_is_never_the_data(path):
    wide = pd.concat([METADATA, pd.DataFrame(VECTORS).add_prefix("dim_")], axis=1)
    assert_array_equal(load(path, wide, metric="cosine").X, VECTORS)
    assert load(path, metric="cosine", keep=("part",)).X.shape == (N, 14)
    for unread in [row.tobytes() for row in VECTORS], [f"<Vec({r})>" for r in VECTORS.tolist()]:
        with refused("'e' holds"):
            load(path.with_suffix(".parquet"), METADATA.assign(e=unread), metric="cosine")


@pytest.mark.parametrize("name", [None, "seconds"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_float_index_is_no_dimension(tmp_path, name, metric):
    frame = pd.DataFrame(VECTORS, pd.Index(np.arange(N) / 4, name=name)).add_prefix("d")
    (tmp_path / "shards").mkdir()
    frame.to_parquet(file := tmp_path / "shards/t.parquet")
    frame.rename_axis(None).to_csv(tmp_path / "t.csv")
    for source in tmp_path / "shards", tmp_path / "t.csv", file:
        assert_array_equal(load(source, metric=metric).X, VECTORS)


PLAIN = FRAME.to_csv(index=False)
LINES = PLAIN.splitlines()
SPACED = FRAME.to_csv(index=False, sep=" ")
QUOTED = FRAME.to_csv(index=False, quoting=2).splitlines()
SAVED = {
    "utf-16": PLAIN.encode("utf-16"),
    "utf-16, big end first": f"\ufeff{PLAIN}".encode("utf-16-be"),
    "utf-32": PLAIN.encode("utf-32"),
    "whole lines quoted": "\n".join('"' + line.replace('"', '""') + '"' for line in QUOTED),
    "padded with commas": "\n".join(
        line.replace(",", ";").replace(".", ",") + "," * (at % 4) for at, line in enumerate(LINES)
    ),
    "padded with semicolons": "\n".join(f"{line};;" for line in LINES),
    "savetxt": f"# made by a script\n# {SPACED}",
    "prose above": f"These were taken today.\n\n{SPACED}",
    "stray cells": "\n".join(line + (",,7" if at == 9 else ",,") for at, line in enumerate(LINES)),
    "a title on each page": "\n".join(["Trial", *LINES[:30], "", "Trial", LINES[0], *LINES[30:]]),
}


@pytest.mark.parametrize("way", SAVED)
def test_it_reads_as_the_plain_file_does(path, way):
    dataset = load(path, SAVED[way], target="kind")
    assert (dataset.features, labels_of(dataset)) == (list(NUMBERS), FRAME["kind"].tolist())
    assert_array_equal(dataset.X, NUMBERS)


def test_a_sentence_above_numbers_is_no_header(path):
    np.savetxt(text := io.StringIO(), NUMBERS)
    for prose in (
        "Taken last spring.\n",
        "# Taken last spring.\n",
        "Readings from Delft\n",
        "a b c d e\n",
    ):
        assert load(path, prose + text.getvalue()).X.shape == (N, 3)
        assert load(path).features[0] == "column_1"
    assert load(path, "Mass length width\n\n" + text.getvalue()).features[0] == "Mass"


@pytest.mark.parametrize("between", ["\nYearly\n{header}\n", "Yearly,,,\n{header}\n", "\nYearly\n"])
def test_a_second_table_is_not_more_rows(path, between):
    header, body = NUMBERS.rename(index=lambda row: 1900 + row).to_csv().split("\n", 1)
    with refused("('Yearly') is the title of another table"):
        load(path, f"{header}\n{body}{between.format(header=header)}{body[: body.index('1905')]}")


@pytest.mark.parametrize("first", [0, 1])
def test_labels_with_numbered_rows_go_by_position(path, first):
    labels = FRAME["kind"].rename("x").set_axis(FRAME.index + first).to_csv(quoting=1)
    file = save(path.with_name("y.csv"), labels)
    for names in [f"V{row}" for row in range(N)], FRAME.index + 1:
        dataset = load(path, NUMBERS.set_axis(names).to_csv(), labels=file, target="x")
        assert labels_of(dataset) == FRAME["kind"].tolist()


def targets():
    X, many = rng(0).normal(size=(1500, 6)), rng(1).integers(150, size=1500)
    clusters = X + 3 * rng(2).normal(size=(150, 6))[many]
    ranks = (X[:, 0] + rng(3).normal(size=1500)).argsort().argsort()
    return {
        "150 classes": (clusters, many, False),
        "150 classes of one size": (X, np.arange(1500) % 150, False),
        "50 classes from 101": (clusters[many < 50], many[many < 50] + 101, False),
        "three halves": (X, 0.5 + many % 3 / 2, False),
        "a score from 0 to 149": (X, np.sort(many)[ranks], True),
        "a count": (X, rng(4).geometric(0.04, 1500), True),
        "ages": (X, many % 50 + 18, True),
    }


@pytest.mark.parametrize("case", targets())
def test_a_file_and_the_library_take_a_target_alike(path, case):
    X, y, is_quantity = targets()[case]
    dataset = load(path, pd.DataFrame(X).add_prefix("x").assign(y=y), target="y")
    assert (not dataset.classes) == is_quantity
    assert ("is continuous" if is_quantity else "are taken as classes") in notes_of(dataset)
    scoring = choose_k(X, y, classifiers=["lda"], cv=2)["scoring"][0]
    assert scoring == ("r2" if is_quantity else "accuracy")


def test_the_callers_own_model_says_what_a_few_fractions_are():
    X, codes = NUMBERS.to_numpy(), pd.factorize(FRAME["kind"], sort=True)[0]
    halves = 0.5 + codes / 2
    assert accuracy_curve(X, halves, classifier=SVC()).equals(
        accuracy_curve(X, codes, classifier=SVC())
    )
    assert choose_k(X, halves, classifiers=[Ridge()])["scoring"][0] == "r2"


def test_text_is_no_target_for_regression():
    with refused("no number"):
        regression_curve(NUMBERS, FRAME["kind"])


def test_r2_makes_whole_numbers_a_quantity():
    codes = pd.factorize(FRAME["kind"])[0]
    by_r2 = choose_k(NUMBERS, codes, scoring="r2", classifiers=["lda"], cv=2)
    assert by_r2["scoring"][0] == "r2"
    assert choose_k(NUMBERS, codes, classifiers=["lda"], cv=2)["scoring"][0] == "accuracy"
