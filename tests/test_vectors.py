"""Collections of vectors, queries and judgments, as people save them."""

import gzip
import json
import shutil
import tracemalloc
from functools import partial

import h5py
import ml_dtypes
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import reading
from numpy.testing import assert_array_equal
from reading import labels_of, save
from safetensors.numpy import save_file
from support import rng

from pcashrink import InputError
from pcashrink.config.reading import ReadOptions
from pcashrink.io import limits
from pcashrink.io.vectors import collection
from pcashrink.io.vectors.collection import holds_vectors, mapped_copy, open_vectors

X = rng(0).normal(size=(60, 5)).astype(np.float32)
COSINE = ReadOptions(metric="cosine")
load = partial(reading.load, metric="cosine")


def fvecs(path, rows):
    np.c_[np.full(len(rows), rows.shape[1], "i4").view("f4"), rows.astype("f4")].tofile(path)


def parquet(path, rows):
    texts = [f"text {number}" for number in range(len(rows))]
    frame = pd.DataFrame({"id": range(len(rows)), "text": texts, "score": 0.5, "emb": list(rows)})
    frame.to_parquet(path, row_group_size=11)


def fixed_lists(path, rows):
    lists = pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
    pq.write_table(pa.table({"emb": lists}), path)


def tensors(path, rows):
    pq.write_table(pa.table({"emb": pa.FixedShapeTensorArray.from_numpy_ndarray(rows)}), path)


def fbin(path, rows):
    path.write_bytes(np.array(rows.shape, "<u4").tobytes() + rows.astype("<f4").tobytes())


def hdf5(path, rows):
    with h5py.File(path, "w") as file:
        file["embeddings"], file["id"] = rows, [f"d{number}" for number in range(len(rows))]


def json_lines(path, rows):
    records = ({"id": n, "about": {"a": 1}, "emb": row.tolist()} for n, row in enumerate(rows))
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))


def packed_lists(path, rows):
    text = "\r\n\r\n".join(json.dumps(row.tolist()) for row in rows)
    path.write_bytes(gzip.compress(text.encode("utf-8-sig")))


