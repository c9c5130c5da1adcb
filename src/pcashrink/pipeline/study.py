"""What the rules need to know about the configured datasets."""

import sys
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from snakemake.iocontainers import Wildcards

from pcashrink.config.catalog import CLASSIFIERS
from pcashrink.config.dataset import FILES, DatasetConfig
from pcashrink.config.dataset import Source as SourceKeys
from pcashrink.config.reading import ReadOptions
from pcashrink.config.resolve import resolve
from pcashrink.errors import InputError
from pcashrink.folder import layout, logs
from pcashrink.folder.documents import read_json
from pcashrink.folder.results_folder import ResultsFolder
from pcashrink.io.vectors.shards import SUFFIXES
from pcashrink.pipeline.environment import stopping_cleanly
from pcashrink.pipeline.fingerprint import Code
from pcashrink.pipeline.resources import BASE_MB, BASE_MINUTES, STREAMING_MB, Cost, Size, step_cost
from pcashrink.pipeline.sources import SOURCES, Source, content_digest

Values = dict[str, Any]
DEFAULTS = DatasetConfig().model_dump(mode="json")
READING = [*SourceKeys.model_fields, *ReadOptions.model_fields][1:]
UNPACKED = {".gz": 4, ".xlsx": 4, ".parquet": 2}  # how many times as large the text would be


