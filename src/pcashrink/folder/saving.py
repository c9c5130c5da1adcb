"""A dataset's results folder, written by one process as Snakemake's jobs would write it.

Steps whose files are current are passed over. The others' files are drafted first, and renamed
into place only once all of them are whole, so a failure changes nothing.
"""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from pcashrink.config.dataset import DatasetConfig
from pcashrink.digests import digest
from pcashrink.errors import InputError, listing
from pcashrink.folder import analyze_config, stale_results
from pcashrink.folder.layout import DATASETS, STAGING
from pcashrink.folder.lock import working_in
from pcashrink.folder.made_from import reading_settings, step_settings
from pcashrink.folder.prepared import write_prepared
from pcashrink.folder.report_files import dataset_report, write_figures, write_page
from pcashrink.folder.results_folder import ResultsFolder
from pcashrink.folder.step_files import Files, readers, write_export, write_outputs
from pcashrink.io.sources.dataset import Loaded
from pcashrink.progress import logger, working_on
from pcashrink.report.availability import does_not_apply
from pcashrink.report.captions import DATASET_CAPTIONS, drawn_by_default, drawn_on_request
from pcashrink.steps.outline import ALL_STEPS, STEPS, applies, file_of
from pcashrink.steps.outputs import Outputs

# Stands for the settings of results that no config could give, so that they never pass as current.
FROM_MEMORY = "made from objects in memory"


def save(
    outputs: Outputs,
    loaded: Loaded,
    config: DatasetConfig,
    folder: Path,
    exports: Sequence[int],
    figures: Sequence[str],
) -> Path:
    """It gives the dataset's own folder."""
    for k, scaling in product(exports, config.scalings):  # refused now, and not after the work
        outputs.under(scaling).export(k)
    if unknown := [name for name in figures if name not in DATASET_CAPTIONS]:
        raise InputError(f"{listing(unknown)} is no figure; use {listing(DATASET_CAPTIONS, 30)}")
    with working_in(folder), working_on("writing the results"):
        name = analyze_config.dataset_name(folder, config)
        set_aside = _Saver(outputs, loaded, config, folder, name).save(exports, figures)
        analyze_config.record(folder, name, config)
    if set_aside:
        logger.warning("%s", stale_results.notice(map(str, set_aside)))
    return folder / DATASETS / name


@dataclass(frozen=True)
class _Task:
    """A step, with its files as the manifests spell them."""

    step: str
    settings: dict[str, Any]
    inputs: dict[str, str]
    outputs: dict[str, str]
    wildcards: Mapping[str, Any] = field(default_factory=dict)


