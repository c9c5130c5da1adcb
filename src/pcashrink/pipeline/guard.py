"""Looks at each job while Snakemake plans: is a user's file in its way, and is its result stale?"""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

from snakemake.io import apply_wildcards, is_flagged
from snakemake.iocontainers import Wildcards
from snakemake.rules import Rule
from snakemake.workflow import Workflow

from pcashrink.errors import InputError
from pcashrink.pipeline import adoption, logs
from pcashrink.pipeline.downloads import kept_record
from pcashrink.pipeline.keeper import NO_SUCH_JOB, Keeper
from pcashrink.pipeline.ledger import digest, in_the_way, shown_at
from pcashrink.pipeline.study import Study

FIGURE_FORMATS = ("png", "pdf")


class Guard:
    """Works without Snakemake's own records and hooks, so also in a copy and in a `module`."""

    def __init__(self, workflow: Workflow, study: Study) -> None:
        self.workflow, self.study, self.folder = workflow, study, study.folder
        self.digests: dict[tuple[str, frozenset[tuple[str, str]]], str | None] = {}
        self.folders: set[Path] = set()

    def watch(self, rules: Iterable[Rule]) -> None:
        for rule in rules:
            rule.set_params(folder=str(self.folder))
            if self.workflow.is_main_process:
                rule.set_input(partial(self._inspect, rule))

    @cached_property
    def keeper(self) -> Keeper:
        keeper = Keeper(self.study.ledger, self._expected, self.study.datasets)
        if self.is_real_run:
            keeper.save_adopted()
        return keeper

    @property
    def is_real_run(self) -> bool:
        """Not a dry run, nor `--touch`, nor a command such as `--report` that runs no job."""
        workflow = self.workflow
        executes = workflow.is_main_process and workflow.executor_plugin is not None
        return executes and not (workflow.dryrun or workflow.touch)

    def claim(self, rule: Rule, wildcards: Mapping[str, str], thorough: bool) -> None:
        """Stop if the job would delete or overwrite a file that is not ours."""
        ledger = self.keeper.ledger
        for path in self._written(rule, wildcards, thorough):
            self._claim_folder((self.folder / path).parent)
            ledger.claim(path, thorough)
        if not thorough:
            return
        for log in map(Path, _filled(rule.log, wildcards)):
            self._claim_folder(log.parent)
            is_ours = logs.is_ours(log) or adoption.is_earlier_log(log, self.folder)
            if os.path.lexists(log) and not is_ours:
                raise in_the_way(log)
        if "uci_url" in rule.resources:
            kept_record(self.study.datasets[wildcards["dataset"]]["uci"])

    def _inspect(self, rule: Rule, wildcards: Wildcards) -> list[str]:
        """An input function that adds no input. Snakemake calls it before deciding what to run."""
        values = dict(wildcards.items())
        rule.params.settings(wildcards)  # stops at a missing file
        outputs = _filled(rule.output, values)
        with stopping_cleanly():
            is_stale = any(self.keeper.needs_making(self._relative(path)) for path in outputs)
            will_run = is_stale or not all(map(os.path.exists, outputs))
            self.claim(rule, values, thorough=will_run)
        if is_stale:
            self.workflow.dag.forcefiles.update(outputs)
        return []

    def _written(self, rule: Rule, wildcards: Mapping[str, str], figures: bool) -> Iterator[Path]:
        for output, name in zip(rule.output, _filled(rule.output, wildcards), strict=True):
            yield (path := self._relative(name))
            if figures and is_flagged(output, "directory"):
                names = (f"{n}.{suffix}" for n in rule.params.captions for suffix in FIGURE_FORMATS)
                yield from (shown_at(path) / name for name in names)

    def _claim_folder(self, folder: Path) -> None:
        if folder not in self.folders:
            self.folders.add(folder)
            if os.path.lexists(folder) and not folder.is_dir():
                raise in_the_way(folder)
            self._claim_folder(folder.parent)

    def _relative(self, path: str) -> Path:
        return Path(path).relative_to(self.folder)

    def _expected(self, rule: str, wildcards: Mapping[str, str]) -> str | None:
        job = rule, frozenset(wildcards.items())
        if job not in self.digests:
            self.digests[job] = self._settings_digest(rule, wildcards)
        return self.digests[job]

    def _settings_digest(self, rule: str, wildcards: Mapping[str, str]) -> str | None:
        has_left = "dataset" in wildcards and wildcards["dataset"] not in self.study.datasets
        if has_left or not self.workflow.is_rule(rule):
            return NO_SUCH_JOB
        try:
            settings = self.workflow.get_rule(rule).params.settings(Wildcards(fromdict=wildcards))
        except SystemExit:  # a user's file is missing, or no dataset is complete
            return None
        return digest(settings)


def _filled(patterns: Iterable[str], wildcards: Mapping[str, str]) -> list[str]:
    return [apply_wildcards(str(pattern), wildcards) for pattern in patterns]


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Snakemake would wrap an error from our code in a traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error}; work in a folder that can be read and written")
