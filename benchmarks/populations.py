"""Populations to draw samples and fresh rows from: generated ones, and large real tables."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from pcashrink.config.reading import ReadOptions
from pcashrink.io.clean.prepare import prepare
from pcashrink.io.sources.uci import read_uci

VISITS = 5
# By UCI id. The margins were set on the first kind alone.
TUNED_ON = {1: "abalone", 2: "adult", 59: "letter", 73: "mushroom", 78: "page_blocks"}
TUNED_ON |= {80: "optdigits", 81: "pendigits", 94: "spambase", 107: "waveform", 146: "landsat"}
TUNED_ON |= {148: "shuttle", 159: "magic", 186: "wine_quality", 372: "htru2", 602: "dry_bean"}
UNSEEN = {19: "car", 110: "yeast", 147: "image_segmentation", 198: "steel_plates", 545: "rice"}
CONTINUOUS = {"abalone", "wine_quality"}
AS_THEY_ARE = {"order": "none", "duplicates": "apart"}  # only the samples are looked into


@dataclass(frozen=True)
class Population:
    """`draw(rng, rows)` gives X, y and groups. Its rows, or its groups, are independent.

    If the user's rows are not, `sample` draws them, and `draw` the fresh ones.
    """

    name: str
    draw: Callable
    kind: str = "Classes"
    arguments: dict = field(default_factory=dict)
    sizes: tuple = (100, 300, 1_500, 3_000)
    most_rows: int = 10**9
    unseen: bool = False
    sample: Callable | None = None

    def split(self, rng, rows, fresh_rows):
        """The user's X, y and groups, and the fresh X and y."""
        X, y, groups = self.draw(rng, rows + fresh_rows)
        own = X[:rows], y[:rows], None if groups is None else groups[:rows]
        return *(self.sample(rng, rows) if self.sample else own), X[rows:], y[rows:]


def of_table(name, X, y, kind, **fields):
    """A real table, whose rows are drawn in a random order and never twice."""

    def draw(rng, rows):
        chosen = rng.permutation(len(X))[:rows]
        return np.asarray(X)[chosen], y[chosen], None

    return Population(name, draw, kind, most_rows=len(X), **fields)


def factors(columns, count, noise, classes=3, tails=None, seed=0):
    """A few factors of falling size carry the target, under white noise."""
    fixed = np.random.default_rng(seed)
    loadings = fixed.normal(size=(count, columns)) / np.arange(1, count + 1)[:, None] ** 0.7
    slopes = fixed.normal(size=(count, classes or 1))

    def draw(rng, rows):
        latent = rng.normal(size=(rows, count))
        X = latent @ loadings + noise * rng.normal(size=(rows, columns))
        if tails:
            X *= np.sqrt(tails / rng.chisquare(tails, size=(rows, 1)))
        signal = latent @ slopes + 0.6 * rng.normal(size=(rows, classes or 1))
        return X, signal.argmax(axis=1) if classes else signal[:, 0], None

    return draw


def decaying(columns, classes=2, offset=0.0, seed=0):
    """No gap in the spectrum, and every component carries a little less than the one before."""
    fixed, order = np.random.default_rng(seed), np.arange(1, columns + 1)
    rotation = np.linalg.qr(fixed.normal(size=(columns, columns))).Q
    slopes = fixed.normal(size=(columns, classes or 1)) / order[:, None] ** 0.9

    def draw(rng, rows):
        latent = rng.normal(size=(rows, columns))
        signal = latent @ slopes + 0.3 * rng.normal(size=(rows, classes or 1))
        X = latent / order**0.8 @ rotation + offset
        return X, signal.argmax(axis=1) if classes else signal[:, 0], None

    return draw


