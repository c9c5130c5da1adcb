"""What the rules need to know about the configured datasets."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pcashrink.errors import InputError
from pcashrink.models.catalog import CLASSIFIERS
from pcashrink.pipeline import layout
from pcashrink.pipeline.config import Values, resolve
from pcashrink.pipeline.documents import read_json
from pcashrink.pipeline.fingerprint import code_digest, content_digest
from pcashrink.pipeline.resources import BASE_MB, BASE_MINUTES, Cost, Size, step_cost
from pcashrink.pipeline.schema import READING
from pcashrink.pipeline.sources import FILES, SOURCES, Source

# A failed job loses its outputs, so a dataset that has all of these is complete.
STEP_OUTPUTS = (
    *("work/prepared.npz", "dataset.json", "spectrum.csv", "shrinkage.csv", "neighbors.csv"),
    *("accuracy.csv", "methods.csv", "correlations.csv", "choices.csv", "figures", "report.html"),
)
Wildcards = Any


class Study:
    """A checked config. Most methods return the function of a job's wildcards that a rule takes."""

    def __init__(self, config: Mapping[str, Any], root: str) -> None:
        self.root = Path(root)
        if not config:
            sys.exit(
                "error: there is no config.yaml here; run `pcashrink init`, or give --configfile"
            )
        try:
            self.defaults, self.datasets = resolve(config)
        except InputError as error:
            sys.exit(f"error: {error}")

    def settings(self, script: str, *keys: str) -> Callable[[Wildcards], Values]:
        """Only what the step reads, in one sorted dict: Snakemake compares params as a set."""

        def select(wildcards: Wildcards) -> Values:
            name = wildcards.get("dataset")
            values = self.datasets[name] if name else self.defaults
            return _sorted({key: values[key] for key in keys} | self._code(script))

        return select

    def reading_settings(self, wildcards: Wildcards) -> Values:
        """For `prepare`. Users' files count by their content, and are no input of the rule.

        Snakemake would go by their time stamps, and take braces in their names for wildcards.
        """
        name = wildcards.dataset
        if cause := self._absent_file(name):
            sys.exit(f"error: dataset {name!r}: {cause}")
        keys = [*READING, "metric", *self._source(name).reads]
        files = {
            key: {"path": str(path), "sha256": content_digest(path)}
            for key, path in self._files(name).items()
        }
        return _sorted(self.settings("prepare", *keys)(wildcards) | files)

    def summary_settings(self, wildcards: Wildcards) -> Values:
        def relevant(settings: Values) -> Values:
            # The mirror and the shards change no result. Each download records its own address.
            unused = ("uci_url", "shards")
            return {
                k: v for k, v in settings.items() if k not in unused and v not in (None, [], {})
            }

        included = self.included(wildcards)
        return _sorted(
            {
                "study": relevant(self.defaults),
                "datasets": {name: relevant(self.datasets[name]) for name in included},
                "missing": {n: self._why_missing(n) for n in self.datasets if n not in included},
            }
            | self._code("summarize")
        )

    def if_uci(self, patterns: Mapping[str, str]) -> Callable[[Wildcards], dict[str, str]]:
        def select(wildcards: Wildcards) -> dict[str, str]:
            paths = {key: pattern.format(**wildcards) for key, pattern in patterns.items()}
            return paths if self._source(wildcards.dataset).downloads else {}

        return select

    def shards(self, pattern: str) -> Callable[[Wildcards], list[str]]:
        def select(wildcards: Wildcards) -> list[str]:
            count = self.datasets[wildcards.dataset]["shards"]
            paths = (pattern.format(shard=i, shards=count, **wildcards) for i in range(count))
            return list(paths) if count > 1 else []

        return select

    def included(self, wildcards: Wildcards) -> list[str]:
        """Every dataset or, for the partial report, those that are complete."""
        if not wildcards.scope:
            return sorted(self.datasets)
        names = [
            name
            for name in sorted(self.datasets)
            if all((layout.DATASETS / name / output).exists() for output in STEP_OUTPUTS)
            and not self._absent_file(name)
        ]
        return names or sys.exit("error: no dataset is complete, so there is nothing to report")

    def across(self, pattern: str) -> Callable[[Wildcards], list[str]]:
        return lambda wildcards: [pattern.format(dataset=n) for n in self.included(wildcards)]

    def uci_url(self, wildcards: Wildcards) -> str:
        return str(self.datasets[wildcards.dataset]["uci_url"])

    def threads(self, step: str) -> Callable[[Wildcards], int]:
        return lambda wildcards: self._cost(step, wildcards).threads(_size(wildcards))

    def mem_mb(self, step: str) -> Callable[[Wildcards, int], int]:
        def estimate(wildcards: Wildcards, attempt: int) -> int:
            if step == "prepare":
                return int(2 ** (attempt - 1) * (BASE_MB + 12 * self._source_mb(wildcards.dataset)))
            return self._cost(step, wildcards).mem_mb(_size(wildcards), attempt)

        return estimate

    def runtime(self, step: str) -> Callable[[Wildcards, int, int], int]:
        def estimate(wildcards: Wildcards, threads: int, attempt: int) -> int:
            if step == "prepare":
                minutes = BASE_MINUTES + self._source_mb(wildcards.dataset) // 100
                return int(2 ** (attempt - 1) * minutes)
            settings = self.datasets.get(wildcards.get("dataset"), self.defaults)
            merges = settings["shards"] > 1 and not wildcards.get("shard")
            exact = settings["exact"] and not merges
            share = len(settings["scalings"]) / int(wildcards.get("shards", 1))
            cost = self._cost(step, wildcards)
            return cost.minutes(_size(wildcards), exact, share, threads, attempt)

        return estimate

    def _code(self, script: str) -> Values:
        return {"code": code_digest(self.root / "scripts" / f"{script}.py")}

    def _cost(self, step: str, wildcards: Wildcards) -> Cost:
        settings = self.datasets.get(wildcards.get("dataset"), self.defaults)
        refitted = sum(not CLASSIFIERS[name].nested for name in settings["classifiers"])
        return step_cost(step, **settings["cv"], refitted=refitted)

    def _source(self, name: str) -> Source:
        return next(source for key, source in SOURCES.items() if self.datasets[name][key])

    def _files(self, name: str) -> dict[str, Path]:
        paths = {key: self.datasets[name][key] for key in FILES}
        return {key: Path(path).expanduser() for key, path in paths.items() if path}

    def _absent_file(self, name: str) -> str | None:
        for key, path in self._files(name).items():
            if not path.exists():
                return f"the file {str(path)!r} does not exist; correct `{key}`"
        return None

    def _source_mb(self, name: str) -> int:
        """The size of the source as plain text, roughly."""
        paths = [*self._files(name).values(), layout.DATASETS / name / "work/download.csv"]
        packed = {".gz": 4, ".xlsx": 4, ".parquet": 2}
        sizes = (p.stat().st_size * packed.get(p.suffix, 1) for p in paths if p.is_file())
        return sum(sizes) // 10**6

    def _why_missing(self, name: str) -> str:
        logs = sorted((layout.LOGS / "datasets" / name).glob("*.log"))
        causes = filter(None, [self._absent_file(name), *map(layout.failure_in, logs)])
        return next(causes, "it has not been run to the end")


def _size(wildcards: Wildcards) -> Size:
    """Zero until the dataset is prepared. Snakemake asks again before it starts the job."""
    path = layout.DATASETS / wildcards.get("dataset", "") / "work/size.json"
    return Size(**read_json(path)) if path.is_file() else Size()


def _sorted(settings: Values) -> Values:
    return {k: _sorted(v) if isinstance(v, dict) else v for k, v in sorted(settings.items())}
