"""search.csv against brute force, faiss and scikit-learn."""

import json

import faiss
import numpy as np
import pandas as pd
import pytest
from engine_support import embeddings, nearness, overlap, top, unit
from sklearn.metrics import ndcg_score
from support import rng

from pcashrink.config.settings import Settings
from pcashrink.core.analysis import Analysis
from pcashrink.core.dataset import Dataset
from pcashrink.core.measure import Shard
from pcashrink.index import kernels, scan
from pcashrink.index.cheapest import cheapest, describe
from pcashrink.index.engines import codes_of
from pcashrink.index.indexes import grid
from pcashrink.index.ndcg import Judgments
from pcashrink.measures.search import Search

SIMPLE = ("float32", "float16", "int8", "int4", "binary")
CODES = {code.precision: code for code in codes_of("faiss", euclidean=False)}
COSINE = Settings(metric="cosine", neighbors=5)


def row_of(table, **cells):
    """Of the grid, whose rows come first."""
    table = table.drop_duplicates(["pca", "k", "precision", "rescored"])
    (row,) = table[(table[list(cells)] == pd.Series(cells)).all(axis=1)].itertuples()
    return row


@pytest.fixture(scope="module")
def data():
    X, queries = embeddings(700), embeddings(90, seed=1)
    noisy = top(unit(queries) @ unit(X).T + rng(2).normal(0, 0.05, (90, 700)), 4)
    judged = [(q, row, 4 - place) for q in range(80) for place, row in enumerate(noisy[q])]
    return Dataset(X, queries=queries, relevance=np.array(judged, dtype=float))


@pytest.fixture(scope="module")
def table(data):
    return Search(Analysis(data, COSINE), certified_k=13).run()


def test_the_heaps_keep_the_best_rows_in_any_order_of_tiles():
    products = rng(0).integers(40, size=(6, 500)).astype(np.float32)  # with many ties
    owners, own = np.arange(500) // 3, np.array([-1, 0, 5, 9, 100, 166])
    scores, rows = np.full((6, 30), -np.inf, np.float32), np.full((6, 30), -1, np.int32)
    for start in (400, 0, 200):
        tile = np.ascontiguousarray(products[:, start : start + 200])
        kernels.keep_best(tile, start + np.arange(tile.shape[1])[None], owners, own, scores, rows)
    allowed = np.where(owners == own[:, None], -np.inf, products)
    np.testing.assert_array_equal(np.sort(rows), np.sort(top(allowed, 30)))


@pytest.mark.parametrize("width", [1, 64, 150])
def test_hamming_distances_count_the_signs_that_differ(width):
    queries, rows = (rng(n).normal(size=(width, n)).round().astype(np.float32) for n in (7, 90))
    found = kernels.negative_hamming(kernels.sign_words(queries), kernels.sign_words(rows))
    expected = np.sum((queries > 0)[:, :, None] != (rows > 0)[:, None], axis=0)
    np.testing.assert_array_equal(-found, expected)


@pytest.mark.parametrize(
    ("precision", "name"), [("float16", "SQfp16"), ("int8", "SQ8"), ("int4", "SQ4")]
)
def test_quantizers_decode_as_faiss_does(precision, name):
    X = embeddings(400, 21)
    X[:, 2] = 0.25
    index = faiss.index_factory(21, name)
    index.train(X[:200])  # the other rows may lie outside the range
    quantizer = CODES[precision].untrained(euclidean=False)
    quantizer.train(X[:200].T)
    decoded = quantizer.stored(X.T).T
    np.testing.assert_allclose(decoded, index.sa_decode(index.sa_encode(X)), atol=1e-6)
    assert index.sa_code_size() == CODES[precision].bytes(21)


def test_ndcg_is_that_of_scikit_learn():
    grades = rng(0).integers(-1, 4, (8, 30)) * (rng(1).random((8, 30)) < 0.3)
    grades[5] = 0
    scores = rng(2).random((8, 30))
    relevance = np.array([(q + 3, row, grades[q, row]) for q in range(8) for row in range(30)])
    judgments = Judgments(rng(3).permutation(relevance))
    found = judgments.ndcg(top(scores, 6)[:, None], np.arange(3, 11))[:, 0]
    expected = [ndcg_score(grades[[q]].clip(min=0), scores[[q]], k=6) for q in range(8)]
    np.testing.assert_allclose(found, np.where(np.arange(8) == 5, np.nan, expected))


