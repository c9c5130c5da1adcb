"""Files as people save them give the clean file's result, or a message that names the cause."""

import csv
import gzip
from datetime import datetime
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
import reading
from numpy.testing import assert_array_equal
from reading import labels_of, notes_of, refused
from support import blob_frame

from pcashrink import InputError
from pcashrink.io import limits
from pcashrink.io.read.text import delimited
from pcashrink.io.read.workbook import sheet_rows

FRAME = blob_frame(rows=30, columns=3)
CLEAN = FRAME.to_csv(index=False)
BODY = CLEAN.partition("\n")[2]
write = partial(FRAME.to_csv, index=False)
load = partial(reading.load, target="kind")


def assert_clean(dataset):
    assert_array_equal(dataset.X, FRAME.iloc[:, :3])
    assert_array_equal(labels_of(dataset), FRAME["kind"])
    assert dataset.rows[0] == 0
    assert dataset.groups is None


SPELLINGS = {
    "clean": CLEAN,
    "tabs": write(sep="\t"),
    "bars": write(sep="|"),
    "aligned": FRAME.to_string(index=False),
    "spaces after commas": CLEAN.replace(",", ", "),
    "decimal commas": write(sep=";", decimal=","),
    "quoted decimal commas": write(decimal=","),
    "decimal commas between spaces": write(sep=" ", decimal=","),
    "all quoted": write(quoting=csv.QUOTE_ALL),
    "true minus": CLEAN.replace("-", "−"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("a\n", "a\n\n,,,\n") + "\n\n",
    "title": "Plants, by kind\n\n" + CLEAN,
    "padded title": "Plants,,,\nExported 2020-01-01,,,\n" + CLEAN,
    "long title": "All the plants that we measured\n" + write(sep=" "),
    "comments": "# plants\n# x in cm, y in cm, z in cm, no unit, no more\n" + CLEAN,
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas below the header": "x0,x1,x2,kind\n" + BODY.replace("\n", ",\n"),
    "target in capitals": CLEAN.replace("kind", " KIND "),
    "pandas index": FRAME.to_csv(),
    "R row names": FRAME.set_axis(range(101, 131)).to_csv(sep=" ", index_label=False),
    "numbered columns": "0,1,2,kind\n" + BODY,
    "a row of units": "x0,x1,x2,kind\ncm,cm,cm,text\n" + BODY,
    "units, but none for text": "x0,x1,x2,kind\ncm,-,%,\n" + BODY,
    "groups above the names": "size,,weight,\nx0,x1,x2,kind\n" + BODY,
    "footnotes": CLEAN + "\nSource: our own survey\n* dry weight, in g\n",
    "a comment among the rows": CLEAN.replace("a\n", "a\n# second day\n", 1),
    "two files end to end": FRAME[:9].to_csv(index=False) + FRAME[9:].to_csv(index=False),
    "totals": "name," + FRAME.rename(index="p{}".format).to_csv()[1:] + "Total,1,2,3,a\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_same_result_as_the_clean_file(tmp_path, spelling):
    assert_clean(load(tmp_path / "t.csv", SPELLINGS[spelling]))


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_no_header(tmp_path, mark):
    assert_clean(load(tmp_path / "t.data", mark + BODY, target="column_4"))


def test_a_first_row_with_one_number_is_no_title(tmp_path):
    dataset = load(tmp_path / "t.csv", ",12\n" + "1.5,3\n2.5,7\n" * 4, target=None)
    assert dataset.rows.tolist() == list(range(1, 9))


def test_other_formats(tmp_path):
    assert_clean(load(tmp_path / "t.csv.gz", gzip.compress(CLEAN.encode())))
    assert_clean(load(tmp_path / "t.txt", CLEAN.encode("utf-16"), encoding="utf-16"))
    FRAME.to_excel(tmp_path / "t.XLSX", startrow=2, startcol=1, index=False, engine="openpyxl")
    assert_clean(load(tmp_path / "t.XLSX"))
    assert_clean(load(tmp_path / "t.parquet", FRAME))
    lists = pd.DataFrame({"v": list(FRAME.iloc[:, :3].to_numpy()), "kind": FRAME["kind"]})
    assert_clean(load(tmp_path / "v.parquet", lists))
    columns = "".join(f"@attribute x{i} numeric\n" for i in range(3))
    arff = f"% t\n@relation t\n{columns}@attribute kind {{a,b,c}}\n@data\n{BODY}"
    assert_clean(load(tmp_path / "t.arff", arff))


@pytest.mark.parametrize("header", [True, False])
def test_samples_in_columns(tmp_path, header):
    text = FRAME.rename(index="s{}".format).T.to_csv(header=header)
    assert_clean(load(tmp_path / "t.csv", text, transpose=True))


@pytest.mark.parametrize("name", ["y.npy", "y.txt", "y.csv"])
def test_an_array_with_labels(tmp_path, name):
    np.save(tmp_path / "X.npy", FRAME.iloc[:, :3].to_numpy().T)
    np.save(tmp_path / "y.npy", FRAME["kind"].to_numpy(str))
    FRAME["kind"].to_csv(tmp_path / "y.txt", index=False, header=False)
    FRAME["kind"].to_csv(tmp_path / "y.csv", index=False)
    assert_clean(reading.load(tmp_path / "X.npy", labels=tmp_path / name, transpose=True))
    with refused("labels for 3 rows"):
        reading.load(tmp_path / "X.npy", labels=tmp_path / name)


def test_several_sheets_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        FRAME[:5].to_excel(book, sheet_name="Pilot", index=False)
        FRAME.to_excel(book, sheet_name="Main", index=False)
    with pytest.raises(InputError, match=r"`sheet`.*'Pilot', 'Main'"):
        load(tmp_path / "t.xlsx")
    assert_clean(load(tmp_path / "t.xlsx", sheet="main"))
    assert_clean(load(tmp_path / "t.xlsx", sheet=2))


def test_an_empty_column_of_a_workbook(tmp_path):
    dataset = load(tmp_path / "t.xlsx", FRAME.assign(notes=None))
    assert_clean(dataset)
    assert "'notes': empty" in notes_of(dataset)


def test_a_sheets_cells_are_read_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.sheet_state = "hidden"
    book.active.append(["not", "this"])
    sheet = book.create_sheet("Data")
    book.create_sheet("Empty")
    book.active = sheet
    sheet.append([])
    cells = [1, 2.5, 1e20, True, "007", "#DIV/0!", datetime(2020, 1, 2), datetime(2020, 1, 2, 3)]
    sheet.append([None, *cells])
    book.save(tmp_path / "t.xlsx")
    empty, filled = sheet_rows(tmp_path / "t.xlsx", None, True, [])
    assert empty == [""] * 9
    assert list(map(str, filled)) == ["", *map(str, cells)]


def test_a_stray_cell_in_a_sheets_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match=r"'Sheet'.*far from the table"):
        load(tmp_path / "t.xlsx")


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["Plants", "Measured in May", "By us"]}).to_excel(
            book, sheet_name="Read me", index=False
        )
        FRAME.to_excel(book, sheet_name="Data", index=False)
    assert_clean(load(tmp_path / "t.xlsx"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "empty"),
        ("t.csv", CLEAN.replace("kind", "type"), "the columns are 'x0', 'x1', 'x2', 'type'"),
        ("t.csv", CLEAN + "1,2,3,a,5\n", "line 32 has 5 cells"),
        ("t.csv", CLEAN + BODY * 20 + "1,2,3,a,5\n", "line 632 has 5 cells"),
        ("t.csv", "1,oops,3,a\n" + BODY, "set `header`"),
        ("t.csv", "v;kind\n1,234;a\n2,345;b\n3,456;a\n", "set `decimal`"),
        ("t.csv", CLEAN + '1,2,3,"a\n', "quotes"),
        ("t.csv", "größe".encode("cp1252") + CLEAN.encode(), "set `encoding`"),
        ("t.xlsx", CLEAN, "extension"),
        ("t.parquet", CLEAN, "extension"),
        ("t.npy", CLEAN, "extension"),
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:-20], "save the file again"),
        ("t.dta", b"\0\1", "Stata files (.dta) are not read"),
        ("t.json.gz", b"\0\1", "JSON files"),
        ("t.csv", "1,1:5,3:1\n0,2:1,3:2\n1,1:1,2:7\n", "libsvm"),
    ],
)
def test_messages(tmp_path, name, content, message):
    with refused(message) as caught:
        load(tmp_path / name, content)
    assert "\n" not in str(caught.value)


