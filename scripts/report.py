from pathlib import Path

from pcashrink.pipeline.job import Job, run
from pcashrink.pipeline.reported import dataset_results
from pcashrink.report.pages import dataset_page


def main(job: Job) -> None:
    name, inputs, out = job.wildcards["dataset"], dict(job.input.items()), job.settings["out"]
    page = dataset_page(
        dataset_results(name, inputs, job.settings["goals"]),
        job.settings["metric"],
        Path(job.input.figures),
        projection=Path(out or "", job.input.projection),
        in_study=out is None,
    )
    job.output["page"].write_text(page, encoding="utf-8")


if __name__ == "__main__":
    run(main, globals()["snakemake"])
