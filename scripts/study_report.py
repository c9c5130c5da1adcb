from pcashrink.folder.report_files import study_report
from pcashrink.pipeline.job import Job, run
from pcashrink.report.pages import study_page


def main(job: Job) -> None:
    root = "../" if job.wildcards["scope"] else ""
    page = study_page(study_report(job.files), job.files["figures"], root)
    job.output["page"].write_text(page, encoding="utf-8")


if __name__ == "__main__":
    run(main, globals()["snakemake"])
