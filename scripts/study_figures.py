from pcashrink.folder.report_files import study_report, write_figure, write_figures
from pcashrink.pipeline.job import Job, run


def main(job: Job) -> None:
    report = study_report(job.files)
    if figure := job.wildcards.get("figure"):
        write_figure(report, figure, job.output)
    else:
        write_figures(report, job.output["figures"])


if __name__ == "__main__":
    run(main, globals()["snakemake"])
