from pcashrink.pipeline.job import Job, run
from pcashrink.pipeline.reported import dataset_results
from pcashrink.report.figures import along_k, pairs, relations, views
from pcashrink.report.figures.saving import save_figures


def main(job: Job) -> None:
    drawings = [*along_k.DRAWINGS, *relations.DRAWINGS, *pairs.DRAWINGS, *views.DRAWINGS]
    results = dataset_results(
        job.wildcards["dataset"], dict(job.input.items()), job.settings["goals"]
    )
    save_figures(drawings, results, job.output["figures"], results.name)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
