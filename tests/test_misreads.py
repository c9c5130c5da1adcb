"""Files that are easily misread give the right numbers, or a question that names its key."""

import csv
import json
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from reading import labels_of, load, notes_of, save
from support import blob_frame, rng

from pcashrink import InputError

N = 40
FRAME = blob_frame(rows=N, columns=3)
X = FRAME.iloc[:, :3].to_numpy()
NAMES = [f"p{i}" for i in range(N)]
WORDS = ["".join(word) for word in rng(0).choice(list("abcdefgh"), (N, 6))]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.csv"


def with_column(values):
    return FRAME.assign(v=np.resize(np.array(values, dtype=object), N))


def refused(message):
    return pytest.raises(InputError, match=re.escape(message))


@pytest.mark.parametrize("kind", ["faults", "guards"])
def test_the_listed_cases(test_data, tmp_path, kind):
    folder = test_data / kind
    with (folder / "cases.tsv").open() as file:
        cases = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert len(cases) > 20
    for case in cases:
        keys = json.loads(case["settings"], parse_int=str)
        if "labels" in keys:
            keys["labels"] = folder / keys["labels"]
        copy = save(tmp_path / case["file"], (folder / case["file"]).read_bytes())
        try:
            dataset = load(copy, **keys)
        except InputError as error:
            assert case["or_stop_naming"] and case["or_stop_naming"] in str(error), case["file"]
            continue
        shape = ",".join(map(str, [*dataset.X.shape, len(dataset.classes)]))
        assert re.fullmatch(case["shape"].replace("*", r"\d+"), shape), case["file"]


@pytest.mark.parametrize(
    ("header", "body", "index"),
    [
        ([410, 443, 490, 560], rng(0).random((N, 4)), None),
        ([4000.5, 3800.25, 3650.0], rng(0).random((N, 3)), WORDS),
        ([2019, 2020], rng(0).integers(10**5, size=(N, 2)), WORDS),
        ([1990, 2000, 2005], np.sort(rng(0).uniform(0, 10**5, (N, 3))), WORDS),
        ([410, 443, 490, 560, 665], rng(0).integers(3000, size=(N, 5)), NAMES),
        ([7157, 672, 1956, 348], rng(0).random((N, 4)), NAMES),
        (range(12), rng(0).integers(12, size=(N, 12)), None),
        (["400 nm", "410 nm", "420 nm"], rng(0).random((N, 3)), None),
    ],
)
def test_numbers_that_name_columns_are_no_sample(path, header, body, index):
    frame = pd.DataFrame(body, pd.Index(index or range(N), name="name"), list(header))
    dataset = load(path, frame.to_csv(index=index is not None))
    assert dataset.features == list(map(str, header))
    assert_array_equal(dataset.X, body)


def test_rows_that_all_rise_have_no_header(path):
    body = np.sort(rng(0).random((N, 12)))
    assert_array_equal(load(path, pd.DataFrame(body).to_csv(index=False, header=False)).X, body)


def test_a_first_line_far_from_the_rest_is_a_question(path):
    text = "7157,672,1956\n" + pd.DataFrame(X).to_csv(index=False, header=False)
    with refused("set `header`"):
        load(path, text)
    assert (len(load(path, header=True).X), len(load(path, header=False).X)) == (N, N + 1)


def test_two_levels_of_names(path):
    columns = pd.MultiIndex.from_tuples([("left", "x"), ("left", "y"), ("right", "x")])
    dataset = load(path, pd.DataFrame(X, pd.Index(NAMES, name="who"), columns).to_csv())
    assert dataset.features == ["left x", "left y", "right"]
    assert_array_equal(dataset.X, X)


def summed(frame, label, how="sum"):
    return frame.iloc[:, 1:].agg([how]).round(2).assign(name=label)[frame.columns]


SALES = pd.DataFrame({"name": NAMES, **pd.DataFrame((abs(X) + 1).round(2)).add_prefix("x")})
HALVES = SALES[:25], SALES[25:]