def test_the_decimal_key_settles_thousands(tmp_path):
    text = "v;kind\n1,234;a\n2,345;b\n3,456;a\n"
    assert load(tmp_path / "t.csv", text, decimal=".").X[0, 0] == 1234
    assert load(tmp_path / "t.csv", text, decimal=",").X[0, 0] == 1.234
    shown = load(tmp_path / "t.csv", "v;kind\n1.234,5;a\n2,5;b\n3.456;a\n")
    assert shown.X[:, 0].tolist() == [1234.5, 2.5, 3456]


def test_pickles_are_never_loaded(tmp_path):
    np.save(tmp_path / "t.npy", np.array([[{}]]))
    with pytest.raises(InputError, match="pickled"):
        load(tmp_path / "t.npy")


def test_size_is_refused_before_parsing(tmp_path, monkeypatch):
    FRAME.to_parquet(tmp_path / "t.parquet")
    FRAME.to_excel(tmp_path / "t.xlsx")
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    monkeypatch.setattr(limits, "CELLS", 100)
    monkeypatch.delattr(delimited, "read_csv")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="the limit is 100;"):
            load(path)


@pytest.mark.parametrize(
    ("name", "target", "shape", "classes"),
    [
        ("iris.data", "column_5", (150, 4), 3),
        ("breast-cancer-wisconsin.data", "column_11", (683, 9), 2),
        ("ecoli.data", "column_9", (336, 7), 8),
        ("seeds_dataset.txt", "column_8", (210, 7), 3),
        ("winequality-red.csv", "quality", (1599, 11), 6),
        ("kaggle_Iris.csv", "species", (150, 4), 3),
        ("Raisin_Dataset.xlsx", "Class", (900, 7), 2),
        ("glass.arff", "Type", (214, 9), 6),
        ("Rice_headerless.arff", "column_8", (3810, 7), 2),
        ("penguins.csv", "species", (342, 5 + 3 + 3), 3),
        ("Dry_Bean_decimal_comma.csv", "Class", (13611, 16), 7),
    ],
)
def test_real_files(test_data, name, target, shape, classes):
    drop = ["column_1"] if name.startswith("breast") else []
    dataset = load(test_data / "tables" / name, target=target, drop=drop)
    assert (dataset.X.shape, len(dataset.classes)) == (shape, classes)
