from pcashrink.folder.report_files import dataset_report, write_figures, write_page
from pcashrink.pipeline.job import Job, run


def main(job: Job) -> None:
    report = dataset_report(job.wildcards["dataset"], job.files, job.settings)
    write_figures(report, job.wildcards.get("figure"), job.output)
    if "page" in job.output:
        write_page(report, job.settings, job.input.projection, job.output)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
