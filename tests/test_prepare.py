"""What becomes of each kind of column and label."""

import re

import numpy as np
import pandas as pd
import pytest
import reading
from reading import notes_of, refused
from support import blob_frame, rng

from pcashrink import InputError

N = 60
DAYS = pd.date_range("2020-01-01", periods=6).repeat(10)


@pytest.fixture
def load(tmp_path):
    def with_columns(columns, target="kind", **keys):
        filled = {name: np.resize(np.array(cells, object), N) for name, cells in columns.items()}
        frame = blob_frame(rows=N, columns=2).assign(**filled)
        return reading.load(tmp_path / "t.csv", frame, target=target, **keys)

    return with_columns


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", range(1, N + 1), "counter"),
        ("n", rng(0).permutation(N), "counter"),
        ("No.", range(500, 500 + 2 * N, 2), "counter"),
        ("PatientId", [7, 9, 1003], "identifier"),
        ("name", [f"p{i}" for i in range(N)], "identifier"),
        ("blank", [""], "empty"),
        ("city", ["a", "b"], "categorical"),
        *(
            ("when", DAYS.strftime(form), "dates")
            for form in (
                "%Y-%m-%d",
                "%d.%m.%Y",
                "%m/%d/%y %H:%M",
                "%d %b %Y",
                "%B %d, %Y",
                "%FT%TZ",
            )
        ),
    ],
)
def test_left_out_with_a_note(load, name, values, reason):
    dataset = load({name: values}, categorical="drop" if name == "city" else "onehot")
    assert dataset.features == ["x0", "x1"]
    assert re.search(f"'{name}': .*{reason}", notes_of(dataset))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("year", range(1960, 1960 + N)),
        ("weight", np.cumsum(rng(0).integers(1, 9, N))),
        ("index", np.linspace(1.3, 1.6, N)),
        ("acid", [1, 2, 3]),
        ("passed", ["TRUE", "false"]),
        ("price", ["$1.50", "$2.25"]),
    ],
)
def test_measurements_stay(load, name, values):
    assert load({name: values}).features == ["x0", "x1", name]


def test_keep_overrides_the_guess(load):
    assert load({"dose": range(N)}, keep=["dose"]).features[-1] == "dose"


def test_one_hot_with_missing_as_a_level(load):
    dataset = load({"pain": ["None", " mild", "?", "", "mild"], "doors": [2, 3, 4, "5more"]})
    assert dataset.features[2:5] == ["pain=(missing)", "pain=None", "pain=mild"]
    assert dataset.X[:5, 2:5].argmax(axis=1).tolist() == [1, 2, 0, 0, 2]
    assert dataset.features[-1] == "doors=5more"


def test_levels_that_differ_by_case_need_a_choice(load):
    sex = {"sex": ["Male", "male", "male", "female"]}
    with pytest.raises(InputError, match="level_case"):
        load(sex)
    assert load(sex, level_case="merge").features[2:] == ["sex=female", "sex=male"]
    assert len(load(sex, level_case="keep").features) == 5


@pytest.mark.parametrize("numbers", [np.linspace(0, 1, N), np.arange(N) % 3])
def test_a_stray_word_is_an_error_with_its_place(load, numbers):
    values = [*numbers[:4], "lost", *numbers[5:]]
    with refused("row 5 (line 6), column 'v' holds 'lost'"):
        load({"v": values})


def test_missing_values(load):
    few = load({"v": ["?", "NA", "", *np.linspace(0, 1, N - 3)]})
    assert few.rows.tolist() == list(range(3, N))
    many = {"v": [1.5, "?", 2.5]}
    with pytest.raises(InputError, match=r"'v' would cost 20 of 60.*missing: median"):
        load(many)
    assert len(load(many, missing="drop").X) == 40
    assert np.isnan(load(many, missing="median").X).sum() == 20  # imputed later, fold by fold


def test_a_class_called_na(load):
    regions = {"kind": ["NA", "EU", "None"]}
    with pytest.raises(InputError, match="relabel"):
        load(regions)
    assert load(regions, relabel={"NA": "NA"}).classes == ["EU", "NA", "None"]


def test_label_spellings(load):
    assert load({"kind": ["yes", "yes.", " yes ", "U.S."]}).describe()["classes"] == {
        "U.S.": 15,
        "yes": 45,
    }
    assert load({"kind": ["10", "2.", "2.0", "2"]}).classes == ["2", "10"]
    genotypes = {"kind": ["Aa", "aa", "b"]}
    with pytest.raises(InputError, match="'Aa', 'aa' differ only by letter case"):
        load(genotypes)
    with pytest.raises(InputError, match="differ only by letter case or form"):
        load({"kind": ["b", "\N{FULLWIDTH LATIN SMALL LETTER B}", "c"]})
    assert load(genotypes, relabel={"aa": "Aa"}).classes == ["Aa", "b"]
    assert load(genotypes, relabel={"aa": "aa"}).classes == ["Aa", "aa", "b"]


@pytest.mark.parametrize("values", [np.linspace(0, 1, 20), rng(0).integers(18, 90, N)])
def test_a_continuous_target_is_kept_as_numbers(load, values):
    dataset = load({"kind": values})
    assert (dataset.classes, dataset.features) == ([], ["x0", "x1"])
    assert dataset.y.tolist() == np.resize(values, N).tolist()
    assert dataset.describe()["target_is"] == "continuous"
    assert "continuous" in notes_of(dataset)
    assert len(load({"kind": values}, target_is="classes").classes) == len(set(values))


def test_groups_rare_classes_and_duplicates_are_reported(load):
    columns = {
        "x0": [1.5, 2.5],
        "x1": [1.5, 2.5, 4.5],
        "who": [1, 2, 5],
        "kind": ["rare"] + ["a"] * 59,
    }
    description = load(columns, groups="WHO").describe()
    assert [description[key] for key in ("features", "groups", "duplicate_rows")] == [2, 3, 54]
    assert "'rare'" in " ".join(description["notes"])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"v": [1.5, "inf"]}, "row 2 (line 3), column 'v' holds infinity"),
        ({"x0": [1], "x1": [2]}, "no column varies"),
        ({"kind": ["a"]}, "one class"),
        ({"kind": [f"p{i}" for i in range(N)]}, "almost every row"),
        ({"v": [f"{i / 2} {'kg' if i % 3 else 'g'}" for i in range(N)]}, "use one unit"),
    ],
)
def test_refused(load, columns, message):
    with refused(message):
        load(columns)
