from pcashrink.folder.documents import read_results
from pcashrink.pipeline.job import Job, run
from pcashrink.pipeline.reported import read_plain_table
from pcashrink.report.figures.saving import save_figures
from pcashrink.report.figures.study import DRAWINGS, Study


def main(job: Job) -> None:
    read = read_results(job.input.items(), read_plain_table)
    save_figures(DRAWINGS, Study(read.pop("claims"), read), job.output["figures"])


if __name__ == "__main__":
    run(main, globals()["snakemake"])
