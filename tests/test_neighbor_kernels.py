"""Each kernel against a plain NumPy twin, on data that is hard for float32."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import rng, rotation

from pcashrink.arrays import Computed
from pcashrink.core.projected import Projected
from pcashrink.kernels.example_pairs import collapsed_pairs, sampled_pairs
from pcashrink.kernels.knn import intruders, nearest, neighbors, tiles
from pcashrink.kernels.knn.collapses import most_collapsed
from pcashrink.kernels.knn.neighbors import (
    map_neighbors,
    neighbor_sums,
    neighbor_table,
    query_recall,
    recall_and_map,
    recall_sums,
)

ROWS, RANK = 701, 13


def whole(spread, seed=0, rows=ROWS, rank=RANK):
    return np.round(spread * rng(seed).normal(size=(rows, rank)))


# Whole numbers below 2^24, times powers of two: float64 gets every distance exactly, however it
# adds them up, and float32 does not.
TABLES = {
    "flat": whole(2**20),
    "steep": whole(2**22 * 0.25 ** np.arange(RANK)),
    "ties": whole(0.7),
    "copies": whole(2**20)[rng(1).integers(9, size=ROWS)],
    "mostly zero": whole(9) * (rng(1).random((ROWS, 1)) < 0.2),
    "far from the origin": whole(2) + 2.0**24,
    "far clusters": whole(3) + 2.0**23 * whole(0.6, 1, rows=4)[np.arange(ROWS) % 4],
    "nearly tied": whole(1) + 2.0**23 * np.eye(RANK)[np.arange(ROWS) % RANK],
    "sorted": np.sort(whole(2**20), axis=0),
    "huge": whole(2**20) * 2.0**180,
    "tiny": whole(2**20) * 2.0**-220,
    "one column": whole(50, rank=1),
}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """So that a small table has several tiles, leaves and batches, each with a ragged end."""
    monkeypatch.setattr(tiles, "TILE_CELLS", 0)
    monkeypatch.setattr(tiles, "FEWEST_TILE_ROWS", 310)
    monkeypatch.setattr(nearest, "LEAF_ROWS", 70)
    monkeypatch.setattr(nearest, "LEAF_ROWS_A_NEIGHBOR", 1)
    monkeypatch.setattr(neighbors, "BATCH_QUERIES", 150)
    monkeypatch.setattr(neighbors, "MAPPED_ENTRIES", 4000)
    monkeypatch.setattr(intruders, "GATHERED_CELLS", 8000)


def distances_by_k(X, queries, dot, left_out=False):
    """By query, k and row."""
    terms = -queries[:, :, None] * X.T if dot else (queries[:, :, None] - X.T) ** 2
    return np.where(np.atleast_2d(left_out)[:, None], np.inf, np.cumsum(terms, axis=1))


def nearest_rows(distances, count):
    found = np.argsort(distances, kind="stable")[..., :count]
    return np.where(np.isinf(np.take_along_axis(distances, found, axis=2)), -1, found)


def untied(distances, X, dot):
    longest = np.linalg.norm(X, axis=1).max()
    return distances - 1e-12 * longest * (longest if dot else distances**0.5 + 1e-12 * longest)


def recall_of(X, distances, count, dot):
    original = distances[:, -1:]
    theirs = np.take_along_axis(original, nearest_rows(distances, count), axis=2)
    return np.mean(untied(theirs, X, dot) <= np.sort(original)[..., [count - 1]], axis=2)


def penalty(X, chosen_by, ranked_by, count, dot):
    """At each k, how far beyond `count` the neighbours by one distance rank by the other."""
    chosen_by, ranked_by = np.broadcast_arrays(chosen_by, ranked_by)
    bounds = untied(np.take_along_axis(ranked_by, nearest_rows(chosen_by, count), axis=2), X, dot)
    closer = np.sum(ranked_by[:, :, None] < bounds[..., None], axis=3)
    return np.maximum(closer + 1 - count, 0).sum(axis=(0, 2))


def projected(X, listed=None):
    """With the columns beyond `listed` as the residual."""
    return Projected(X, min(listed or X.shape[1], X.shape[1]), X.shape[1])


def search_of(X, queries, listed=None, **options):
    return tiles.NeighborSearch.of(projected(X, listed), queries, **options)


def as_found(found, _):
    return found


@pytest.mark.parametrize("dot", [False, True])
@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("listed", [RANK, 1, 6])
def test_neighbours_and_recall_are_exact(name, dot, listed):
    X, own = TABLES[name], np.arange(0, ROWS, 4)
    queries, own = X[own], np.where(own % 3, own, -1)
    distances = distances_by_k(X, queries, dot, own[:, None] == np.arange(ROWS))
    search = search_of(X, queries, listed, dot=dot, own=own)
    recall, found = recall_and_map(as_found, search, 7)
    assert_array_equal(found, nearest_rows(distances, 7)[:, :listed])
    assert_array_equal(recall, recall_of(X, distances, 7, dot)[:, :listed])
    assert_array_equal(query_recall(search, 7), recall)


@pytest.mark.parametrize("dot", [False, True])
@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("listed", [RANK, 1, 6])
def test_ranks_are_exact(name, dot, listed):
    X, own = TABLES[name], np.arange(1, ROWS, 4)
    at_k = distances_by_k(X, X[own], dot, own[:, None] == np.arange(ROWS))
    kept, original = np.rint(5 * recall_of(X, at_k, 5, dot)), at_k[:, -1:]
    expected = [
        *(np.sum(kept**power, axis=0) for power in range(3)),
        penalty(X, at_k, original, 5, dot),
        penalty(X, original, at_k, 5, dot),
    ]
    sums = neighbor_sums(projected(X, listed), neighbors=5, dot=dot, shard=1, shards=4)
    assert_array_equal(sums, np.array(expected)[:, :listed])


@pytest.mark.parametrize("dot", [False, True])
@pytest.mark.parametrize("listed", [50, 17])
def test_a_row_that_comes_near_only_in_its_last_components_is_found(dot, listed):
    X, queries = (whole(2**16 * 0.9 ** np.arange(50), seed, 300, rank=50) for seed in (0, 1))
    X[::7, 41], queries[::3, 41] = 2.0**19, 2.0**19
    X[5::11, 20], queries[1::3, 20] = -(2.0**18), -(2.0**18)
    search = tiles.NeighborSearch.of(Projected(X, listed, 50), queries, dot=dot)
    result = nearest.Nearest.none(search, 3)
    list(nearest.find_nearest(search, result))
    expected = nearest_rows(distances_by_k(X, queries, dot), 3)
    assert_array_equal(result.found, expected[:, np.unique([*range(listed), 49])])


@pytest.mark.parametrize("dot", [False, True])
@pytest.mark.parametrize(("rows", "queries"), [(1e60, 1), (1, 1e60), (1e-60, 1e60), (1, 0)])
def test_queries_and_rows_may_differ_in_size_by_any_factor(rows, queries, dot):
    X, Q = (whole(99, seed) * 2.0 ** np.frexp(size)[1] for seed, size in enumerate([rows, queries]))
    X[400] *= 2.0**100
    Q = Q[:20] * (queries > 0)
    expected = nearest_rows(distances_by_k(X, Q, dot), 3)
    assert_array_equal(recall_and_map(as_found, search_of(X, Q, dot=dot), 3)[1], expected)


@pytest.mark.parametrize("count", [1, 6, 400])
def test_a_whole_group_is_left_out_even_if_too_few_rows_remain(count):
    X, owners = TABLES["steep"], np.minimum(rng(2).integers(200, size=ROWS), 1) * 7
    own = np.array([0, 7, -1] * 7)
    distances = distances_by_k(X, X[:21], False, own[:, None] == owners)
    recall, found = recall_and_map(as_found, search_of(X, X[:21], own=own, owners=owners), count)
    assert_array_equal(found, nearest_rows(distances, count))
    few = (own == 7) & (count > np.sum(owners == 0))
    assert few.any() == (count > 1)
    assert (recall[few] == 1).all()
    assert_array_equal(recall[~few], recall_of(X, distances[~few], count, False))


@pytest.mark.parametrize(
    "name", ["flat", "steep", "ties", "copies", "far clusters", "huge", "tiny"]
)
def test_rounding_changes_no_neighbour_that_is_really_nearer(name):
    X = TABLES[name]
    expected = nearest_rows(distances_by_k(X, X[:99], False), 5)
    found = map_neighbors(as_found, search_of(X, X[:99]), 5)
    assert_array_equal(found, expected)


@pytest.mark.parametrize("seed", range(3))
def test_round_off_does_not_decide_among_rows_that_are_equally_far(seed):
    levels = rng(0).permutation(list(product(range(4), range(4), range(4), range(3), range(3))))
    one_hot = np.hstack([np.eye(column.max() + 1)[column] for column in levels.T])
    own = np.arange(len(one_hot))
    expected = nearest_rows(distances_by_k(one_hot, one_hot, False, np.eye(len(own))), 5)
    centred = one_hot - one_hot.mean(axis=0)
    rotated = centred @ rotation(18, seed)
    found = map_neighbors(as_found, search_of(rotated, rotated, own=own), 5)
    assert_array_equal(found[:, -1], expected[:, -1])
    nudged = one_hot + 1e-15 * rng(seed).normal(size=one_hot.shape)
    assert_array_equal(map_neighbors(as_found, search_of(nudged, nudged, own=own), 5), expected)


def test_the_function_learns_which_queries_it_has():
    X = TABLES["flat"]

    def finds_itself(found, block):
        return found[:, -1, 0] == np.arange(ROWS)[block]

    assert_array_equal(
        map_neighbors(finds_itself, search_of(X, X, threads=2), 5), np.full(ROWS, True)
    )
    assert map_neighbors(as_found, search_of(X, X[:0]), 5).shape == (0, RANK, 5)
    assert query_recall(search_of(X, X[:0]), 5).shape == (0, RANK)
    assert not neighbor_sums(projected(X[:3]), shard=3, shards=4).any()


def test_computed_rows_are_read_once_and_never_whole():
    X, reads = rng(0).normal(size=(ROWS, RANK)), []
    computed = Computed(X.shape, lambda rows: reads.append(np.arange(ROWS)[rows]) or X[rows])
    assert_array_equal(
        query_recall(search_of(computed, X[:99]), 5), query_recall(search_of(X, X[:99]), 5)
    )
    assert_array_equal(np.concatenate(reads), np.arange(ROWS))
    assert max(map(len, reads)) < ROWS / 2


@pytest.mark.parametrize("name", ["flat", "ties"])
def test_threads_and_storage_change_no_digit(name):
    X = TABLES[name] / 3
    frozen = np.asfortranarray(X)
    frozen.flags.writeable = False
    for rows in frozen, Computed(X.shape, X.__getitem__):
        assert_array_equal(neighbor_sums(projected(rows), threads=3), neighbor_sums(projected(X)))
        assert collapsed_pairs(projected(rows), None, 0, threads=3).equals(
            collapsed_pairs(projected(X), None, 0)
        )
        assert_allclose(sampled_pairs(projected(rows), 3, 0), sampled_pairs(projected(X), 3, 0))


def test_a_very_large_table_gets_recall_alone(monkeypatch):
    X = TABLES["steep"]
    ranked = neighbor_table(neighbor_sums(projected(X)), ROWS, 10)
    monkeypatch.setattr(neighbors, "MOST_RANKED_CELLS", X.size - 1)
    alone = neighbor_table(neighbor_sums(projected(X)), ROWS, 10)
    assert alone[["recall", "recall_se"]].equals(ranked[["recall", "recall_se"]])
    assert alone[["trustworthiness", "continuity"]].isna().all(axis=None)
    assert "skipped" in alone["note"][0]


def test_separate_queries_are_a_sample_of_endless_others():
    recall = query_recall(search_of(TABLES["flat"], whole(2**20, seed=5)), 10)
    table = neighbor_table(recall_sums(recall, 10), ROWS, 10, separate=True)
    assert_allclose(table["recall"], recall.mean(axis=0))
    assert_allclose(table["recall_se"], recall.std(axis=0) / ROWS**0.5, atol=1e-12)


@pytest.mark.parametrize("name", TABLES)
def test_each_query_gets_its_most_collapsed_partner(name):
    X, labels = TABLES[name], np.arange(ROWS) % 3
    k, own = min(2, X.shape[1]), np.arange(0, ROWS, 9)
    distances = distances_by_k(X, X[own], False)
    kept, full = distances[:, k - 1], distances[:, -1]
    eligible = (labels[own, None] != labels) & (full > 0)
    ratios = np.divide(kept, full, out=np.full(kept.shape, np.inf), where=eligible)
    partners, least = most_collapsed(search_of(X, X[own], own=labels[own]), labels, k)
    assert_allclose(least, ratios.min(axis=1), rtol=1e-15)
    assert_array_equal(ratios[np.arange(len(own)), partners], least)
