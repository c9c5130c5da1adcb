"""The printed lines, run in faiss, Qdrant and pgvector themselves."""

import sys

import faiss
import numpy as np
import pytest
from engine_support import build_cheapest, embeddings, nearness, overlap, top
from support import rng

from pcashrink import InputError, analyze, load_projection
from pcashrink.config.engines import PRECISIONS
from pcashrink.index.engines import codes_of

LENGTHS = rng(5).uniform(0.9, 1.1, (1_400, 1)).astype(np.float32)
DOCUMENTS = LENGTHS * embeddings(1_400, 96, decay=0.3)
QUERIES = embeddings(600, 96, seed=1, decay=0.3)
METRICS = ("cosine", "euclidean", "dot")
FEW_BITS = ("binary", "int1", "int2", "pq")
# Every precision with and without rescoring, and every metric in every engine.
CASES = [
    (engine, precision, METRICS[(place + turn) % 3], shortlist)
    for engine, precisions in PRECISIONS.items()
    for place, precision in enumerate(precisions)
    for turn, shortlist in enumerate((0, 60))
]


def analyzed(documents=DOCUMENTS, queries=QUERIES, **keys):
    keys = {"metric": "cosine", "scalings": "raw", "n_jobs": 1} | keys
    return analyze(documents, queries=queries, **keys)


def check_in_the_engine(result, documents, queries, scale=1):
    row, metric = result.answer["cheapest"], result.answer["metric"]
    assert row, result.sentence
    found, size = build_cheapest(result, documents, queries)
    true = top(nearness(documents / scale, queries / scale, metric), 10)
    assert overlap(found, true) == pytest.approx(row["recall"], abs=0.01)
    if size is not None:  # PostgreSQL shortens the header of a short value by 3 bytes
        assert row["bytes"] - size in ((0, 3) if row["engine"] == "pgvector" else (0,))
    return row


@pytest.mark.parametrize(("engine", "precision", "metric", "shortlist"), CASES)
def test_the_engine_gives_the_reported_recall_and_bytes(engine, precision, metric, shortlist):
    # In a smaller collection, the rows that trained a product quantizer lift the engine's recall.
    documents = embeddings(6_000, 96, decay=0.3) if precision == "pq" else DOCUMENTS
    goal = (0.4 if shortlist else 0.15) if precision in FEW_BITS else 0.8
    keys = {"engine": engine, "precisions": precision, "shortlist": shortlist}
    result = analyzed(documents, metric=metric, goals={"recall": goal}, **keys)
    row = check_in_the_engine(result, documents, QUERIES)
    assert (row["precision"], row["rescored"]) == (precision, shortlist)
    assert set(result.tables["search"]["precision"]) == {precision}
    assert ("rescoring" in result.sentence) == (shortlist > 0)


@pytest.mark.parametrize("engine", PRECISIONS)
def test_standardized_vectors_are_rescored_as_such(engine):
    documents, queries = (X * np.geomspace(1, 30, 96) for X in (DOCUMENTS, QUERIES))
    result = analyzed(
        documents, queries, engine=engine, metric="euclidean", scalings="standardized"
    )
    assert check_in_the_engine(result, documents, queries, documents.std(axis=0))["rescored"]


@pytest.mark.parametrize("engine", PRECISIONS)
def test_signs_are_centred_where_that_is_cheaper(engine):
    """All vectors lie far out in one direction, so their own signs hardly differ."""
    documents, queries = (rng(n).normal(size=(n, 32)) + 4 for n in (900, 300))
    keys = {"precisions": "binary", "goals": {"recall": 0.3}, "max_k": 4}
    row = check_in_the_engine(
        analyzed(documents, queries, engine=engine, **keys), documents, queries
    )
    assert row["centred"] and not row["pca"]


def test_one_long_vector_that_the_sample_lacks_coarsens_qdrants_int8(monkeypatch):
    monkeypatch.setattr("pcashrink.index.collection.SAMPLED_ROWS", 700)
    documents = DOCUMENTS.copy()
    documents[1] *= 8
    keys = {"engine": "qdrant", "precisions": "int8", "shortlist": 0, "goals": {"recall": 0.3}}
    check_in_the_engine(analyzed(documents, metric="euclidean", **keys), documents, QUERIES)