PRECISIONS = {"a.fvecs": "f4", "a.fbin": "f4", "a.jsonl": "f8", "lists.JSONL.gz": "f8"}
WRITERS = {
    "a.fbin": fbin,
    "a.hdf5": hdf5,
    "a.jsonl": json_lines,
    "lists.JSONL.gz": packed_lists,
    "a.npy": np.save,
    "by_column.npy": lambda path, rows: np.save(path, np.asfortranarray(rows)),
    "big_endian.npy": lambda path, rows: np.save(path, rows.astype(rows.dtype.newbyteorder(">"))),
    "a.npz": lambda path, rows: np.savez(path, ids=np.arange(len(rows)), emb=rows),
    "packed.npz": lambda path, rows: np.savez_compressed(path, np.asfortranarray(rows)),
    "a.safetensors": lambda path, rows: save_file({"emb": rows, "bias": rows[0]}, path),
    "a.fvecs": fvecs,
    "a.parquet": parquet,
    "fixed.parquet": fixed_lists,
    "tensor.parquet": tensors,
    "wide.parquet": lambda path, rows: pd.DataFrame(rows).add_prefix("d").to_parquet(path),
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(collection, "BLOCK_CELLS", 35)


def queries_in(path, documents=X):
    suffix = ".npy" if isinstance(documents, np.ndarray) else ".csv"
    return load(path.with_name(f"documents{suffix}"), documents, queries=path).queries


def write_shards(folder, name, rows, count=12):
    for number, part in enumerate(np.split(rows, count)):
        WRITERS[name](folder / f"shard_{number}_{name}", part)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_mapped_in_its_own_precision(tmp_path, name, dtype):
    rows = X.astype(PRECISIONS.get(name, dtype))
    WRITERS[name](tmp_path / name, rows)
    (tmp_path / "shards").mkdir()
    shutil.copy(tmp_path / name, tmp_path / "shards")
    dataset = load(tmp_path / "shards", queries=tmp_path / name)
    assert isinstance(dataset.X, np.memmap)
    assert_array_equal(dataset.X, rows, strict=True)
    assert_array_equal(dataset.queries, rows, strict=True)


def test_bfloat16_and_integers_are_read_exactly(tmp_path):
    for rows in (X.astype(ml_dtypes.bfloat16), (40 * X).astype(np.int8)):
        save_file({"emb": rows}, tmp_path / "a.safetensors")
        assert_array_equal(load(tmp_path / "a.safetensors").X, rows.astype("f4"))


@pytest.mark.parametrize("name", ["a.npy", "a.parquet"])
def test_shards_come_in_natural_order_without_strays(tmp_path, name):
    write_shards(tmp_path, name, X)
    WRITERS[name](tmp_path / f"shard_12_{name}", X[:0])
    for stray in ("README.md", "texts.jsonl", "_SUCCESS", f"._shard_1_{name}"):
        (tmp_path / stray).write_text("no shard")
    np.save(tmp_path / "queries.npy", X[:4])
    assert_array_equal(load(tmp_path, queries=tmp_path / "queries.npy").X, X)
    with pytest.raises(InputError, match=r"'queries.npy' beside|mixes \.npy and \.parquet"):
        load(tmp_path)


@pytest.mark.parametrize("name", ["a.npy", "a.parquet", "a.fvecs", "a.safetensors", "a.jsonl"])
@pytest.mark.parametrize(
    ("cells", "value", "message"),
    [(3, np.nan, "holds NaN in column 3"), (0, -np.inf, "holds infinity"), (..., -0.0, "is all z")],
)
def test_a_bad_vector_is_named_by_file_and_row(tmp_path, name, cells, value, message):
    rows = X.astype("f2")
    rows[49, cells] = value
    write_shards(tmp_path, name, rows, count=3)
    with pytest.raises(InputError, match=rf"shard_2_{name}, row 9 \(counted from 0\) {message}"):
        load(tmp_path)


def test_a_zero_vector_has_a_dot_product_and_copies_are_counted(tmp_path):
    np.save(tmp_path / "a.npy", np.r_[X, X[:2], 0 * X[:1]])
    assert load(tmp_path / "a.npy", metric="dot").duplicate_rows == 2


def test_other_widths_are_named(tmp_path):
    write_shards(tmp_path, "a.npy", X)
    np.save(tmp_path / "shard_7_a.npy", X[:, :4])
    with pytest.raises(InputError, match=r"shard_7_a.npy has vectors of 4 dim.*0_a.npy of 5"):
        load(tmp_path)
    with pytest.raises(InputError, match=r"shard_7_a.npy have 4 dim.* collection has 5"):
        queries_in(tmp_path / "shard_7_a.npy")
    for row, vector in ((0, None), (31, X[0, :3])):
        parquet(tmp_path / "a.parquet", [*X[:row], vector, *X[row:]])
        with pytest.raises(InputError, match=rf"a.parquet, row {row} .* other rows have 5"):
            load(tmp_path / "a.parquet")


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_was_cut_short_is_refused(tmp_path, name):
    WRITERS[name](path := tmp_path / name, X)
    for length in (path.stat().st_size - 8, 0):
        path.write_bytes(path.read_bytes()[:length])
        with pytest.raises(
            InputError, match=f"{name}( cannot be read|, line 60 is no whole| holds no)"
        ):
            load(path)


def test_vectors_names_one_of_several_arrays(tmp_path):
    np.savez(path := tmp_path / "a.npz", Docs=X, queries=X[:7], topic=np.array(list("ab") * 30))
    with pytest.raises(InputError, match="'Docs', 'queries'; set `vectors`"):
        load(path)
    with pytest.raises(InputError, match=r"`vectors` names nothing in a\.npz: 'emb'"):
        load(path, vectors="emb")
    dataset = load(path, vectors="docs", queries=path, target="Topic")
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.queries, X[:7])
    assert labels_of(dataset) == list("ab") * 30


def test_pickles_and_other_shapes_are_refused(tmp_path):
    for array, message in ((X.astype(object), "pickled"), (X[0], r"shape \(5,\)"), (X[:0], "no v")):
        np.save(tmp_path / "a.npy", array)
        with pytest.raises(InputError, match=message):
            load(tmp_path / "a.npy")