@pytest.mark.parametrize(
    "parts",
    [
        [SALES, summed(SALES, "Gesamt")],
        [SALES, summed(SALES, "")],
        [summed(SALES, "World"), SALES],
        [HALVES[0], summed(SALES, "All"), HALVES[1]],
        [SALES, summed(SALES, "Moyenne", "mean"), summed(SALES, "Écart", "std")],
        [SALES, summed(SALES, "Σ"), summed(SALES, "Ø", "mean"), summed(SALES, "top", "max")],
        [SALES, summed(SALES, "合計").assign(x2=SALES["x2"].mean())],
        [SALES, summed(SALES, "Suma"), pd.DataFrame({"name": ["Fuente: encuesta"]})],
        [HALVES[0], summed(HALVES[0], "North"), HALVES[1], summed(HALVES[1], "South")],
        [summed(HALVES[0], "North"), HALVES[0], summed(HALVES[1], "South"), HALVES[1]],
        [HALVES[0], summed(HALVES[0], "N"), HALVES[1], summed(HALVES[1], "S"), summed(SALES, "NS")],
    ],
)
@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_rows_that_sum_up_others_are_left_out_and_named(tmp_path, name, parts):
    whole = pd.concat(parts, ignore_index=True)
    dataset = load(tmp_path / name, whole)
    assert_array_equal(dataset.X, SALES.iloc[:, 1:])
    assert whole["name"][dataset.rows].tolist() == NAMES
    for row in set(whole.index) - set(dataset.rows):
        assert f"row {row + 1} " in notes_of(dataset)


@pytest.mark.parametrize("seed", range(30))
def test_no_sample_passes_for_a_total(path, seed):
    random = rng(seed)
    shape = random.integers(8, 60), random.integers(1, 6)
    draws = random.poisson(0.4, shape), random.integers(1, 6, shape), random.lognormal(0, 2, shape)
    frame = pd.DataFrame(draws[seed % 3]).add_prefix("x")
    assert len(load(path, frame, missing_values=()).X) == len(frame)


@pytest.mark.parametrize("quote", ['"a', '"', '"5 inch'])
@pytest.mark.parametrize("rows", [[0], [5, 20], [3, 4, 30]])
def test_a_stray_quote_swallows_no_rows(path, quote, rows):
    frame = FRAME.assign(site=np.where(FRAME.index.isin(rows), "QUOTE", "b"))
    tabs = frame.to_csv(sep="\t", index=False).replace("QUOTE", quote)
    assert_array_equal(load(path, tabs, target="kind").X[:, :3], X)
    with refused(f"line {rows[0] + 2} opens a quote"):
        load(path, tabs.replace("\t", ","), target="kind")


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


def test_an_empty_column_of_a_workbook(tmp_path):
    dataset = load(tmp_path / "t.xlsx", FRAME.assign(notes=None), target="kind")
    assert_array_equal(dataset.X, X)
    assert "'notes': empty" in notes_of(dataset)


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": WORDS}).to_excel(book, sheet_name="Read me", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False)
    assert_array_equal(load(tmp_path / "t.xlsx", target="kind").X, X)


def test_annotations_on_both_axes(path):
    turned = FRAME.set_axis(NAMES).T
    turned.insert(0, "family", ["u", "v", "u", ""])
    dataset = load(path, turned.to_csv(), transpose=True, target="kind")
    assert_array_equal(dataset.X, X)
    assert labels_of(dataset) == FRAME["kind"].tolist()
    assert "'family'" in notes_of(dataset)
    turned.insert(0, "start", [100, 2000, 30000, ""])
    with refused("`drop` all that are no samples"):
        load(path, turned.to_csv(), transpose=True, target="kind")
    assert_array_equal(load(path, transpose=True, target="kind", drop=("Start", "x2")).X, X[:, :2])
    with refused("set `transpose`"):
        load(path, target="kind")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.dta", b"\0\1", "Stata files (.dta) are not read"),
        ("t.jsonl.gz", b"\0\1", "JSON files"),
        ("t.txt", "1 1:0.5 3:-1\n0 2:1 3:2\n1 1:1 2:7\n", "libsvm"),
        ("t.csv", "1,1:5,3:1\n0,2:1,3:2\n1,1:1,2:7\n", "libsvm"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, content, message):
    with refused(message):
        load(tmp_path / name, content)
