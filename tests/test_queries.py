"""The queries are never the documents, and judgments find their rows by identifier."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from reading import load, notes_of, save
from support import rng

from pcashrink import InputError

DOCUMENTS, QUERIES = np.split(rng(0).normal(size=(46, 8)).round(3), [40])
ROWS = [[0, 7, 2], [0, 31, 1], [5, 12, 1]]


def refused(message):
    return pytest.raises(InputError, match=re.escape(message))


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("xq", {"vectors": "xb"}),
        ("asked", {"vectors": "xb"}),
        ("asked", {"vectors": "xb", "query_vectors": "Asked"}),
    ],
)
def test_one_file_holds_both(tmp_path, name, keys):
    np.savez(file := tmp_path / "a.npz", xb=DOCUMENTS, gt=np.ones((6, 3), int), **{name: QUERIES})
    dataset = load(file, metric="cosine", queries=file, **keys)
    assert_array_equal(dataset.X, DOCUMENTS)
    assert_array_equal(dataset.queries, QUERIES)


@pytest.mark.parametrize("name", ["t.parquet", "t.csv"])
def test_query_vectors_alone_names_a_column_of_the_same_file(tmp_path, name):
    both = pd.DataFrame({"question": QUERIES.tolist(), "answer": DOCUMENTS[:6].tolist()})
    dataset = load(tmp_path / name, both, metric="cosine", query_vectors="question")
    assert_array_equal(dataset.X, DOCUMENTS[:6])
    assert_array_equal(dataset.queries, QUERIES)
    again = load(tmp_path / name, metric="cosine", vectors="answer", queries=tmp_path / name)
    assert_array_equal(again.queries, QUERIES)


def test_the_documents_never_stand_in(tmp_path):
    np.savez(file := tmp_path / "a.npz", xb=DOCUMENTS, short=QUERIES, long=QUERIES[::-1])
    np.savez(copy := tmp_path / "b.npz", xb=DOCUMENTS, short=QUERIES)
    with refused("'short', 'long'; set `query_vectors`"):
        load(file, vectors="xb", queries=file)
    with refused("'xb', 'short'; set `query_vectors`"):
        load(file, vectors="xb", queries=copy)
    with refused("`query_vectors` names the documents"):
        load(file, vectors="xb", query_vectors="xb")
    with refused("names no vectors in a.npz: 'xq'"):
        load(file, vectors="xb", query_vectors="xq")
    for name in "t.npy", "t.csv":
        alone = save(tmp_path / name, DOCUMENTS if "npy" in name else pd.DataFrame(DOCUMENTS))
        with refused("holds the documents, and no other vectors"):
            load(alone, queries=alone)


def judged(folder, text, ids, query_ids=None, name="c.parquet"):
    corpus = pd.DataFrame({"_id": ids, "e": DOCUMENTS.tolist()})
    queries = pd.DataFrame({"e": QUERIES.tolist()} | ({"_id": query_ids} if query_ids else {}))
    return load(
        folder / name,
        corpus,
        metric="cosine",
        queries=save(folder / f"q{name}", queries),
        relevance=save(folder / "qrels.txt", text),
    )


@pytest.mark.parametrize("name", ["c.parquet", "c.csv"])
@pytest.mark.parametrize("spelt", [int, str, "doc-{}".format])
@pytest.mark.parametrize("form", ["{}\t{}\t{}\n", "{} 0 {} {}\n"])
def test_judgments_name_identifiers(tmp_path, name, spelt, form):
    ids, query_ids = [spelt(i) for i in rng(1).permutation(40)], [4, 0, 3, 1, 5, 2]
    header = "query-id\tcorpus-id\tscore\n" * ("\t" in form)
    lines = [form.format(query_ids[query], ids[row], grade) for query, row, grade in ROWS]
    absent = form.format(0, spelt(999), 1)
    dataset = judged(tmp_path, header + "".join(lines) + absent, ids, query_ids, name)
    assert dataset.relevance.tolist() == ROWS
    assert "Left out 1 judgments: no row has the '_id'" in notes_of(dataset)


def test_judgments_may_still_count_rows_and_a_doubt_is_a_question(tmp_path):
    text, from_one = "".join(f"{q},{r},{g}\n" for q, r, g in ROWS), np.arange(1, 41)
    assert judged(tmp_path, f"query,row,grade\n{text}", from_one).relevance.tolist() == ROWS
    assert judged(tmp_path, text, from_one + 1000).relevance.tolist() == ROWS
    assert judged(tmp_path, text, from_one - 1).relevance.tolist() == ROWS
    with refused("by its number from 0, or by its '_id'"):
        judged(tmp_path, text, from_one)
    with refused("no row has that '_id'"):
        judged(tmp_path, f"query_id,doc_id,grade\n{text}", from_one + 1000)