def test_every_precision_has_rows_of_each_kind(table):
    simple = table[table["precision"].isin(SIMPLE)]
    kinds = simple.groupby(["precision", "pca", "rescored"])["k"].agg(set)
    assert set(kinds.index) == {
        (p, pca, n) for p in SIMPLE for pca in (False, True) for n in (0, 20)
    }
    assert all(ks >= {1, 13, 24} if pca else ks == {24} for (_, pca, _), ks in kinds.items())
    assert [row_of(table, k=13, precision=p, rescored=0).bytes for p in SIMPLE] == [
        52,
        26,
        13,
        7,
        2,
    ]
    assert (table["recall_low"] <= table["recall"]).all()


@pytest.mark.parametrize("k", [2, 8, 13])
def test_float32_rows_match_brute_force(data, table, k):
    X, queries = unit(data.X), unit(data.queries)
    axes = np.linalg.svd(X, full_matrices=False).Vh[:k]
    full, reduced = queries @ X.T, queries @ axes.T @ (X @ axes.T).T
    rescored = np.full_like(full, -2)
    np.put_along_axis(rescored, top(reduced, 20), np.take_along_axis(full, top(reduced, 20), 1), 1)
    grades = np.zeros((80, 700))
    grades[*data.relevance[:, :2].astype(int).T] = data.relevance[:, 2]
    for length, scores in ((20, rescored), (0, reduced)):
        row = row_of(table, k=k, precision="float32", rescored=length)
        assert row.recall == pytest.approx(overlap(top(scores, 5), top(full, 5)))
        assert row.ndcg == pytest.approx(ndcg_score(grades, scores[:80], k=5))
    again = queries @ axes.T @ unit(X @ axes.T).T
    assert row.renormalized == pytest.approx(overlap(top(again, 5), top(full, 5)))


def test_threads_shards_and_passes_change_no_digit(data, monkeypatch):
    monkeypatch.setattr(scan, "TILE", 128)
    monkeypatch.setattr("pcashrink.measures.search.MOST_PROBED_ROWS", 1_000)
    for each in (data, Dataset(data.X[:300]), Dataset(embeddings(1_300), queries=data.queries)):
        expected = Search(Analysis(each, COSINE)).run()
        with monkeypatch.context() as patch:
            patch.setattr("pcashrink.measures.search_trials.MOST_LISTED", 200_000)
            search = Search(Analysis(each, COSINE, threads=3))
            for count in (1, 7):
                found = search.total([search.part(Shard(index, count)) for index in range(count)])
                pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_a_document_is_not_its_own_neighbour_under_dot_either():
    X = embeddings(200) * rng(1).uniform(0.5, 2, (200, 1))
    table = Search(Analysis(Dataset(X), COSINE.replace(metric="dot"))).run()
    scores = X @ np.linalg.svd(X, full_matrices=False).Vh[:6].T
    found, true = (top(Z @ Z.T - 1e9 * np.eye(200), 5) for Z in (scores, X))
    row = row_of(table, k=6, precision="float32", rescored=0)
    assert row.recall == pytest.approx(overlap(found, true))
    assert table[["ndcg", "renormalized"]].isna().all(axis=None)


@pytest.mark.parametrize("copies", [1, 6])
def test_the_bound_of_documents_holds_for_new_documents(copies):
    """With few rows for their width, the PCA favours the rows that it was fitted to."""
    X, new = embeddings(150, 128, decay=0.2), embeddings(1_500, 128, seed=1, decay=0.2)
    groups = np.repeat(np.arange(150), copies)
    settings = COSINE.replace(neighbors=6)
    own = Search(
        Analysis(Dataset(X[groups], groups=groups if copies > 1 else None), settings)
    ).run()
    fresh = Search(Analysis(Dataset(X[groups], queries=new), settings)).run()
    keys = ["pca", "k", "precision", "rescored", "rotation", "centred", "factory"]
    own, fresh = own.set_index(keys).align(fresh.set_index(keys), join="inner")
    assert (own["recall"] - 3 * own["recall_se"] > fresh["recall"] + 0.03).any()
    assert np.mean(own["recall_low"] > fresh["recall"] + 2 * fresh["recall_se"]) < 0.02


def test_copies_and_tiny_collections_lose_nothing_at_full_precision():
    for X in (np.tile(embeddings(9), (30, 1)), embeddings(3), embeddings(40)[:, :1]):
        table = Search(Analysis(Dataset(X), COSINE)).run()
        whole = table[(table["precision"] == "float32") & (table["k"] >= min(X.shape))]
        assert (whole["recall"] == 1).all()
        assert cheapest(table, 1.0)["recall_low"] == 1


