"""What the rules need to know about the configured datasets."""

import sys
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from snakemake.iocontainers import Wildcards

from pcashrink.config.dataset import DatasetConfig, StudyConfig
from pcashrink.config.resolve import resolve
from pcashrink.errors import InputError
from pcashrink.folder import layout
from pcashrink.folder.documents import read_json
from pcashrink.folder.made_from import reading_settings, step_settings, with_code
from pcashrink.folder.results_folder import ResultsFolder
from pcashrink.io.implied import with_implied
from pcashrink.io.sources.checksums import absent_file, file_digests
from pcashrink.pipeline import logs
from pcashrink.pipeline.environment import stopping_cleanly
from pcashrink.pipeline.resources import Size, are_small, cost_of, source_cost
from pcashrink.steps.outline import ALL_STEPS, file_of

Values = dict[str, Any]
DEFAULTS = DatasetConfig().model_dump(mode="json")
DATASET = f"{layout.DATASETS.as_posix()}/{{dataset}}"


class Study:
    """A checked config. Most methods return the function of a job's wildcards that a rule takes."""

    def __init__(self, config: Mapping[str, object], folder: str = ".") -> None:
        """`folder` will hold results/ and logs/."""
        self.folder = Path(folder)
        self._digests = cache(self._read_digests)  # a run goes by the files as it first saw them
        self._is_small = cache(self._has_small_files)  # or a download could part a group
        if not config:
            sys.exit(
                "error: there is no config.yaml here; run `pcashrink init`, or give --configfile"
            )
        with stopping_cleanly():
            self.shared, entries = resolve(config)
            self.datasets = {name: with_implied(entry) for name, entry in entries.items()}

    @cached_property
    def results(self) -> ResultsFolder:
        return ResultsFolder(self.folder).migrate()

    def inputs(self, step: str) -> Callable[[Wildcards], dict[str, str]]:
        def select(wildcards: Wildcards) -> dict[str, str]:
            names = ALL_STEPS[step].inputs(self.datasets[wildcards.dataset].engine)
            return {name: path_of(name).format(dataset=wildcards.dataset) for name in names}

        return select

    def settings(self, step: str, **more: object) -> Callable[[Wildcards], Values]:
        return lambda wildcards: step_settings(step, self.datasets[wildcards.dataset], **more)

    def reading_settings(self, wildcards: Wildcards) -> Values:
        """For `prepare`. Users' files count by their content, and are no input of the rule.

        Snakemake would go by their time stamps, and take braces in their names for wildcards.
        """
        return reading_settings(self.datasets[wildcards.dataset], self._digests(wildcards.dataset))

    def download_settings(self, wildcards: Wildcards) -> Values:
        config = self.datasets[wildcards.dataset]
        return with_code("download", "read", {"uci": config.uci, "sha256": config.sha256})

    def summary_settings(self, wildcards: Wildcards) -> Values:
        settings = {
            "study": _recorded(self.shared),
            "datasets": {name: _recorded(self.datasets[name]) for name in self.included(wildcards)},
            "missing": self._incomplete if wildcards.scope else {},
        }
        return with_code("summarize", "measure", settings)

    def drawing_settings(self, script: str) -> Callable[[Wildcards], Values]:
        return lambda wildcards: with_code(script, "draw", {})

    def if_uci(self, patterns: Mapping[str, str]) -> Callable[[Wildcards], dict[str, str]]:
        def select(wildcards: Wildcards) -> dict[str, str]:
            paths = {key: pattern.format(**wildcards) for key, pattern in patterns.items()}
            return paths if self.datasets[wildcards.dataset].uci else {}

        return select

    def shards(self, step: str) -> Callable[[Wildcards], list[str]]:
        def select(wildcards: Wildcards) -> list[str]:
            count, pattern = self.datasets[wildcards.dataset].shards, shard_of(step)
            paths = (pattern.format(shard=i, shards=count, **wildcards) for i in range(count))
            return list(paths) if count > 1 else []

        return select

    def included(self, wildcards: Wildcards) -> list[str]:
        """Every dataset or, for the partial report, those that are complete."""
        if not wildcards.scope:
            return sorted(self.datasets)
        names = sorted(self.datasets.keys() - self._incomplete.keys())
        return names or sys.exit("error: no dataset is complete, so there is nothing to report")

    def across(self, *outputs: str) -> dict[str, Callable[[Wildcards], list[str]]]:
        """Each of these outputs, of every dataset that is included."""

        def of_all(pattern: str) -> Callable[[Wildcards], list[str]]:
            return lambda wildcards: [pattern.format(dataset=n) for n in self.included(wildcards)]

        return {name: of_all(path_of(name)) for name in outputs}

    def group(self, wildcards: Wildcards) -> str | None:
        """On a cluster, the steps of a small dataset share one submission. So do the study's."""
        if "dataset" not in wildcards.keys():  # noqa: SIM118  It is a list of the values.
            return "study"
        config = self.datasets[wildcards.dataset]
        is_small = config.shards == 1 and not config.exact and self._is_small(wildcards.dataset)
        return f"dataset-{wildcards.dataset}" if is_small else None

    def uci_url(self, wildcards: Wildcards) -> str:
        return self.datasets[wildcards.dataset].uci_url

    def threads(self, step: str) -> Callable[[Wildcards], int]:
        return lambda wildcards: cost_of(step, self._config(wildcards)).threads(
            self._size(wildcards)
        )

    def resources(self, step: str) -> dict[str, Callable[..., int]]:
        """Memory and minutes. Each retry doubles them."""

        def mem_mb(wildcards: Wildcards, attempt: int) -> int:
            if step == "prepare":
                needed = source_cost(self._source_files(wildcards.dataset))[0]
            else:
                needed = cost_of(step, self._config(wildcards)).mem_mb(self._size(wildcards))
            return int(needed * 2 ** (attempt - 1))

        def runtime(wildcards: Wildcards, threads: int, attempt: int) -> int:
            config = self._config(wildcards)
            if step == "prepare":
                needed = source_cost(self._source_files(wildcards.dataset))[1]
            else:
                merges = config.shards > 1 and not wildcards.get("shard")
                share = len(config.scalings) / int(wildcards.get("shards", 1))
                exact, size = config.exact and not merges, self._size(wildcards)
                needed = cost_of(step, config).minutes(size, exact, share, threads)
            return int(needed * 2 ** (attempt - 1))

        return {"mem_mb": mem_mb, "runtime": runtime}

    def _config(self, wildcards: Wildcards) -> StudyConfig:
        return self.datasets.get(wildcards.get("dataset"), self.shared)

    def _read_digests(self, name: str) -> dict[str, str]:
        try:
            return file_digests(self.datasets[name])
        except InputError as error:
            sys.exit(f"error: dataset {name!r}: {error}")

    def _source_files(self, name: str) -> list[Path]:
        download = self.folder / layout.DATASETS / name / "work/download.csv"
        return [*self.datasets[name].files.values(), download]

    def _has_small_files(self, name: str) -> bool:
        """A UCI dataset that is still to be downloaded counts as small, as most are."""
        return are_small(self._source_files(name))

    @cached_property
    def _incomplete(self) -> dict[str, str]:
        """The datasets that were not complete when the run began, and why."""
        causes = {}
        for name, config in self.datasets.items():
            page = (layout.DATASETS / name / "report.html").as_posix()
            with stopping_cleanly():
                is_whole = self.results.is_whole(page, seen=set())
            if absent_file(config) or not is_whole:
                files = sorted((self.folder / layout.LOGS / "datasets" / name).glob("*.log"))
                failures = map(logs.failure_in, filter(logs.is_ours, files))
                known = filter(None, [absent_file(config), *failures])
                causes[name] = next(known, "it has not been run to the end")
        return causes

    def _size(self, wildcards: Wildcards) -> Size:
        """Zero until the dataset is prepared. Snakemake asks again before it starts the job."""
        path = self.folder / layout.DATASETS / wildcards.get("dataset", "") / "work/size.json"
        try:
            return Size(**read_json(path))
        except (OSError, ValueError, TypeError):
            return Size()


def path_of(output: str) -> str:
    """With its wildcards."""
    return f"{DATASET}/{file_of(output)}"


def outputs_of(step: str) -> dict[str, str]:
    return {name: path_of(name) for name in ALL_STEPS[step].gives}


def shard_of(step: str) -> str:
    return f"{DATASET}/work/{step}_{{shard}}_of_{{shards}}.npz"


def _recorded(config: StudyConfig) -> Values:
    """For provenance.json. The mirror and the shards change no result."""
    values = config.model_dump(mode="json", exclude={"uci_url", "shards"})
    return {k: v for k, v in values.items() if v != DEFAULTS[k] or v not in (None, [], {})}
