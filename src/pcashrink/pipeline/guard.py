"""Looks at each job while Snakemake plans: is a user's file in its way, and is its result stale?"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from snakemake.io import apply_wildcards, is_flagged
from snakemake.iocontainers import Wildcards
from snakemake.rules import Rule
from snakemake.workflow import Workflow

from pcashrink.digests import digest
from pcashrink.folder.downloads import kept_record
from pcashrink.folder.results_folder import in_the_way
from pcashrink.pipeline import logs
from pcashrink.pipeline.study import Study


class Guard:
    """Works without Snakemake's own records and hooks, so also in a copy and in a `module`."""

    def __init__(self, workflow: Workflow, study: Study) -> None:
        self.workflow, self.study = workflow, study
        self.stale: set[str] = set()  # outputs that are out of date or damaged
        self.inspected: set[str] = set()  # Snakemake asks about a job once for each that needs it

    def inspect(self, rule: Rule, wildcards: Wildcards) -> None:
        """Have the job run if its results are stale, and stop if it could not run safely."""
        values = dict(wildcards.items())
        outputs = _filled(rule.output, values)
        if outputs[0] in self.inspected:
            return
        self.inspected.add(outputs[0])
        results = self.study.results
        paths = list(map(results.relative, outputs))
        is_stale = results.is_stale(paths, digest(rule.params.settings(wildcards)))
        if is_stale or not results.has_all(paths):
            self.claim(rule, values)
        if is_stale:
            self.stale.update(results.recorded_under(paths))
            self.workflow.dag.forcefiles.update(outputs)

    def claim(self, rule: Rule, wildcards: Mapping[str, str]) -> None:
        """Stop if the job would delete or overwrite a file that is not ours."""
        results = self.study.results
        for output, name in zip(rule.output, _filled(rule.output, wildcards), strict=True):
            results.claim(path := results.relative(name))
            if is_flagged(output, "directory"):
                results.claim_figures(path, rule.params.captions)
        for log in map(Path, _filled(rule.log, wildcards)):
            results.claim_folder(log.parent)
            is_ours = logs.is_ours(log) or logs.is_of_version_0_1(log, self.study.folder)
            if os.path.lexists(log) and not is_ours:
                raise in_the_way(log)
        if "uci_url" in rule.resources:
            kept_record(self.study.datasets[wildcards["dataset"]].uci or 0)


def _filled(patterns: Iterable[str], wildcards: Mapping[str, str]) -> list[str]:
    return [apply_wildcards(str(pattern), wildcards) for pattern in patterns]
