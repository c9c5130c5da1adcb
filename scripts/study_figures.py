from pcashrink.pipeline.job import Job, run

from pcashrink.pipeline.documents import read_results
from pcashrink.pipeline.tables import read_table
from pcashrink.report.study_figures import DRAWINGS
from pcashrink.report.style import save_figures


def main(job: Job) -> None:
    save_figures(DRAWINGS, read_results(job.input.items(), read_table), job.output["figures"])


if __name__ == "__main__":
    run(main, globals()["snakemake"])
