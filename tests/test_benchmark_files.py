"""ann-benchmarks' HDF5, BEIR's folders and their like, and which datasets get an index."""

import json

import h5py
import numpy as np
import pandas as pd
import pytest
from engine_support import embeddings, nearness, top
from numpy.testing import assert_array_equal
from support import Project

from pcashrink import InputError, analyze

DOCUMENTS, QUERIES = embeddings(80, 8), embeddings(12, 8, seed=1)
NEAREST = top(nearness(DOCUMENTS, QUERIES, "euclidean"), 1)[:, 0]
# Numbers that are no row numbers, as in most of BEIR.
DOCUMENT_IDS, QUERY_IDS = [str(79 - row) for row in range(80)], [f"{n + 1}" for n in range(12)]


def ann_benchmark(path, distance="angular"):
    with h5py.File(path, "w") as file:
        file.attrs["distance"] = distance
        file["train"], file["test"] = DOCUMENTS, QUERIES
        file["neighbors"], file["distances"] = np.ones((12, 8), int), np.ones((12, 8), "f4")
    return path


def beir(folder, inside=False, judged=range(12)):
    """`inside` puts the vectors in the lines of the texts."""
    (folder / "qrels").mkdir(parents=True)
    for part, ids, vectors in ("corpus", DOCUMENT_IDS, DOCUMENTS), ("queries", QUERY_IDS, QUERIES):
        lines = [{"_id": name, "text": "a\u2028text", "metadata": {}} for name in ids]
        if inside:
            lines = [a | {"embedding": b} for a, b in zip(lines, vectors.tolist(), strict=True)]
        else:
            np.save(folder / f"{part}_embeddings.npy", vectors)
        text = "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines)
        (folder / f"{part}.jsonl").write_text(text, encoding="utf-8")
    qrels = "".join(f"{QUERY_IDS[q]}\t{DOCUMENT_IDS[NEAREST[q]]}\t1\n" for q in judged)
    for split, text in ("test", qrels), ("train", "1\t1\t1\n"):
        (folder / f"qrels/{split}.tsv").write_text(f"query-id\tcorpus-id\tscore\n{text}")
    return folder


def check_judged(result, queries=range(12)):
    data = result.outputs.dataset
    assert_array_equal(data.X, DOCUMENTS)
    assert_array_equal(data.queries, QUERIES[queries])
    assert_array_equal(data.relevance[:, :2], list(enumerate(NEAREST[queries])))


@pytest.mark.parametrize(
    ("name", "distance", "keys", "metric"),
    [
        ("a.hdf5", "angular", {}, "cosine"),
        ("a.h5", np.bytes_("euclidean"), {}, "euclidean"),
        ("a.HDF5", "dot", {}, "dot"),
        ("a.hdf5", "hamming", {"metric": "euclidean"}, "euclidean"),
    ],
)
def test_an_ann_benchmark_brings_its_queries_and_its_metric(tmp_path, name, distance, keys, metric):
    result = analyze(ann_benchmark(tmp_path / name, distance), **keys)
    expected = analyze(DOCUMENTS, queries=QUERIES, metric=metric, scalings="raw")
    assert result.answer == expected.answer
    pd.testing.assert_frame_equal(result.tables["search"], expected.tables["search"])


def test_a_distance_that_is_not_measured_is_refused(tmp_path):
    with pytest.raises(InputError, match="meant for the distance 'jaccard'"):
        analyze(ann_benchmark(tmp_path / "a.hdf5", "jaccard"))


@pytest.mark.parametrize("inside", [False, True])
def test_a_beir_folder_is_all_that_must_be_named(tmp_path, inside):
    result = analyze(beir(tmp_path / "set", inside))
    check_judged(result)
    assert result.tables["search"].loc[0, "ndcg"] == 1


@pytest.mark.parametrize("relevance", ["set", "set/qrels", "set/qrels/test.tsv"])
def test_vectors_kept_elsewhere_take_their_identifiers_from_beir(tmp_path, relevance):
    folder = beir(tmp_path / "set")
    documents, queries = (
        file.rename(tmp_path / file.name) for file in sorted(folder.glob("*.npy"))
    )
    check_judged(analyze(documents, queries=queries, relevance=tmp_path / relevance))


def test_ones_own_queries_replace_a_benchmarks(tmp_path):
    np.save(own := tmp_path / "own.npy", QUERIES[:5])
    folder = beir(tmp_path / "set")
    for source in ann_benchmark(tmp_path / "a.hdf5"), folder:
        data = analyze(source, queries=own).outputs.dataset
        assert_array_equal(data.X, DOCUMENTS)
        assert len(data.queries) == 5 and data.relevance is None
    np.save(folder / "other_queries.npy", QUERIES + 1)
    with pytest.raises(InputError, match="set `queries`"):
        analyze(folder)
    check_judged(analyze(folder, queries=folder / "queries_embeddings.npy"))