def test_vectors_that_single_precision_cannot_tell_apart_are_not_flattered():
    X = 1e5 + embeddings(300).astype(float)
    assert Search(Analysis(Dataset(X), COSINE)).run()["recall"].min() < 0.2
    assert Search(Analysis(Dataset(1e30 * X), COSINE.replace(metric="dot"))).run().empty


def test_a_coarse_grid_keeps_the_certified_k_and_every_precision():
    indexes = grid(list(CODES.values()), 768, 768, 411, coarse=True, metric="cosine")
    kinds = {(index.pca, index.code.precision) for index in indexes}
    assert len(kinds) == 2 * len(SIMPLE)
    assert "float32" in {index.code.precision for index in indexes if index.k == 411}


def test_the_cheapest_goes_by_the_bound_and_prefers_what_is_simple():
    table = pd.DataFrame(
        [
            (True, 64, "binary", 8, 40, 0.91, 0.89),
            (False, 384, "binary", 48, 40, 0.95, 0.93),
            (True, 192, "int8", 192, 0, 0.99, 0.98),
            (False, 384, "int4", 192, 40, 1.0, 0.99),
            (False, 384, "int4", 192, 0, 0.97, 0.96),
            (True, 128, "pq", 32, 40, 0.99, 0.98),
        ],
        columns=["pca", "k", "precision", "bytes", "rescored", "recall", "recall_low"],
    ).assign(ndcg=np.nan, total_bytes=[8, 48, 192, 192, 192, 200.04])
    row = json.loads(json.dumps(cheapest(table, 0.9), allow_nan=False))
    assert (row["bytes"], row["needs_full_vectors"], row["ndcg"]) == (48, True, None)
    words = describe(row, 0.9, "qdrant", 384)
    assert "90% of the neighbours takes 48 bytes a vector, in place of 1,536. It needs" in words
    assert words.endswith("Without it the cheapest takes 192 bytes.")
    assert "the total is 200.0" in describe(cheapest(table.tail(1), 0.9), 0.9, "faiss", 384)
    assert cheapest(table, 0.95)["needs_full_vectors"] is False
    assert cheapest(table, 0.995) is None


@pytest.mark.parametrize(
    ("model", "gain", "recalls"),
    [("minilm", 0.400, (0.728, 0.868, 0.917)), ("e5", 0.385, (0.612, 0.772, 0.827))],
)
def test_real_queries_give_the_reference_values(test_data, model, gain, recalls):
    folder = test_data / "embeddings"
    X, queries = (np.load(folder / f"{model}_{part}.npy") for part in ("documents", "queries"))
    relevance = pd.read_csv(folder / "relevance.csv").assign(grade=1.0).to_numpy()
    data = Dataset(X, queries=queries, relevance=relevance)
    table = Search(Analysis(data, Settings(metric="cosine", precisions=["float32"])), 173).run()
    rows = table.query("precision == 'float32' and rescored == 0").set_index(["pca", "k"])
    assert rows.loc[(False, 384), "ndcg"] == pytest.approx(gain, abs=6e-4)
    assert rows.loc[True].loc[[64, 128, 173], "recall"].tolist() == pytest.approx(recalls, abs=1e-3)


@pytest.mark.parametrize("queries", [None, embeddings(50, seed=1) * 3 + 7])
def test_euclidean_rows_match_brute_force(queries):
    X = embeddings(400) * rng(1).uniform(0.5, 4, (400, 1)) + 7
    settings = Settings(neighbors=5, shortlist=12)
    table = Search(Analysis(Dataset(X, queries=queries), settings)).run()
    asked, itself = (X, 1e9 * np.eye(400)) if queries is None else (queries, 0)
    axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False).Vh[:6].T
    true = top(nearness(X, asked, "euclidean") - itself, 5)
    found = top(nearness(X @ axes, asked @ axes, "euclidean") - itself, 12)
    for rescored, rows in ((0, found[:, :5]), (12, found)):
        row = row_of(table, k=6, precision="float32", rescored=rescored)
        assert row.recall == pytest.approx(overlap(rows, true))


def test_a_vector_beyond_the_range_of_float16_rules_it_out():
    X = embeddings(300).astype(float)
    X[200] *= 1e6
    for each, expected in ((X[:200], True), (X, False)):
        table = Search(Analysis(Dataset(each), Settings(metric="dot", engine="pgvector"))).run()
        assert ("float16" in set(table["precision"])) == expected
