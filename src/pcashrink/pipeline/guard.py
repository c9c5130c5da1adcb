"""Looks at each job while Snakemake plans: is a user's file in its way, and is its result stale?"""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from snakemake.io import apply_wildcards, is_flagged
from snakemake.iocontainers import Wildcards
from snakemake.rules import Rule
from snakemake.workflow import Workflow

from pcashrink.digests import digest
from pcashrink.folder import logs, migrations
from pcashrink.folder.layout import shown_at
from pcashrink.folder.results_folder import in_the_way
from pcashrink.pipeline.downloads import kept_record
from pcashrink.pipeline.study import Study

FIGURE_FORMATS = ("png", "pdf")


class Guard:
    """Works without Snakemake's own records and hooks, so also in a copy and in a `module`."""

    def __init__(self, workflow: Workflow, study: Study) -> None:
        self.workflow, self.study, self.folder = workflow, study, study.folder
        self.stale: set[str] = set()  # outputs that are out of date or damaged
        self.inspected: set[str] = set()  # Snakemake asks about a job once for each that needs it
        self.folders: set[Path] = set()

    def inspect(self, rule: Rule, wildcards: Wildcards) -> None:
        """Have the job run if its results are stale, and stop if it could not run safely."""
        values = dict(wildcards.items())
        outputs = _filled(rule.output, values)
        if outputs[0] in self.inspected:
            return
        self.inspected.add(outputs[0])
        results, paths = self.study.results, list(map(self.relative, outputs))
        is_stale = results.is_stale(paths, digest(rule.params.settings(wildcards)))
        is_recorded = all(results.recorded_under([path]) for path in paths)
        if is_stale or not is_recorded or not all(map(os.path.exists, outputs)):
            self.claim(rule, values)
        if is_stale:
            self.stale.update(results.recorded_under(paths))
            self.workflow.dag.forcefiles.update(outputs)

    def claim(self, rule: Rule, wildcards: Mapping[str, str]) -> None:
        """Stop if the job would delete or overwrite a file that is not ours."""
        for path in self._written(rule, wildcards):
            self._claim_folder((self.folder / path).parent)
            self.study.results.claim(path)
        for log in map(Path, _filled(rule.log, wildcards)):
            self._claim_folder(log.parent)
            is_ours = logs.is_ours(log) or migrations.is_earlier_log(log, self.folder)
            if os.path.lexists(log) and not is_ours:
                raise in_the_way(log)
        if "uci_url" in rule.resources:
            kept_record(self.study.datasets[wildcards["dataset"]]["uci"])

    def relative(self, path: str) -> str:
        """A rule's path as the manifests spell it."""
        return Path(path).relative_to(self.folder).as_posix()

    def _written(self, rule: Rule, wildcards: Mapping[str, str]) -> Iterator[str]:
        for output, name in zip(rule.output, _filled(rule.output, wildcards), strict=True):
            yield (path := self.relative(name))
            if is_flagged(output, "directory"):
                for figure in rule.params.captions:
                    yield from (f"{shown_at(path)}/{figure}.{each}" for each in FIGURE_FORMATS)

    def _claim_folder(self, folder: Path) -> None:
        if folder not in self.folders:
            self.folders.add(folder)
            if os.path.lexists(folder) and not folder.is_dir():
                raise in_the_way(folder)
            self._claim_folder(folder.parent)


def _filled(patterns: Iterable[str], wildcards: Mapping[str, str]) -> list[str]:
    return [apply_wildcards(str(pattern), wildcards) for pattern in patterns]