class _Saver:
    def __init__(
        self, outputs: Outputs, loaded: Loaded, config: DatasetConfig, folder: Path, name: str
    ) -> None:
        self.outputs, self.loaded, self.config, self.name = outputs, loaded, config, name
        self.results = ResultsFolder(folder).migrate()

    def save(self, exports: Sequence[int], figures: Sequence[str]) -> list[Path]:
        """It gives the folders that results which are no longer current were moved to."""
        tasks = list(self._tasks(exports, figures))
        if not (pending := self._pending(tasks)):
            logger.info("Nothing to be done: the results are current.")
        for path in (path for task in pending for path in task.outputs.values()):
            self.results.claim(path)
        if any(task.step == "figures" for task in pending):
            self.results.claim_figures(self._path("figures"), drawn_by_default(DATASET_CAPTIONS))
        stale_results.clear_staging(self.results.root)
        try:
            with self.results.scratch() as scratch:
                drafts = self._draft(tasks, pending, scratch)
                self._check_drawn(figures, drafts)
                self._publish(pending, drafts, scratch)
        finally:
            with suppress(OSError):  # a user's files may lie there
                (self.results.root / STAGING).rmdir()
        asked = [path for task in tasks for path in task.outputs.values()]
        return stale_results.tidy(self.results, asked, [self.name])

    def _tasks(self, exports: Sequence[int], figures: Sequence[str]) -> Iterator[_Task]:
        config = self.config
        yield from (self._task(step) for step in STEPS if applies(step, config.engine))
        for k in dict.fromkeys(exports):
            yield from (self._task("export", scaling=scaling, k=k) for scaling in config.scalings)
        on_request = (name for name in drawn_on_request(DATASET_CAPTIONS) if name in figures)
        yield from (self._task("figure", figure=name) for name in on_request)

    def _task(self, name: str, **wildcards: object) -> _Task:
        step, config = ALL_STEPS[name], self.config
        if name == "prepare":
            settings = reading_settings(config, self.loaded.digests or {})
        elif name == "figures":
            settings = step_settings(name, config, out=self.results.root.resolve().name)
        else:
            settings = step_settings(name, config)
        inputs = {each: self._path(each) for each in step.inputs(config.engine)}
        outputs = {each: self._path(each, **wildcards) for each in step.gives}
        return _Task(name, settings, inputs, outputs, wildcards)

    def _path(self, output: str, **wildcards: object) -> str:
        return (DATASETS / self.name / file_of(output).format(**wildcards)).as_posix()

    def _made_from(self, task: _Task) -> str:
        outputs = self.outputs
        if outputs.own_models or outputs.own_splits or self.loaded.digests is None:
            return FROM_MEMORY
        return digest(task.settings)

    def _pending(self, tasks: list[_Task]) -> list[_Task]:
        """Those whose files are missing or stale, and all that follow from them."""
        results, pending, remade = self.results, [], set[str]()
        for task in tasks:
            paths, made_from = list(task.outputs.values()), self._made_from(task)
            may_serve = made_from != FROM_MEMORY and remade.isdisjoint(task.inputs.values())
            if not (may_serve and results.has_all(paths)) or results.is_stale(paths, made_from):
                pending.append(task)
                remade.update(paths)
        return pending

    def _draft(self, tasks: list[_Task], pending: list[_Task], scratch: Path) -> dict[str, Path]:
        """The pending tasks' files, by the paths that they are meant for."""
        root, outputs = self.results.root, self.outputs
        drafts = {path: scratch / path for task in pending for path in task.outputs.values()}
        current = {
            n: root / p for task in tasks for n, p in task.outputs.items() if p not in drafts
        }
        outputs.stored = readers(current)
        try:
            self._measure([n for task in pending for n in task.outputs if n in outputs.functions])
            for task in pending:
                inputs = {name: drafts.get(path, root / path) for name, path in task.inputs.items()}
                files = {name: drafts[path] for name, path in task.outputs.items()}
                for file in files.values():
                    file.parent.mkdir(parents=True, exist_ok=True)
                self._write(task, inputs, files)
        finally:
            outputs.stored = {}  # the folder may change after this
        return drafts

    def _measure(self, names: list[str]) -> None:
        for scaling, name in self.outputs.in_order(names):
            self.outputs.under(scaling)[name]

    def _write(self, task: _Task, inputs: Files, files: Files) -> None:
        wildcards = task.wildcards
        match task.step:
            case "prepare":
                write_prepared(self.loaded, files)
            case "describe":
                shutil.copyfile(inputs["description"], files["dataset"])
            case "export":
                write_export(self.outputs.under(wildcards["scaling"]), wildcards["k"], files)
            case "figures" | "figure":
                report = dataset_report(self.name, inputs, task.settings)
                write_figures(report, wildcards.get("figure"), files)
                if "page" in files:
                    write_page(report, task.settings, task.inputs["projection"], files)
            case _:
                write_outputs(self.outputs, files)

    def _check_drawn(self, figures: Sequence[str], drafts: Mapping[str, Path]) -> None:
        """The default figures that do not apply are passed over, unless they were asked for."""
        folder = drafts.get(path := self._path("figures"), self.results.root / path)
        for name in drawn_by_default(DATASET_CAPTIONS):
            if name in figures and not (folder / f"{name}.png").exists():
                raise does_not_apply(name)

    def _publish(self, pending: list[_Task], drafts: Mapping[str, Path], scratch: Path) -> None:
        self.results.save_migration()
        for task in pending:
            staged = {path: drafts[path] for path in task.outputs.values()}
            inputs = self.results.recorded_under(task.inputs.values())
            self.results.publish(staged, inputs, self._made_from(task), scratch)
