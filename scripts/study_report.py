from pathlib import Path

from pcashrink.pipeline.job import Job, run
from pcashrink.pipeline.reported import study_report
from pcashrink.report.pages import study_page


def main(job: Job) -> None:
    report = study_report(Path(job.input.claims).parent)
    page = study_page(report, Path(job.input.figures), "../" if job.wildcards["scope"] else "")
    job.output["page"].write_text(page, encoding="utf-8")


if __name__ == "__main__":
    run(main, globals()["snakemake"])
