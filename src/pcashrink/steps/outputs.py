"""What the steps give for one dataset. Each output is computed when it is first read."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from functools import cached_property, wraps
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import scipy.linalg  # noqa: F401  Its BLAS must be loaded before a limit on threads can reach it.

from pcashrink.arrays import Array
from pcashrink.blas import one_blas_thread
from pcashrink.certify.auto_scaling import choose_scaling
from pcashrink.config.catalog import Model, models_for
from pcashrink.config.settings import Scaling, Settings
from pcashrink.core.analysis import Analysis, Folds
from pcashrink.core.dataset import Dataset
from pcashrink.core.folds import Split
from pcashrink.core.measure import Measure, Part
from pcashrink.core.pca import PCA
from pcashrink.io.export import exported_arrays
from pcashrink.progress import working_on
from pcashrink.steps.outline import ONE_A_DATASET, STEPS

Value = TypeVar("Value")
Reader = Callable[[Scaling], Any]


@dataclass(eq=False, repr=False)
class Outputs:
    """`steps` are the modules whose outputs may be computed. `stored` reads any others."""

    steps: InitVar[Iterable[ModuleType]]
    dataset: Dataset
    settings: Settings
    threads: int = 1
    own_models: Sequence[Model] = ()  # a caller's, in place of `classifiers`
    own_splits: Sequence[Split] = ()  # and in place of `cv`
    stored: Mapping[str, Reader] = field(default_factory=dict)
    shards: Sequence[Mapping[str, Part]] = ()  # by scaling, the parts that other jobs measured

    def __post_init__(self, steps: Iterable[ModuleType]) -> None:
        given = [name for step in STEPS.values() for name in step.gives]
        self.functions: dict[str, Callable[[Scaled], Any]] = {
            name: getattr(module, name)
            for module in steps
            for name in given
            if hasattr(module, name)
        }
        self.values: dict[tuple[str, Scaling], Any] = {}
        self.transients: dict[Scaling, dict[str, Any]] = {}

    def under(self, scaling: Scaling) -> "Scaled":
        return Scaled(self, scaling)

    @property
    def answered(self) -> "Scaled":
        return self.under(self.scaling_choice[0])

    @cached_property
    def scaling_choice(self) -> tuple[Scaling, str]:
        """The answer's scaling, and a sentence that says why."""
        return choose_scaling(self.dataset, self.settings.metric, self.settings.scalings)

    @cached_property
    def folds(self) -> Folds:
        return Folds(self.dataset, self.settings, self.own_splits)

    @cached_property
    def models(self) -> Sequence[Model]:
        return self.own_models or models_for(self.settings.classifiers, self.dataset.continuous)

    def in_order(self, names: Collection[str]) -> list[tuple[Scaling, str]]:
        """How to compute these outputs: one scaling after the other, so each is fitted once."""
        return [
            (scaling, name)
            for scaling in self.settings.scalings
            for name in names
            if name not in ONE_A_DATASET or scaling == self.scaling_choice[0]
        ]

    def whole(self, name: str) -> Any:
        """An output as its file holds it: a table has every scaling's rows."""
        if name in ONE_A_DATASET:
            return self.answered[name]
        by_scaling = {scaling: self.under(scaling)[name] for scaling in self.settings.scalings}
        is_table = all(isinstance(each, pd.DataFrame) for each in by_scaling.values())
        return stack(by_scaling) if is_table else by_scaling


def output(function: Callable[["Scaled"], Value]) -> Callable[["Scaled"], Value]:
    """Marks a function whose value is computed once, and then kept under the function's name."""
    step = function.__module__.rpartition(".")[2]

    @wraps(function)
    def once(scaled: "Scaled") -> Value:
        values, key = scaled.outputs.values, (function.__name__, scaled.scaling)
        if key not in values:
            with one_blas_thread(), working_on(f"in the step {step}, on {scaled.scaling} columns"):
                values[key] = function(scaled)
        value: Value = values[key]
        return value

    return once


def transient(function: Callable[["Scaled"], Value]) -> Callable[["Scaled"], Value]:
    """The same for a value that may take gigabytes: it goes when another scaling needs its own."""

    @wraps(function)
    def once(scaled: "Scaled") -> Value:
        if scaled.scaling not in scaled.outputs.transients:
            scaled.outputs.transients = {scaled.scaling: {}}
        values = scaled.outputs.transients[scaled.scaling]
        if function.__name__ not in values:
            values[function.__name__] = function(scaled)
        value: Value = values[function.__name__]
        return value

    return once


class Scaled:
    """A dataset under one scaling: what each function of a step is given."""

    def __init__(self, outputs: Outputs, scaling: Scaling) -> None:
        self.outputs, self.scaling = outputs, scaling
        self.dataset, self.settings = outputs.dataset, outputs.settings

    def __getitem__(self, name: str) -> Any:
        """An output of this step or of an earlier one."""
        outputs, key = self.outputs, (name, self.scaling)
        if key not in outputs.values and name in outputs.stored:
            outputs.values[key] = outputs.stored[name](self.scaling)
        return outputs.values[key] if key in outputs.values else outputs.functions[name](self)

    def has(self, name: str) -> bool:
        """Whether an output is there to be read, with nothing to compute."""
        return (name, self.scaling) in self.outputs.values or name in self.outputs.stored

    @property
    def projection(self) -> PCA:
        """As far as it is listed."""
        return PCA.from_arrays(self["pca"]).first(self._max_k)

    @property
    @transient
    def analysis(self) -> Analysis:
        """With the scores and the folds' fits, which the steps share."""
        return Analysis(
            self.dataset,
            self.settings,
            self.scaling,
            self.outputs.threads,
            folds=self.outputs.folds,
            projection=PCA.from_arrays(self["pca"]),
            max_k=self._max_k,
        )

    @property
    def _max_k(self) -> int | None:
        """It travels with the projection, so that only one step reads the key."""
        return int(self["pca"].get("max_k") or 0) or None

    @property
    def column_names(self) -> tuple[Array, Array]:
        """Those of the columns that PCA saw, and their aliases, which only genes have."""
        features, recipe = np.array(self.dataset.features), self.projection.recipe
        if not len(aliases := self.dataset.encoding.get("aliases", np.empty(0))):
            aliases = np.full(len(features), "")
        seen = recipe.genes if recipe else slice(None)
        return features[seen], aliases[seen]

    def export(self, k: int) -> dict[str, Array]:
        return exported_arrays(self.projection, k, self.dataset)

    def total(self, measure: Measure[Value]) -> Value:
        """From the shards' parts, if there are any."""
        shards = (shard.get(self.scaling, {}) for shard in self.outputs.shards)
        parts = [shard.get(type(measure).__name__, {}) for shard in shards]
        return measure.total(parts) if parts else measure.run()


def stack(tables: Mapping[Any, pd.DataFrame], key: str = "scaling") -> pd.DataFrame:
    """One table from several, with a first column that tells them apart."""
    labelled = [table.assign(**{key: name})[[key, *table]] for name, table in tables.items()]
    filled = [table for table in labelled if len(table)]  # an empty one would blur the types
    return pd.concat(filled or labelled, ignore_index=True)
