"""The keys that a dataset's source implies. Importing this loads no numeric library."""

from contextlib import suppress
from pathlib import Path

from pcashrink.config.dataset import DatasetConfig
from pcashrink.config.keys import choices_of
from pcashrink.errors import InputError
from pcashrink.io.sparse.layout import sparse_format
from pcashrink.io.vectors.benchmark_layouts import ann_benchmark_keys, beir_folder
from pcashrink.io.vectors.shards import beir_queries, is_of_vectors, vector_suffix


def with_implied(config: DatasetConfig, has_target: bool = False) -> DatasetConfig:
    """A key that the user gave stands. `has_target` is for one whose values are in memory."""
    if path := config.files.get("path"):
        implied, given = _of_a_benchmark(path, config.files.get("queries")), config.model_fields_set
        config = config.replace(**{key: implied[key] for key in implied.keys() - given})
        if config.metric not in choices_of(DatasetConfig.model_fields["metric"]):
            raise InputError(
                f"{path.name} is meant for the distance {config.metric!r}, which is not measured; "
                "set `metric` to search it by another"
            )
    if config.engine is None and _is_a_collection(config, has_target):
        return config.replace(engine="faiss")
    return config


def _of_a_benchmark(path: Path, own_queries: Path | None) -> dict[str, object]:
    """Its true neighbours are those of the vectors as they are."""
    keys: dict[str, object] = dict(ann_benchmark_keys(path))
    if own_queries:
        keys.pop("query_vectors", None)
    if path.is_dir() and beir_folder(path):
        queries = own_queries or beir_queries(path)
        if queries and queries.resolve().is_relative_to(path.resolve()):  # or they were not judged
            keys = {"queries": str(queries), "relevance": str(path)}
    return keys and keys | {"scalings": ("raw",)}


def _is_a_collection(config: DatasetConfig, has_target: bool) -> bool:
    """Whether its rows are vectors to be searched, and not a table."""
    is_searched = config.metric != "euclidean" or config.queries or config.query_vectors
    if is_searched or config.precisions or config.shortlist is not None:
        return True
    if has_target or config.target or config.labels or config.bundled or config.control:
        return False
    if config.vectors or "metric" in config.model_fields_set:
        return not config.uci
    with suppress(OSError):  # which the reader will explain
        if (path := config.files.get("path")) and not sparse_format(path):
            return path.is_dir() or (is_of_vectors(path) and vector_suffix(path) != ".parquet")
    return False
