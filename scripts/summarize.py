from collections.abc import Callable
from pathlib import Path
from typing import Any

from pcashrink.folder.documents import read_json, write_json
from pcashrink.folder.tables import read_table, write_table
from pcashrink.pipeline.job import Job, run
from pcashrink.pipeline.provenance import provenance
from pcashrink.steps.outline import SUMMARIZED
from pcashrink.steps.outputs import stack
from pcashrink.steps.summarize import sampled_datasets, summarize


def main(job: Job) -> None:
    def by_dataset(output: str, read: Callable[[Path], Any]) -> dict[str, Any]:
        return dict(zip(job.settings["datasets"], map(read, job.many(output)), strict=True))

    tables = {name: stack(by_dataset(name, read_table), "dataset") for name in SUMMARIZED}
    descriptions, answers = by_dataset("dataset", read_json), by_dataset("answer", read_json)

    summary, claims = summarize(tables, descriptions, answers, job.settings["study"]["seed"])

    for name, table in summary.items():
        write_table(job.output[name], table)
    write_json(job.output["claims"], claims | {"missing": job.settings["missing"]})
    record = provenance(job.settings, descriptions, sampled_datasets(tables))
    write_json(job.output["provenance"], record)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
