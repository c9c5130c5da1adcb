from pathlib import Path

from pcashrink.pipeline.job import Job, run
from pcashrink.pipeline.reported import dataset_report
from pcashrink.report.pages import dataset_page


def main(job: Job) -> None:
    folder, out = Path(job.input.dataset).parent, job.settings["out"]
    page = dataset_page(
        dataset_report(folder, job.settings["goals"], searched=bool(job.input.search)),
        job.settings["metric"],
        Path(job.input.figures),
        projection=Path(out or "", job.input.projection),
        in_study=out is None,
    )
    job.output["page"].write_text(page, encoding="utf-8")


if __name__ == "__main__":
    run(main, globals()["snakemake"])
