"""The search beyond the grid, against trying everything."""

from itertools import chain

import numpy as np
import pytest
from engine_support import embeddings
from support import rng

from pcashrink.config.settings import Settings
from pcashrink.core.analysis import Analysis
from pcashrink.core.dataset import Dataset
from pcashrink.index.cheapest import cheapest
from pcashrink.index.narrowing import WORTH_TRYING
from pcashrink.measures.search import Search, certified_recall

COSINE = Settings(metric="cosine")


@pytest.fixture(scope="module")
def everything():
    """A search, and the recall of every index that it could try, for each of many queries."""
    data = Dataset(embeddings(1_300, 32), queries=embeddings(900, 32, seed=1))
    search = Search(Analysis(data, COSINE))
    indexes = list(dict.fromkeys(chain(search.grid, *search.narrowing.families)))
    (trial,) = search.trials
    recall = np.concatenate([each["recall"] for each in trial.grade(indexes, trial.pilot)])
    return search, indexes, recall


def narrowed(search, indexes, bounds, goal):
    """The cheapest index at each depth, and how many were measured beyond the grid."""
    of_all = dict(zip(indexes, bounds, strict=True))
    narrowing = type(search.narrowing)(**vars(search.narrowing) | {"goal": goal})
    known = narrowing.run(
        {i: of_all[i] for i in search.grid}, lambda new: {i: of_all[i] for i in new}
    )
    return [narrowing.cheapest(known, depth) for depth in (0, 1)], len(known) - len(search.grid)


@pytest.mark.parametrize("goal", [0.6, 0.8, 0.9, 0.95])
def test_it_finds_about_the_cheapest_of_all_in_few_tries(everything, goal):
    search, indexes, recall = everything
    bounds = certified_recall(recall)
    winners, tries = narrowed(search, indexes, bounds, goal)
    for depth, winner in enumerate(winners):
        passing = [i for i, low in zip(indexes, bounds[:, depth], strict=True) if low >= goal]
        assert WORTH_TRYING * winner.total_bytes(1_300) <= min(
            i.total_bytes(1_300) for i in passing
        )
    assert tries < (len(indexes) - len(search.grid)) / 4


def test_the_cheapest_of_many_keeps_its_promise(everything):
    """Samples of queries are drawn from a pool, whose recall is then the truth."""
    search, indexes, pool = everything
    truth = dict(zip(indexes, pool.mean(axis=0), strict=True))
    certified, naive = [], []
    for seed in range(25):
        recall = rng(seed).choice(pool, 60)
        for goal in (0.7, 0.8, 0.9):
            for misses, bounds in (
                (certified, certified_recall(recall)),
                (naive, recall.mean(axis=0)),
            ):
                winners, _ = narrowed(search, indexes, bounds, goal)
                misses += [truth[index][depth] < goal for depth, index in enumerate(winners)]
    assert np.mean(certified) <= 0.02 < 0.05 < np.mean(naive)


@pytest.mark.parametrize("engine", ["faiss", "qdrant"])
def test_a_forecast_comes_close_in_few_passes(monkeypatch, engine):
    data = Dataset(embeddings(8_000, 96), queries=embeddings(300, 96, seed=1))
    settings = COSINE.replace(engine=engine)
    monkeypatch.setattr("pcashrink.measures.search.FINE_GRID_WORK", 0)
    direct = Search(Analysis(data, settings), 60).run()
    monkeypatch.setattr("pcashrink.measures.search.MOST_PROBED_ROWS", 0)
    monkeypatch.setattr("pcashrink.measures.search_trials.FEWEST_POOLED_ROWS", 3_000)
    search = Search(Analysis(data, settings), 60)
    forecast = search.run()
    for rescored in 0, 40:
        found, best = (cheapest(t[t["rescored"] == rescored], 0.9) for t in (forecast, direct))
        assert found["total_bytes"] <= 1.2 * best["total_bytes"]
    assert len(forecast) / 2 <= sum(not index.renormalized for index in search.grid) + 6
