from pcashrink.folder.report_files import dataset_report, write_figure, write_figures
from pcashrink.pipeline.job import Job, run


def main(job: Job) -> None:
    report = dataset_report(job.wildcards["dataset"], job.files, job.settings)
    if figure := job.wildcards.get("figure"):
        write_figure(report, figure, job.output)
    else:
        write_figures(report, job.output["figures"])


if __name__ == "__main__":
    run(main, globals()["snakemake"])
