from pcashrink.pipeline.job import Job, run

from pcashrink.pipeline.documents import read_results
from pcashrink.pipeline.tables import read_table
from pcashrink.report import curve_figures, pair_figures, view_figures
from pcashrink.report.style import save_figures


def main(job: Job) -> None:
    drawings = [*curve_figures.DRAWINGS, *pair_figures.DRAWINGS, *view_figures.DRAWINGS]
    results = read_results(job.input.items(), read_table)
    save_figures(drawings, results, job.output["figures"], job.wildcards["dataset"])


if __name__ == "__main__":
    run(main, globals()["snakemake"])
