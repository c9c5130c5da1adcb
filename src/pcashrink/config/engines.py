"""The engines that store vectors, and the precisions that each has."""

from collections.abc import Collection
from typing import Literal

from pcashrink.errors import listing
from pcashrink.extras import how_to_install, is_installed

Engine = Literal["faiss", "qdrant", "pgvector"]
Precision = Literal["float32", "float16", "int8", "int4", "int2", "int1", "binary", "pq", "rabitq"]
TRAINED_BY_FAISS: tuple[Precision, ...] = ("pq", "rabitq")
PRECISIONS: dict[Engine, tuple[Precision, ...]] = {
    "faiss": ("float32", "float16", "int8", "int4", "binary", *TRAINED_BY_FAISS),
    "qdrant": ("float32", "float16", "int8", "int4", "int2", "int1", "binary"),
    "pgvector": ("float32", "float16", "binary"),
}
ENGINE_NAMES = {"faiss": "faiss", "qdrant": "Qdrant", "pgvector": "pgvector"}
# Of a product quantizer. faiss's own 25 gain little, and would take most of a run.
KMEANS_STEPS = 10


def out_of_reach(engine: Engine) -> tuple[Precision, ...]:
    """Those of its precisions that need a library which is not installed."""
    return TRAINED_BY_FAISS if engine == "faiss" and not is_installed("faiss") else ()


def precisions_to_try(engine: Engine, asked: Collection[Precision] | None) -> list[Precision]:
    return [name for name in asked or PRECISIONS[engine] if name not in out_of_reach(engine)]


def unusable(engine: Engine, asked: Collection[Precision]) -> str | None:
    """Why these precisions cannot be tried, if they cannot."""
    if lacking := [name for name in asked if name not in PRECISIONS[engine]]:
        offered = listing(PRECISIONS[engine])
        return f"{engine} has no {listing(lacking)}; choose `precisions` from {offered}"
    if needing := [name for name in asked if name in out_of_reach(engine)]:
        return f"{listing(needing)} needs faiss; {how_to_install('embeddings')}"
    return None
