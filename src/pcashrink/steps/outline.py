"""A dataset's steps: the keys that each reads, the outputs that it needs, and those that it gives.

Snakemake's rules and `Result.save` both follow this. Importing it loads no numeric library.
"""

from dataclasses import dataclass
from typing import Literal

from pcashrink.config.dataset import Source
from pcashrink.config.reading import ReadOptions

Stage = Literal["read", "measure", "draw"]


@dataclass(frozen=True)
class Step:
    keys: tuple[str, ...]
    needs: tuple[str, ...]
    gives: tuple[str, ...]
    stage: Stage = "measure"

    def inputs(self, engine: str | None) -> list[str]:
        return [name for name in self.needs if applies(name, engine)]


READING_KEYS = tuple(key for key in Source.model_fields | ReadOptions.model_fields if key != "name")
MODEL_KEYS = ("scalings", "metric", "classifiers", "scoring", "cv", "exact", "seed")
NEIGHBOR_KEYS = ("scalings", "metric", "neighbors", "exact", "seed")
PROJECTED = ("X", "prepared", "pca")
LOST = ("columns", "unusual_rows", "unusual_values")  # by the answer's k
DRAWN = (
    *("dataset", "answer", "choices", "spectrum", "shrinkage", "neighbors", "search", "accuracy"),
    *("regression", "correlations", "loadings", "column_correlations", "plane", "pairs"),
    *("collisions", "methods", "ppca", "signal", "top_loadings", "loading_lines", "columns"),
)
SUMMARIZED = (
    "spectrum",
    "shrinkage",
    "neighbors",
    "accuracy",
    "regression",
    "correlations",
    "choices",
)

STEPS = {
    "prepare": Step(
        keys=READING_KEYS,
        needs=(),
        gives=("X", "prepared", "ids", "description", "size"),
        stage="read",
    ),
    "describe": Step(keys=(), needs=("description",), gives=("dataset",), stage="read"),
    "project": Step(
        keys=("scalings", "metric", "max_k", "seed"),
        needs=("X", "prepared"),
        gives=(
            *("pca", "spectrum", "loadings", "top_loadings", "loading_lines"),
            *("column_correlations", "plane"),
        ),
    ),
    "shrinkage": Step(
        keys=("scalings", "exact", "seed"),
        needs=PROJECTED,
        gives=("shrinkage", "theorems", "pairs", "collisions"),
    ),
    "neighbors": Step(keys=NEIGHBOR_KEYS, needs=PROJECTED, gives=("neighbors", "query_recall")),
    "search": Step(
        keys=(*NEIGHBOR_KEYS, "goals", "engine", "precisions", "shortlist"),
        needs=(*PROJECTED, "neighbors", "query_recall"),
        gives=("search", "search_projection", "cheapest_projection"),
    ),
    "cross_validate": Step(
        keys=MODEL_KEYS,
        needs=PROJECTED,
        gives=("folds", "accuracy", "regression", "methods", "ppca", "tallies", "unit_scores"),
    ),
    "correlate": Step(
        keys=("scalings", "seed"),
        needs=("X", "prepared", "spectrum", "shrinkage", "accuracy", "methods", "unit_scores"),
        gives=("correlations",),
    ),
    "choose": Step(
        keys=(*MODEL_KEYS, "aim", "goals", "neighbors", "engine", "precisions"),
        needs=(
            *(*PROJECTED, "ids"),
            *("spectrum", "shrinkage", "neighbors", "query_recall", "search", "tallies", "ppca"),
        ),
        gives=("signal", "choices", "score_loss", "answer", "projection", *LOST),
    ),
    "figures": Step(
        keys=("scalings", "goals", "metric"),
        needs=(*DRAWN, "theorems", "score_loss", "unusual_rows", "unusual_values", "projection"),
        gives=("figures", "page"),
        stage="draw",
    ),
}
ON_REQUEST = {
    "export": Step(keys=(), needs=PROJECTED, gives=("export_rows", "export_arrays")),
    "figure": Step(keys=("scalings", "goals"), needs=DRAWN, gives=("png", "pdf"), stage="draw"),
}
ALL_STEPS = STEPS | ON_REQUEST

# Within the dataset's folder. Any other output is a table, under its own name.
_FILES = {
    "X": "work/X.npy",
    "prepared": "work/prepared.npz",
    "ids": "work/ids.feather",
    "description": "work/description.json",
    "size": "work/size.json",
    "dataset": "dataset.json",
    "pca": "work/pca.npz",
    "query_recall": "work/query_recall.npz",
    "search_projection": "search.npz",
    "cheapest_projection": "cheapest.npz",
    "tallies": "work/tallies.npz",
    "unit_scores": "work/unit_scores.npz",
    "answer": "answer.json",
    "projection": "projection.npz",
    "figures": "work/figures",
    "page": "report.html",
    "export_rows": "projections/{scaling}/k{k}.csv",
    "export_arrays": "projections/{scaling}/k{k}.npz",
    "png": "figures/{figure}.png",
    "pdf": "figures/{figure}.pdf",
}
TABLES = [name for step in STEPS.values() for name in step.gives if name not in _FILES]
# A dataset has these once, for its answer's scaling. It has the others for each scaling.
ONE_A_DATASET = ("folds", "answer", "projection", "search_projection", "cheapest_projection", *LOST)


def file_of(output: str) -> str:
    return _FILES.get(output, f"{output}.csv")


def applies(name: str, engine: str | None) -> bool:
    """Of a step or an output: a table has no engine, and so no indexes to try."""
    return name != "search" or engine is not None