def test_queries_of_any_name_in_a_beir_folder_are_no_documents(tmp_path):
    folder = beir(tmp_path / "set")
    queries = (folder / "queries_embeddings.npy").rename(folder / "topics.npy")
    check_judged(analyze(folder, queries=queries))


def test_the_judged_queries_alone_will_do_if_their_order_is_clear(tmp_path):
    for name, judged in ("clear", [2, 5, 9]), ("unclear", [5, 2, 9]):
        np.save(beir(tmp_path / name, judged=judged) / "queries_embeddings.npy", QUERIES[judged])
    check_judged(analyze(tmp_path / "clear"), [2, 5, 9])
    with pytest.raises(InputError, match=r"queries.jsonl has 12 lines.*the 3 vectors.*unclear"):
        analyze(tmp_path / "unclear")


def test_the_workflow_reads_both_and_sees_the_identifiers_change(tmp_path):
    ann_benchmark(tmp_path / "a.hdf5")
    corpus = beir(tmp_path / "set") / "corpus.jsonl"
    project = Project(tmp_path).configure(
        {"name": "a", "path": "a.hdf5"}, {"name": "b", "path": "set"}
    )
    targets = [f"results/datasets/{name}/cheapest.npz" for name in "ab"]
    project.run(*targets)
    assert np.load(tmp_path / targets[0])["metric"] == "cosine"
    assert project.table("b", "search").loc[0, "ndcg"] == 1
    corpus.write_bytes(b"".join(corpus.read_bytes().splitlines(keepends=True)[::-1]))
    assert {name for _, name in project.pending(*targets)} == {"b"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.fbin", np.array([9, 4, 0, 0], "<u4").tobytes(), "header says 9 vectors of 4 dim"),
        ("a.fbin", b"", "cannot be read as its extension says"),
        ("a.hdf5", b"no HDF5", "cannot be read as its extension says"),
        ("a.jsonl", b'{"v": [1, 2]}\n\n{"v": [1, 2\n', "line 3 is no whole JSON value"),
        ("a.jsonl", b'{"v": [1, 2]}\n{"id": 2}\n{"v": [3, 4]}', r"row 1 .* has 0 dimensions"),
        ("a.jsonl", b'{"v": [1, 2]}\n{"v": [1, "x"]}\n{"v": [3, 4]}', r"row 1 .* is no number"),
        ("a.jsonl", b'{"v": [1, 2]}\n{"v": [1, null]}\n{"v": [3, 4]}', r"row 1 .* holds NaN"),
        ("a.jsonl", b'{"a": 1, "b": 2}\n', "no matrix of numbers.*table as CSV"),
        ("a.jsonl", b'{"a": [1, 2], "b": [2, 3]}\n', "'a', 'b'; set `vectors`"),
        ("a.jsonl", b"", "no matrix of numbers"),
    ],
)
def test_a_damaged_file_is_named_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        analyze(tmp_path / name)


def test_bytes_of_big_ann_benchmarks_are_read_exactly(tmp_path):
    rows = (40 * DOCUMENTS).astype("i1")
    for suffix, stored in (".i8bin", rows), (".u8bin", rows.view("u1")):
        (path := tmp_path / f"a{suffix}").write_bytes(
            np.uint32([80, 8]).tobytes() + stored.tobytes()
        )
        assert_array_equal(analyze(path).outputs.dataset.X, stored)


def test_vectors_get_an_index_under_euclidean_and_tables_do_not(tmp_path):
    np.save(tmp_path / "a.npy", DOCUMENTS)
    pd.DataFrame(DOCUMENTS).add_prefix("x").to_csv(tmp_path / "a.csv", index=False)
    labels = np.arange(80) % 2
    collections = [
        analyze(tmp_path / "a.npy"),
        analyze(DOCUMENTS, queries=QUERIES),
        analyze(DOCUMENTS, metric="euclidean"),
        analyze(tmp_path / "a.csv", engine="qdrant"),
    ]
    tables = [
        analyze(tmp_path / "a.csv"),
        analyze(DOCUMENTS),
        analyze(tmp_path / "a.npy", labels),
        analyze(DOCUMENTS, labels, metric="euclidean"),
    ]
    assert all(each.answer["cheapest"]["recall_low"] >= 0.9 for each in collections)
    assert not any("search" in each.tables or "cheapest" in each.answer for each in tables)
