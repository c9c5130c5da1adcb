"""Cells that are easily misread give the right numbers, or a question that names its key."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from reading import load, notes_of, refused
from support import blob_frame, rng

N = 40
FRAME = blob_frame(rows=N, columns=3)
X = FRAME.iloc[:, :3].to_numpy()
WORDS = ["".join(word) for word in rng(0).choice(list("abcdefgh"), (N, 6))]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.csv"


def with_column(values):
    return FRAME.assign(v=np.resize(np.array(values, dtype=object), N))


def test_a_cell_may_span_lines_or_be_very_long(path):
    notes = [f'{word}, "so" they say,\nand, more, still, {word}' for word in WORDS]
    notes[3] = "w " * 300_000
    assert_array_equal(load(path, FRAME.assign(note=notes), target="kind").X, X)
    spaces = with_column([f"a{' ' * 300_000}b", *"cd" * 20])
    assert_array_equal(load(path, spaces, target="kind").X, X)


@pytest.mark.parametrize("mark", ["<0.01", "-", "#DIV/0!", ".", "n.d.", "> 50", "—"])
@pytest.mark.parametrize("marked", [1, 6, 20])
def test_numbers_with_marks_are_never_categories(path, mark, marked):
    frame = with_column([0.5, 1.25, 2.5, 4.75, *[mark] * marked])
    with refused(f"row 5 (line 6), column 'v' holds {mark!r}"):
        load(path, frame, target="kind")
    dataset = load(path, target="kind", missing_values=(mark,), missing="median")
    assert_array_equal(np.isnan(dataset.X[:, 3]), frame["v"] == mark)


@pytest.mark.parametrize(
    "levels",
    [[0, 1, 2, "3+"], ["<20", "20-39", ">39"], ["3G", "4G", "5G"], ["-", "+"], ["1. a", "2. b"]],
)
def test_scales_stay_categories(path, levels):
    features = load(path, with_column(levels), target="kind").features
    assert features[3:] == sorted(f"v={level}" for level in levels)


@pytest.mark.parametrize("unit", [" mm", "mm", " kg/m2", "°C", " µg/L", " days", " %"])
def test_one_unit_in_every_cell(path, unit):
    frame = FRAME.assign(**{name: FRAME[name].astype(str) + unit for name in ("x0", "x1", "x2")})
    assert_array_equal(load(path, frame, target="kind").X, X)
    assert_array_equal(load(path, frame.to_csv(index=False, header=False), target="column_4").X, X)


def test_a_currency_code_is_a_unit(path):
    dataset = load(path, with_column(["CHF 1.50", "CHF 1'200.00", "CHF -3.10"]), target="kind")
    assert dataset.X[:3, 3].tolist() == [1.5, 1200, -3.1]


@pytest.mark.parametrize("cells", [["ND"] * 8 + [0.5, 1.5], ["ND", 12, 30, 44], ["1:0.5", "1:-1"]])
def test_few_numbers_among_marks_are_no_categories_either(path, cells):
    with refused(f"column 'v' holds {cells[0]!r}"):
        load(path, with_column(cells), target="kind")


def test_a_first_row_of_marks_is_no_header(path):
    text = FRAME.to_csv(index=False).replace("\n", "\nn.d.,n.d.,n.d.,a\n", 1)
    with refused("row 1 (line 2), column 'x0' holds 'n.d.'"):
        load(path, text, target="kind")


def test_two_currencies_are_refused(path):
    with refused("use one unit"):
        load(path, with_column(["$1.50", "-$2.00", "€3.10"]), target="kind")


@pytest.mark.parametrize("mark", [-9999, 999, -99.9, 1e30, -32768])
def test_a_far_off_value_is_a_question(tmp_path, mark):
    values = np.where(np.arange(N) % 10 == 4, mark, X[:, 0])
    for name, content in (
        ("t.csv", FRAME.assign(x0=values)),
        ("t.npy", np.c_[values, X].astype("f4")),
    ):
        with refused("row 5") as caught:
            load(tmp_path / name, content)
        spelt = re.search(r"missing_values: \[(.+?)\]", str(caught.value))[1]
        assert float(spelt) == mark
        assert len(load(tmp_path / name, missing_values=(spelt,)).X) == N - 4
        assert len(load(tmp_path / name, missing_values=()).X) == N


@pytest.mark.parametrize(
    "values",
    [
        [0] * 30 + [594, 2174, 3103, 5178, 7688, 14084, 15024, 99999, 99999],
        [*range(17, 91, 3), 99, 99],
        [0, 1, 10, 100, 1000, 10000],
        [0] * 9 + [1000],
    ],
)
def test_long_tails_are_measurements(path, values):
    assert load(path, with_column(values), target="kind").X[:, 3].max() == max(values)


def test_points_between_thousands(path):
    text = "pay;age\n950;31\n1.200;45\n870;28\n2.000;52\n"
    with refused("set `decimal`"):
        load(path, text)
    assert load(path, decimal=",").X[:, 0].tolist() == [950, 1200, 870, 2000]
    assert load(path, text.replace(";31", ";31,5")).X[1, 0] == 1200
    assert load(path, text.replace(";31", ";31.5")).X[1, 0] == 1.2
    assert load(path, text.replace("50;", ".500;").replace("70;", ".700;")).X[1, 0] == 1.2
    sheet = pd.DataFrame({"pay": [950, 1.234, 870], "age": [31, 45, 28]})
    assert load(path.with_suffix(".xlsx"), sheet).X[1, 0] == 1.234


def test_levels_are_spelt_as_loosely_as_labels(path):
    dataset = load(
        path, with_column(["café", "café", "cafe\u0301", "café.", "U.S."]), target="kind"
    )
    assert dataset.features[3:] == ["v=U.S.", "v=café"]
    assert dataset.X[:, 3:].sum(axis=0).tolist() == [8, 32]


def test_codes_become_categories_on_request(path):
    dataset = load(path, with_column([10, 2, 7, "", -1]), categories=("V",), missing_values=("-1",))
    assert dataset.features[-4:] == ["v=(missing)", "v=10", "v=2", "v=7"]


@pytest.mark.parametrize(
    "spell",
    [
        lambda row: str(row.tolist()),
        lambda row: str(tuple(row.tolist())),
        lambda row: str(list(row)),
        lambda row: "{" + ",".join(map(str, row)) + "}",
        lambda row: " ".join(map(str, row)),
        lambda row: np.array2string(row, max_line_width=20),
    ],
)
@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_list_in_a_cell_is_a_vector(path, spell, separator):
    vectors = np.c_[X, X + 1].round(4)
    frame = pd.DataFrame({"e": map(spell, vectors), "n": X[:, 0], "word": WORDS})
    text = frame.to_csv(sep=separator, index=False)
    assert_array_equal(load(path, text).X, np.c_[X[:, 0], vectors])
    assert_array_equal(load(path, metric="cosine").X, vectors)
    assert_array_equal(load(path, vectors="E").X, vectors)


def test_faulty_vectors(path):
    lists = [str(row) for row in X.tolist()]
    with refused("row 3 (line 4), column 'v' holds '[1, 2]'"):
        load(path, with_column([*lists[:2], "[1, 2]", *lists[3:]]))
    with refused("cut short"):
        load(path, with_column(["[0.1 0.2 ... 0.3]"]))
    with refused("set `vectors`"):
        load(path, with_column(lists).assign(w=lists), metric="cosine")


def test_the_types_of_parquet(tmp_path):
    frame = FRAME.assign(
        x0=[Decimal(str(value)) for value in FRAME["x0"]],
        raw=[bytes([200 + i % 3]) for i in range(N)],
        tags=[["a"] * (i % 3) for i in range(N)],
        tokens=[list(range(i % 7)) for i in range(N)],
        record=[{"a": i} for i in range(N)],
        nothing=None,
        day=pd.date_range("2020-01-01", periods=N).date,
        e=[None, *(X[1:] + 1)],
    )
    dataset = load(tmp_path / "t.parquet", frame, target="kind")
    assert_array_equal(dataset.X, np.c_[X, X + 1][1:])
    for name in "raw", "tags", "tokens", "record", "nothing", "day":
        assert repr(name) in notes_of(dataset)


def test_arff_integers_and_dates(tmp_path):
    header = (
        "@relation r\n@ATTRIBUTE 'x 0' INTEGER\n@attribute x1 integer [0,9]\n@attribute x2 real\n"
    )
    header += '@attribute kind {a,b,c}\n@attribute day date "dd MMM"\n@data\n'
    rows = FRAME.assign(day="'03 May'").to_csv(index=False, header=False)
    dataset = load(tmp_path / "t.arff", header + rows, target="kind")
    assert_array_equal(dataset.X, X)
    assert "'day': dates" in notes_of(dataset)
    with refused("line 48"):
        load(tmp_path / "t.arff", header + rows + "1,2,oops,a,?\n", target="kind")