def visited(draw_subjects, spread=0.15):
    """Each subject is measured several times."""

    def draw(rng, rows):
        X, y, _ = draw_subjects(rng, -(-rows // VISITS))
        groups = np.repeat(np.arange(len(X)), VISITS)[:rows]
        return (
            X[groups] + spread * X.std(axis=0) * rng.normal(size=(rows, X.shape[1])),
            y[groups],
            groups,
        )

    return draw


def survey(classes, seed):
    """Counts, and one-hot answers of which some are rare."""
    fixed = np.random.default_rng(seed)
    mixing, slopes = fixed.normal(size=(4, 10)), fixed.normal(size=(4, classes or 1))
    cuts = np.array([-3.3, -2.8, -1.5, -0.3, 0.8, 2.4, 3.1])

    def draw(rng, rows):
        latent = rng.normal(size=(rows, 4))
        views = (latent @ mixing + rng.normal(size=(rows, 10))) / np.hypot(
            1, np.linalg.norm(mixing, axis=0)
        )
        answers = [np.eye(len(cuts) + 1)[np.searchsorted(cuts, view)] for view in views.T[:4]]
        X = np.hstack([*answers, rng.poisson(np.exp(1 + views[:, 4:]))])
        signal = latent @ slopes + 0.5 * rng.normal(size=(rows, classes or 1))
        return X, signal.argmax(axis=1) if classes else signal[:, 0], None

    return draw


def curved(seed):
    """A surface in 18 columns, on which the classes form rings."""
    frequencies = np.random.default_rng(seed).normal(size=(3, 18)) * 0.6

    def draw(rng, rows):
        latent = rng.normal(size=(rows, 3))
        X = np.sin(latent @ frequencies + np.arange(18)) + 0.05 * rng.normal(size=(rows, 18))
        return X, np.searchsorted([0.8, 1.5], np.linalg.norm(latent[:, :2], axis=1)), None

    return draw


def generated():
    yield Population("survey", survey(2, seed=20), unseen=True)
    yield Population("incomes", survey(0, seed=21), "R²", unseen=True)
    yield Population("rings", curved(seed=22), unseen=True)
    yield Population("panel", visited(curved(seed=23), 0.3), "Groups", unseen=True)
    yield Population(
        "genes", factors(800, 12, 0.4, 4, seed=24), "Wide", sizes=(60, 120), unseen=True
    )
    wide, square = {"sizes": (60, 120)}, {"sizes": (120,)}
    yield Population("factors", factors(24, 6, 0.3))
    yield Population("decaying", decaying(30))
    yield Population("heavy_tails", factors(20, 8, 0.1, tails=3, seed=1))
    yield Population("wide", factors(500, 8, 0.5, classes=2, seed=2), "Wide", **wide)
    yield Population("wide_decaying", decaying(300, seed=3), "Wide", **wide)
    yield Population("spectra", factors(110, 6, 0.5, classes=0, seed=4), "Wide", **square)
    yield Population("subjects", visited(decaying(20, seed=5)), "Groups")
    yield Population("patients", visited(factors(16, 5, 0.2, seed=6), 0.6), "Groups")
    yield Population("assays", visited(decaying(20, 0, seed=7)), "Groups")
    yield Population("linear", decaying(25, classes=0, seed=8), "R²")
    yield Population("prices", factors(20, 8, 0.2, 0, tails=5, seed=9), "R²")
    for seed, scoring in enumerate(("balanced_accuracy", "roc_auc"), 10):
        yield Population(scoring, decaying(20, 3, seed=seed), "Other scores", {"scoring": scoring})
    for seed, metric in enumerate(("cosine", "dot"), 12):
        vectors = decaying(48, offset=0.1, seed=seed)
        yield Population(metric, vectors, "Vectors", {"metric": metric})


def real(downloads):
    """Those of the UCI study's downloads that are large enough to spare thousands of rows."""
    for uci_id, name in (TUNED_ON | UNSEEN).items():
        if not (path := downloads / f"uci-{uci_id}.csv").exists():
            continue
        variables = json.loads(path.with_suffix(".json").read_text())["variables"]
        options = ReadOptions(target_is="continuous" if name in CONTINUOUS else "classes")
        dataset = prepare(*read_uci(path, variables, options.replace(**AS_THEY_ARE)))
        kind = "R²" if name in CONTINUOUS else "Classes"
        yield of_table(name, dataset.X, dataset.y, kind, unseen=uci_id in UNSEEN)
