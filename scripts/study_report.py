from pathlib import Path

from pcashrink.folder.documents import read_results
from pcashrink.pipeline.job import Job, run
from pcashrink.pipeline.reported import read_plain_table
from pcashrink.report.pages import study_page


def main(job: Job) -> None:
    results = read_results(job.input.items(), read_plain_table)
    page = study_page(results, Path(job.input.figures), "../" if job.wildcards["scope"] else "")
    job.output["page"].write_text(page, encoding="utf-8")


if __name__ == "__main__":
    run(main, globals()["snakemake"])