class Study:
    """A checked config. Most methods return the function of a job's wildcards that a rule takes."""

    def __init__(self, config: Mapping[str, object], root: str, folder: str = ".") -> None:
        """`root` holds the Snakefile, and `folder` will hold results/ and logs/."""
        self.root, self.folder = Path(root), Path(folder)
        self.code = Code()
        self._digests = cache(self._read_digests)  # a run goes by the files as it first saw them
        if not config:
            sys.exit(
                "error: there is no config.yaml here; run `pcashrink init`, or give --configfile"
            )
        try:
            study, datasets = resolve(config)
            self.defaults = study.model_dump(mode="json")
            self.datasets = {n: d.model_dump(mode="json") for n, d in datasets.items()}
        except InputError as error:
            sys.exit(f"error: {error}")

    @cached_property
    def results(self) -> ResultsFolder:
        return ResultsFolder(self.folder).migrate()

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
            key: {"path": str(path), "sha256": self._digests(name)[key]}
            for key, path in self._files(name).items()
        }
        return _sorted(self.settings("prepare", *keys)(wildcards) | files)

    def summary_settings(self, wildcards: Wildcards) -> Values:
        def relevant(settings: Values) -> Values:
            # The mirror and the shards change no result. Each download records its own address.
            unused = ("uci_url", "shards")
            unset = [k for k, v in settings.items() if v == DEFAULTS[k] and v in (None, [], {})]
            return {k: v for k, v in settings.items() if k not in (*unused, *unset)}

        included = self.included(wildcards)
        missing = self._incomplete if wildcards.scope else {}
        return _sorted(
            {
                "study": relevant(self.defaults),
                "datasets": {name: relevant(self.datasets[name]) for name in included},
                "missing": missing,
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
        names = sorted(self.datasets.keys() - self._incomplete.keys())
        return names or sys.exit("error: no dataset is complete, so there is nothing to report")

    def across(self, pattern: str) -> Callable[[Wildcards], list[str]]:
        return lambda wildcards: [pattern.format(dataset=n) for n in self.included(wildcards)]

    def uci_url(self, wildcards: Wildcards) -> str:
        return str(self.datasets[wildcards.dataset]["uci_url"])

    def threads(self, step: str) -> Callable[[Wildcards], int]:
        return lambda wildcards: self._cost(step, wildcards).threads(self._size(wildcards))

    def mem_mb(self, step: str) -> Callable[[Wildcards, int], int]:
        def estimate(wildcards: Wildcards, attempt: int) -> int:
            if step == "prepare":
                tables, vectors = self._source_mb(wildcards.dataset)
                needed = BASE_MB + 12 * tables + min(12 * vectors, STREAMING_MB)
                return int(2 ** (attempt - 1) * needed)
            return self._cost(step, wildcards).mem_mb(self._size(wildcards), attempt)

        return estimate

    def runtime(self, step: str) -> Callable[[Wildcards, int, int], int]:
        def estimate(wildcards: Wildcards, threads: int, attempt: int) -> int:
            if step == "prepare":
                minutes = BASE_MINUTES + sum(self._source_mb(wildcards.dataset)) // 100
                return int(2 ** (attempt - 1) * minutes)
            settings = self.datasets.get(wildcards.get("dataset"), self.defaults)
            merges = settings["shards"] > 1 and not wildcards.get("shard")
            exact = settings["exact"] and not merges
            share = len(settings["scalings"]) / int(wildcards.get("shards", 1))
            cost = self._cost(step, wildcards)
            return cost.minutes(self._size(wildcards), exact, share, threads, attempt)

        return estimate

    def _code(self, script: str) -> Values:
        return {"code": self.code.digest(self.root / "scripts" / f"{script}.py")}

    def _cost(self, step: str, wildcards: Wildcards) -> Cost:
        settings = self.datasets.get(wildcards.get("dataset"), self.defaults)
        refitted = sum(not CLASSIFIERS[name].nested for name in settings["classifiers"])
        return step_cost(step, **settings["cv"], refitted=refitted)

    def _source(self, name: str) -> Source:
        return next(source for key, source in SOURCES.items() if self.datasets[name][key])

    def _files(self, name: str) -> dict[str, Path]:
        paths = {key: self.datasets[name][key] for key in FILES}
        return {key: Path(path).expanduser() for key, path in paths.items() if path}

    def _read_digests(self, name: str) -> dict[str, str]:
        files = self._files(name)
        try:
            return {key: content_digest(files, key) for key in files}
        except InputError as error:
            sys.exit(f"error: dataset {name!r}: {error}")

    def _absent_file(self, name: str) -> str | None:
        for key, path in self._files(name).items():
            if "://" in self.datasets[name][key]:
                return f"`{key}` is an address, and remote storage is not read; download the file"
            if not path.exists():
                return f"the file {str(path)!r} does not exist; correct `{key}`"
        return None

    def _source_mb(self, name: str) -> tuple[int, int]:
        """The rough size of the source's tables, as plain text, and of its streamed vectors."""
        tables = vectors = 0
        download = self.folder / layout.DATASETS / name / "work/download.csv"
        for path in filter(Path.exists, [*self._files(name).values(), download]):
            if path.is_dir():
                vectors += sum(file.stat().st_size for file in path.iterdir() if file.is_file())
            elif path.suffix in UNPACKED or path.suffix not in SUFFIXES:
                tables += path.stat().st_size * UNPACKED.get(path.suffix, 1)
            else:
                vectors += path.stat().st_size
        return tables // 10**6, vectors // 10**6

    @cached_property
    def _incomplete(self) -> dict[str, str]:
        """The datasets that were not complete when the run began, and why."""
        causes = {}
        for name in self.datasets:
            page = (layout.DATASETS / name / "report.html").as_posix()
            with stopping_cleanly():
                is_whole = self.results.is_whole(page, seen=set())
            if self._absent_file(name) or not is_whole:
                files = sorted((self.folder / layout.LOGS / "datasets" / name).glob("*.log"))
                failures = map(logs.failure_in, filter(logs.is_ours, files))
                known = filter(None, [self._absent_file(name), *failures])
                causes[name] = next(known, "it has not been run to the end")
        return causes

    def _size(self, wildcards: Wildcards) -> Size:
        """Zero until the dataset is prepared. Snakemake asks again before it starts the job."""
        path = self.folder / layout.DATASETS / wildcards.get("dataset", "") / "work/size.json"
        try:
            return Size(**read_json(path))
        except (OSError, ValueError, TypeError):
            return Size()


def _sorted(settings: Values) -> Values:
    return {k: _sorted(v) if isinstance(v, dict) else v for k, v in sorted(settings.items())}
