from pcashrink.folder.report_files import write_page
from pcashrink.pipeline.job import Job, run


def main(job: Job) -> None:
    name, projection = job.wildcards["dataset"], job.input.projection
    write_page(name, job.files, job.settings, projection, job.output["page"])


if __name__ == "__main__":
    run(main, globals()["snakemake"])
