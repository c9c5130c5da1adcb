"""A job that runs one step: it loads the step's inputs, and saves its outputs."""

from collections.abc import Sequence
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import cast

from pcashrink.blas import one_blas_thread
from pcashrink.config.settings import Settings
from pcashrink.core.measure import Shard
from pcashrink.folder.prepared import read_prepared
from pcashrink.folder.step_files import readers, write_outputs
from pcashrink.folder.store import read_arrays, write_arrays
from pcashrink.pipeline.job import Job
from pcashrink.steps.outputs import Outputs


def run_step(step: ModuleType, job: Job, also: Sequence[ModuleType] = ()) -> None:
    """`also` are modules that hold more of its outputs."""
    outputs = open_inputs(job, step, *also)
    if "shard" in job.wildcards:
        shard = Shard(int(job.wildcards["shard"]), int(job.wildcards["shards"]))
        _write_shard(outputs, step, shard, job.output["shard"])
    else:
        write_outputs(outputs, job.output)


def open_inputs(job: Job, *steps: ModuleType) -> Outputs:
    shards = [read_arrays(path) for path in job.many("shards")]
    dataset, stored = read_prepared(job.files), readers(job.files)
    return Outputs(
        steps, dataset, _declared_settings(job), job.threads, stored=stored, shards=shards
    )


def _declared_settings(job: Job) -> Settings:
    """Those of the step's `keys`. To read another is an error: its change would rerun nothing."""
    declared = {key: job.settings[key] for key in Settings.model_fields if key in job.settings}
    settings = Settings(**declared)
    return cast(Settings, SimpleNamespace(**{key: getattr(settings, key) for key in declared}))


@one_blas_thread()
def _write_shard(outputs: Outputs, step: ModuleType, shard: Shard, path: Path) -> None:
    parts: dict[str, object] = {
        scaling: {type(m).__name__: m.part(shard) for m in step.measures(outputs.under(scaling))}
        for scaling in outputs.settings.scalings
    }
    write_arrays(path, parts)
