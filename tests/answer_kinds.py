"""Small invented data for each kind of answer."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from support import rng

from pcashrink import analyze

QUICK = {"scalings": ["raw"], "cv": {"folds": 3, "repeats": 1}}


class Kind(NamedTuple):
    headline: str
    data: Callable[[], tuple]
    keys: dict


def fading(rows, columns=8):
    return rng(0).normal(size=(rows, columns)) * 0.6 ** np.arange(columns)


def classes(rows):
    X = fading(rows)
    return X, X[:, 0] + 0.3 * X[:, 1] + 0.3 * rng(1).normal(size=rows) > 0


def noise():
    return rng(0).normal(size=(300, 12)), rng(1).integers(2, size=300)


def along_the_columns():
    """Naive Bayes sees that one column spreads more in one class. A rotation hides it."""
    X, y = rng(0).normal(size=(900, 10)), np.arange(900) % 2
    X[:, :5] *= np.where(y[:, None] == np.arange(5) % 2, 1.35, 0.42)
    return X, y


def series():
    walk = np.cumsum(rng(0).normal(size=(800, 2)), axis=0)
    X = walk @ rng(1).normal(size=(2, 6)) + 0.3 * rng(2).normal(size=(800, 6))
    return X, walk[:, 0] + 0.1 * rng(3).normal(size=800)


def cells():
    random = rng(0)
    rates = np.exp(random.normal(size=(4, 150)))[random.integers(4, size=300)]
    return pd.DataFrame(random.poisson(rates), columns=[f"GENE{n}" for n in range(150)]), None


def vectors():
    return np.float32(fading(600, 16)), None


KINDS = {
    "certified": Kind(r"Keep \d of the 8 components\.$", lambda: classes(3_000), {}),
    "fallback": Kind(r"Keep all 8 components, to be sure\.$", lambda: classes(80), {}),
    "keep all": Kind(r"Keep all 12 components\.$", lambda: (noise()[0], None), {}),
    "no PCA": Kind("Do not use PCA", along_the_columns, {"classifiers": ["naive_bayes"]}),
    "no signal": Kind(r"Keep all 12 components\.$", noise, {}),
    "no structure": Kind("No structure", lambda: (noise()[0], None), {"aim": "signal"}),
    "capped": Kind("Do not reduce", lambda: (noise()[0], None), {"max_k": 3}),
    "series": Kind("Keep", series, {"order": "time"}),
    "cells": Kind(r"Keep about \d+", cells, {"preprocess": "counts"}),
    "index": Kind(r"Keep \d+ of the 16", vectors, {"metric": "cosine", "engine": "qdrant"}),
}


@cache
def result_of(kind):
    return analyze(*KINDS[kind].data(), name=kind.replace(" ", "_"), **QUICK | KINDS[kind].keys)
