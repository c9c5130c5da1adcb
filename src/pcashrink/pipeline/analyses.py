"""A job's view of its dataset: the prepared files, opened as one analysis for each scaling."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.config.settings import Scaling, Settings
from pcashrink.core.analysis import Analysis, Folds
from pcashrink.core.dataset import Dataset
from pcashrink.core.measure import Measure, Part, Result, Shard
from pcashrink.core.pca import PCA
from pcashrink.folder.store import read_arrays, write_arrays
from pcashrink.folder.tables import stack, write_table
from pcashrink.pipeline.job import Job


class Prepared:
    """For a rule with the inputs `X` and `prepared`, and `pca` once that has been fitted."""

    def __init__(self, job: Job) -> None:
        self.job, stored = job, read_arrays(job.input.prepared)
        self.rows: Array = stored["rows"]
        self.features: Array = stored["features"]
        self.encoding: dict[str, Array] = stored.get("encoding", {})
        given = {
            field.name: stored[field.name] for field in fields(Dataset) if field.name in stored
        }
        given["classes"] = stored["classes"].tolist()
        # A plain view of the mapped file: slicing a memmap costs more.
        self.data = Dataset(np.asarray(np.load(job.input.X, mmap_mode="r")), **given)

    @cached_property
    def settings(self) -> Settings:
        """Those that the rule names. The others keep their defaults, and must not matter."""
        return Settings(
            **{k: v for k, v in self.job.settings.items() if k in Settings.model_fields}
        )

    @cached_property
    def folds(self) -> Folds:
        return Folds(self.data, self.settings)

    def analysis(self, scaling: Scaling) -> Analysis:
        pca = None
        if path := self.job.input.get("pca"):
            pca = PCA.from_arrays(read_arrays(path, scaling)[scaling])
        threads = self.job.threads
        return Analysis(
            self.data, self.settings, scaling, threads, folds=self.folds, projection=pca
        )

    def analyses(self) -> Iterator[Analysis]:
        """One at a time, so that one scaling's scores are freed before the next are made."""
        return map(self.analysis, self.settings.scalings)

    def measured(
        self, measures_of: Callable[[Analysis], Sequence[Measure[Any]]]
    ) -> Iterator[tuple[Analysis, list[Any]]]:
        """Each analysis with its measures' totals, from the shards' files or computed here."""
        shards = [read_arrays(path) for path in self.job.input.shards]
        for analysis in self.analyses():
            parts = [shard.get(analysis.scaling, {}) for shard in shards]
            yield analysis, [_total(measure, parts) for measure in measures_of(analysis)]

    def write_shard(self, measures_of: Callable[[Analysis], Sequence[Measure[Any]]]) -> None:
        """For a job that is itself one shard."""
        shard = Shard(int(self.job.wildcards["shard"]), int(self.job.wildcards["shards"]))
        parts: dict[str, object] = {
            analysis.scaling: {type(m).__name__: m.part(shard) for m in measures_of(analysis)}
            for analysis in self.analyses()
        }
        write_arrays(self.job.output["shard"], parts)

    def class_of(self, rows: Array | slice) -> Array | str:
        return self.data.class_of(rows)


def _total(measure: Measure[Result], shards: Sequence[Part]) -> Result:
    parts = [shard.get(type(measure).__name__, {}) for shard in shards]
    return measure.total(parts) if parts else measure.run()


class Tables:
    """A job's result tables, gathered scaling by scaling under the names of its outputs."""

    def __init__(self) -> None:
        self._by_output: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)

    def add(self, scaling: str, **tables: pd.DataFrame) -> None:
        for output, table in tables.items():
            self._by_output[output][scaling] = table

    def write(self, outputs: Mapping[str, Path]) -> None:
        for output, by_scaling in self._by_output.items():
            write_table(outputs[output], stack(by_scaling))
