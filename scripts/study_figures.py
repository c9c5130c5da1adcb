from pcashrink.folder.report_files import study_report, write_figures
from pcashrink.pipeline.job import Job, run


def main(job: Job) -> None:
    report = study_report(job.files)
    write_figures(report, job.wildcards.get("figure"), job.output)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
