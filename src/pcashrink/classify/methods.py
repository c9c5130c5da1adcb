"""PCA beside its alternatives, all fitted inside the folds and measured on held-out rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, at_components
from pcashrink.classify.accuracy import Scorer, add_tallies
from pcashrink.classify.folds import Split
from pcashrink.classify.tally import Tally
from pcashrink.geometry.pairs import differing_pairs, distances_by_k
from pcashrink.parallel import with_progress
from pcashrink.projection.fisher import fisher_axes
from pcashrink.projection.linalg import product, random_rotation
from pcashrink.projection.pca import ProjectedSplit, project_split
from pcashrink.projection.ppca import held_out_log_likelihood, noise_variance

PAIRS_PER_FOLD = 2_000
REPEATED_CELLS = 100_000  # a larger table gets one repeat: each costs four searches for neighbours


def compare_methods(
    X: Array,
    eigenvalues: Array,
    scorer: Scorer | None,
    splits: Sequence[Split],
    *,
    scaling: str,
    metric: str,
    seed: int,
    threads: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The columns of methods.csv and of ppca.csv."""
    ks = np.arange(1, len(eigenvalues) + 1)
    rng = np.random.default_rng(seed)
    tallies: dict[str, Tally] = {}
    pair_sums: dict[str, Array] = defaultdict(lambda: np.zeros((4, len(ks))))
    likelihood = np.zeros(len(ks))
    for split in with_progress(splits, [1] * len(splits), f"{scaling} folds"):
        projected = project_split(X, *split, scaling, metric, threads)
        pairs = differing_pairs(projected.test_rows, PAIRS_PER_FOLD, seed)
        labels = scorer.y[split[0]] if scorer else None
        for method, apply in _methods(projected, labels, rng, threads):
            test = apply(projected.test)
            pair_sums[method] += at_components(_shrinkage_sums(test, *pairs), ks)
            if scorer:
                tally = scorer.score("knn", split, apply(projected.train), test)
                add_tallies(tallies, {method: tally})
        fold = held_out_log_likelihood(projected, X.shape[1])
        likelihood += len(split[1]) * at_components(np.append(fold, np.nan), ks)
        del projected

    tables = [_method_table(name, sums, tallies.get(name)) for name, sums in pair_sums.items()]
    methods = pd.concat(tables, ignore_index=True)
    if scorer:
        methods = methods[(methods["method"] != "fisher") | (methods["k"] <= scorer.y.max())]
    ppca = {
        "k": ks,
        "noise_variance": noise_variance(eigenvalues, len(X), X.shape[1]),
        "log_likelihood": likelihood / sum(len(test) for _, test in splits),
    }
    return methods, pd.DataFrame(ppca)


def _methods(
    projected: ProjectedSplit, labels: Array | None, rng: np.random.Generator, threads: int
) -> Iterator[tuple[str, Callable[[Array], Array]]]:
    """Each method as a map from PCA's scores, which span all that the training rows do."""
    eigenvalues, onto = projected.eigenvalues, partial(product, threads=threads)
    yield "pca", np.asarray
    yield "whitened", partial(onto, axes=np.diag(np.where(eigenvalues > 0, eigenvalues, 1) ** -0.5))
    if labels is not None:
        yield "fisher", partial(onto, axes=fisher_axes(projected.train, labels, threads))
    yield "random", partial(onto, axes=random_rotation(len(eigenvalues), rng))


def _shrinkage_sums(points: Array, first: Array, second: Array, full: Array) -> Array:
    shrinkage = full - np.array(list(distances_by_k(points, first, second)))
    relative = shrinkage / full
    return np.asarray(
        np.sum([np.ones_like(relative), shrinkage, relative, relative < -1e-9], axis=2)
    )


def _method_table(method: str, sums: Array, tally: Tally | None) -> pd.DataFrame:
    pairs = sums[0].astype(int)
    shrinkage, relative, lengthened = sums[1:] / np.where(pairs > 0, pairs, np.nan)
    return pd.DataFrame(
        {
            "method": method,
            "k": np.arange(1, len(pairs) + 1),
            "pairs": pairs,
            "mean_shrinkage": shrinkage,
            "mean_relative_shrinkage": relative,
            "lengthened": lengthened,
            "scored_rows": int(tally.scored.sum()) if tally else 0,
            "accuracy": tally.accuracy if tally else np.nan,
            "accuracy_se": tally.standard_error if tally else np.nan,
        }
    )