@pytest.mark.system
def test_256_centroids_are_built_as_they_were_measured(monkeypatch):
    monkeypatch.setattr("pcashrink.index.indexes.ROWS_FOR_256_CENTROIDS", 0)
    of_8_bits = [code for code in codes_of("faiss", False) if code.bits in (8, 32)]
    monkeypatch.setattr("pcashrink.measures.search.codes_of", lambda *_: of_8_bits)
    documents = embeddings(40_000, 96, decay=0.3)
    result = analyzed(documents, precisions="pq", shortlist=100, goals={"recall": 0.5})
    assert check_in_the_engine(result, documents, QUERIES)["factory"].endswith("x8np")


def test_a_product_quantizer_is_scored_on_vectors_that_it_never_saw(monkeypatch):
    """On 40 rows its 16 centroids all but memorise them, which the table must not show."""
    monkeypatch.setattr("pcashrink.index.indexes.ROWS_A_CENTROID", 1)
    documents, queries = rng(0).normal(size=(40, 32)), rng(1).normal(size=(500, 32))
    result = analyzed(documents, queries, metric="dot", precisions="pq", neighbors=3, shortlist=0)
    row = result.tables["search"].query("factory == 'PQ16x4np'").iloc[0]
    index = faiss.index_factory(32, "PQ16x4np", faiss.METRIC_INNER_PRODUCT)
    index.train(documents)
    index.add(documents)
    flattered = overlap(index.search(queries, 3)[1], top(queries @ documents.T, 3))
    assert row["recall"] < flattered - 0.1
    assert row["total_bytes"] == 8 + 4 * index.pq.centroids.size() / 40


def test_where_no_index_is_certified_the_export_says_so(tmp_path):
    result = analyzed(DOCUMENTS[:300], precisions="binary", shortlist=0)
    folder = result.save(tmp_path)
    assert result.answer["cheapest"] is None and "no index that was tried" in result.sentence
    assert "index-code" not in (folder / "report.html").read_text()
    with pytest.raises(InputError, match="no index was certified"):
        load_projection(folder / "cheapest.npz")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"engine": "pgvector", "precisions": "int8"}, "pgvector has no 'int8'.*'float16'"),
        ({"engine": "qdrant", "precisions": ["pq", "int4"]}, "qdrant has no 'pq'"),
        ({"engine": "milvus"}, "`engine`.*'faiss', 'qdrant' or 'pgvector'"),
        ({"shortlist": 5}, "`shortlist` must hold the 10 `neighbors`"),
        ({"shortlist": -1}, "`shortlist`.*greater than or equal to 0"),
    ],
)
def test_what_an_engine_cannot_do_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        analyzed(**keys)


def test_without_faiss_the_simple_codes_remain(monkeypatch):
    monkeypatch.setitem(sys.modules, "faiss", None)
    result = analyzed()
    assert set(result.tables["search"]["precision"]) == set(PRECISIONS["faiss"]) - {"pq", "rabitq"}
    assert 'pip install ".[embeddings]"' in result.sentence
    with pytest.raises(InputError, match=r"'pq' needs faiss.*\[embeddings\]"):
        analyzed(precisions="pq")


@pytest.mark.system
@pytest.mark.parametrize(
    ("engine", "shortlist"),
    [("faiss", 0), ("faiss", 40), ("faiss", 100), ("qdrant", 0), ("qdrant", 40), ("pgvector", 100)],
)
@pytest.mark.parametrize(("model", "most"), [("minilm", (128, 20, 8)), ("e5", (212, 40, 16))])
def test_real_vectors(test_data, model, most, engine, shortlist):
    documents, queries = (
        np.load(test_data / f"embeddings/{model}_{part}.npy") for part in ("documents", "queries")
    )
    result = analyzed(documents, queries, engine=engine, shortlist=shortlist)
    row = check_in_the_engine(result, documents, queries)
    if engine == "faiss":
        assert row["bytes"] <= most[(0, 40, 100).index(shortlist)]