def test_limits_are_checked_before_any_row_is_read(tmp_path, monkeypatch):
    def hollow(rows, width):
        np.lib.format.open_memmap(tmp_path / "a.npy", "w+", "f2", (rows, width))
        return tmp_path / "a.npy"

    assert open_vectors(hollow(10_000_000, 1_536), COSINE).shape == (10_000_000, 1_536)
    assert holds_vectors(tmp_path / "a.npy", ReadOptions())
    usage = shutil.disk_usage(tmp_path)._replace(free=5 * 10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(InputError, match=r"takes 30\.7 GB.* 5\.0 GB free"):
        load(tmp_path / "a.npy")
    with pytest.raises(InputError, match="vectors, and the limit"):
        load(hollow(limits.VECTORS + 1, 2))


def test_no_collection_is_held_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(collection, "BLOCK_CELLS", 2**14)
    rows = rng(1).normal(size=(8_000, 512)).astype("f2")
    for name in ("a.npy", "a.npz", "a.safetensors"):
        WRITERS[name](tmp_path / name, rows)
        tracemalloc.start()
        mapped_copy(open_vectors(tmp_path / name, COSINE), tmp_path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < rows.nbytes / 2


def test_a_file_that_may_be_a_table_is_streamed_only_for_search(tmp_path):
    for name in ("a.npy", "a.parquet", "wide.parquet"):
        WRITERS[name](path := tmp_path / name, X)
        is_array = name != "wide.parquet"
        assert holds_vectors(path, COSINE) == holds_vectors(path, ReadOptions(), True) == is_array
        assert not holds_vectors(path, ReadOptions())
        assert not holds_vectors(path, ReadOptions(metric="cosine", missing="drop"))


@pytest.mark.parametrize(
    "saved", [{}, {"index": False}, {"index": False, "header": False, "sep": ";", "decimal": ","}]
)
def test_queries_may_be_a_plain_table(tmp_path, saved):
    pd.DataFrame(X.astype(float)).to_csv(tmp_path / "q.csv", **saved)
    assert_array_equal(queries_in(tmp_path / "q.csv"), X)


def test_named_columns_of_queries_are_matched_by_name(tmp_path):
    frame = pd.DataFrame(X.astype(float), columns=list("abcde"))[list("edcba")]
    frame.assign(text="why").to_csv(tmp_path / "q.csv", index=False)
    frame.to_parquet(tmp_path / "q.parquet")
    for name in ("q.csv", "q.parquet"):
        assert_array_equal(queries_in(tmp_path / name, frame[list("abcde")]), X)


def judgments(folder, text):
    queries, judged = save(folder / "q.npy", X[:4]), save(folder / "judged.csv", text)
    return load(folder / "a.npy", X, queries=queries, relevance=judged).relevance.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "query,row,grade\n0,1,2\n3,59,1\n",
        "0,1,2\n3,59,1",
        "0,1,2\n3,59,1.0\n",
        "\ufeffQuery;Row;Grade\r\n0;1;2,0\r\n\r\n3;59;1\r\n0;1;2\r\n",
        "query-id\tcorpus-id\tscore\n0\t1\t2\n3\t59\t1\n",
        "doc_id,rating,qid\n1,2,0\n59,1,3\n",
        ",query,row,grade\n0,0,1,2\n1,3,59,1\n",
        "0 1 2\n3 59 1\n",
        ",0,1,2\n0,0,1,2\n1,3,59,1\n",
        "0 0 1 2\n3 0 59 1\n",
    ],
)
def test_judgments_as_people_save_them(tmp_path, text):
    assert judgments(tmp_path, text) == [[0, 1, 2], [3, 59, 1]]


@pytest.mark.parametrize("text", ["2,7\n", "row,query\n7,2\n", "query,row,note\n2,7,good\n"])
def test_the_grade_is_one_unless_given(tmp_path, text):
    assert judgments(tmp_path, text) == [[2, 7, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("query,row\n0,1\n1,60\n", r"line 3.* row 60, which is out of range; .* up to 59"),
        ("0,1\n4,2\n", r"line 2.* query 4, which is out of range"),
        ("0,1\n1,-1\n", r"line 2.* row -1"),
        ("0,1\n1,2.5\n", r"line 2.* row 2.5"),
        ("query,row\n0,1\n1,\n2,2\n", r"line 3.* 'row' holds NaN or nothing"),
        ("query,row\n0,1\n1,2\n2,d7\n", r"line 4.* holds 'd7'"),
        ("0,5,1\n0,5,2\n", r"line 2.* another grade"),
        (",12,1\n0,15,1\n1,7,1\n2,20,1\n", "line 1.* holds NaN or nothing"),
        ("0,5,0\n", "no grade above 0"),
        ("0 4 5 1\n1 3 7 1\n", "give query,row or"),
        ("query,row,rank\n0,5,1\n", "call that column grade"),
    ],
)
def test_bad_judgments_are_named_by_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"judged.csv.*{message}"):
        judgments(tmp_path, text)
