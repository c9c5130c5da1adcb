"""`analyze`: the one way from data to an answer."""

import os
import shutil
import tempfile
import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from pcashrink.arguments.own_models import as_models, listed
from pcashrink.arguments.own_splits import as_splits, is_count
from pcashrink.blas import one_blas_thread
from pcashrink.certify.document import aim_of
from pcashrink.config.catalog import CLASSIFIERS, models_for
from pcashrink.config.dataset import FILES, SOURCES, DatasetConfig
from pcashrink.config.keys import types_of
from pcashrink.config.resolve import checked
from pcashrink.core.dataset import Dataset
from pcashrink.core.fitting import cap_on_k
from pcashrink.dependence.detection import with_dependence
from pcashrink.errors import InputError
from pcashrink.folder.downloads import kept_copy
from pcashrink.io.implied import with_implied
from pcashrink.io.in_memory import InMemory, as_data
from pcashrink.io.sources.checksums import file_digests
from pcashrink.io.sources.dataset import Loaded, load_dataset
from pcashrink.progress import working_on
from pcashrink.result import Result
from pcashrink.steps import (
    choose,
    correlate,
    cross_validate,
    explain,
    neighbors,
    project,
    search,
    shrinkage,
)
from pcashrink.steps.outputs import Outputs

STEP_MODULES = (project, shrinkage, neighbors, search, cross_validate, correlate, choose, explain)
FEWEST_THREADED_CELLS = 20_000  # on fewer, threads wait for the interpreter longer than they work
LIST_KEYS = [key for key, field in DatasetConfig.model_fields.items() if tuple in types_of(field)]


def analyze(
    data: Any = None,
    target: Any = None,
    *,
    n_jobs: int | None = -1,
    temp_folder: str | os.PathLike[str] | None = None,
    **keys: Any,
) -> Result:
    """How many principal components of the data to keep, and what that costs.

    The data is read and checked at once. Everything else is computed when it is first read.

    Parameters
    ----------
    data : path, DataFrame, AnnData, sparse matrix or array-like of shape (n_samples, n_features)
        A data frame may hold text and gaps, and is read by the rules for files. Leave it out to
        name a source, such as `bundled="wine"`.
    target : str or array-like of shape (n_samples,), optional
        A column's name, in `obs` for AnnData, or the values. Without one, only the geometry is
        measured.
    n_jobs : int, default=-1
        Threads, counted as in scikit-learn. They change no digit.
    temp_folder : path, optional
        Where a file of vectors is copied, to be read a block at a time. By default the system's.
    **keys
        Any key of a config, such as `missing="median"` or `goals={"accuracy": 0.02}`. `groups` and
        `queries` also take the values, `classifiers` scikit-learn estimators, and `cv` a splitter.

    Returns
    -------
    Result

    Raises
    ------
    InputError
        A `ValueError` that names what is unusable, and where.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> result = analyze(load_digits(as_frame=True).frame, target="target")
    >>> result.k, result.certified
    (14, True)
    """
    keys = {key: value for key, value in (keys | {"target": target}).items() if value is not None}
    if isinstance(data, str | os.PathLike):
        data, keys = None, keys | {"path": data}
    if data is None and not keys.keys() & SOURCES:
        raise InputError("analyze: give the data, as a path, a data frame or an array")
    values = {key: keys.pop(key) for key in ("target", "groups", "queries") if _is_array(keys, key)}
    own_models, own_cv = _take_own_models(keys), _take_own_cv(keys)
    if own_cv is not None and not is_count(own_cv):  # which could not keep near copies together
        keys.setdefault("duplicates", "exact")
    if "queries" in values:
        keys.setdefault("engine", "faiss")
    config = _config(keys, in_memory=[*values, *([] if data is None else ["data"])])

    threads = effective_n_jobs(n_jobs)

    with ExitStack() as cleanup:
        if isinstance(data, Dataset):  # of a function that takes clean arrays
            with one_blas_thread():
                loaded = Loaded(with_dependence(data, config, dates={}), source={})
        else:
            scratch = Path(tempfile.mkdtemp(prefix="pcashrink-", dir=temp_folder))
            cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
            loaded = _load(config, data, values, scratch)
        dataset = loaded.dataset
        aim_of(dataset, config)  # which refuses an aim that the data cannot serve
        cap_on_k(dataset, config.max_k)  # and this, more components than it can have
        models = () if own_models is None else as_models(own_models, dataset.continuous)
        splits = () if own_cv is None else as_splits(own_cv, dataset)
        tried = models or models_for(config.classifiers, dataset.continuous)
        if dataset.X.size < FEWEST_THREADED_CELLS and all(model.nested for model in tried):
            threads = 1
        outputs = Outputs(STEP_MODULES, dataset, config, threads, models, splits)
        weakref.finalize(outputs, cleanup.pop_all().close)
    return Result(outputs, loaded, config)


def _is_array(keys: dict[str, Any], key: str) -> bool:
    return key in keys and not isinstance(keys[key], str | os.PathLike | int | np.integer)


def _take_own_models(keys: dict[str, Any]) -> list[Any] | None:
    """`classifiers`, if a config could not name them all."""
    if "classifiers" not in keys:
        return None
    models = listed(keys.pop("classifiers"))
    if not all(isinstance(model, str) and model in CLASSIFIERS for model in models):
        return models
    keys["classifiers"] = set(models)
    return None


def _take_own_cv(keys: dict[str, Any]) -> Any:
    return None if isinstance(keys.get("cv", {}), dict) else keys.pop("cv")


def _config(keys: dict[str, Any], in_memory: list[str]) -> DatasetConfig:
    lists = {key: [keys[key]] for key in LIST_KEYS if isinstance(keys.get(key), str)}
    paths = {key: _absolute(keys[key], key) for key in FILES if key in keys}
    config = checked(DatasetConfig, keys | lists | paths, "analyze")
    config = with_implied(config, has_target="target" in in_memory)
    if cause := config.misfit(in_memory):
        raise InputError(f"analyze: {cause}")
    return config


def _absolute(path: object, key: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"analyze: `{key}` takes the path of a file")
    return str(path) if "://" in str(path) else str(Path(path).expanduser().absolute())


@working_on("reading the data")
def _load(config: DatasetConfig, data: Any, values: dict[str, Any], scratch: Path) -> Loaded:
    download = None
    if config.uci:
        download = kept_copy(config.uci, config.uci_url, config.sha256, scratch)
    in_memory = InMemory(None if data is None else as_data(data, config), **values)
    return load_dataset(config, file_digests(config), scratch, download, in_memory)
