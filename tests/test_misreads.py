"""Headers, totals and stray quotes never pass for samples, and no sample passes for one of them."""

import csv
import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from reading import labels_of, load, notes_of, refused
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


@pytest.mark.parametrize("kind", ["faults", "guards"])
def test_the_listed_cases(test_data, kind):
    folder = test_data / kind
    with (folder / "cases.tsv").open() as file:
        cases = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert len(cases) > 20
    for case in cases:
        keys = json.loads(case["settings"], parse_int=str)
        if "labels" in keys:
            keys["labels"] = folder / keys["labels"]
        try:
            dataset = load(folder / case["file"], **keys)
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
