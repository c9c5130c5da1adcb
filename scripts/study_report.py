from pathlib import Path

from pcashrink.pipeline.job import Job, run

from pcashrink.pipeline.documents import read_results
from pcashrink.report.pages import render_page


def main(job: Job) -> None:
    results = read_results(job.input.items()) | {"root": "../" if job.wildcards["scope"] else ""}
    page = render_page("study.html", results, Path(job.input.figures))
    job.output["page"].write_text(page, encoding="utf-8")


if __name__ == "__main__":
    run(main, globals()["snakemake"])
