from pathlib import Path

from pcashrink.pipeline.job import Job, run
from pcashrink.pipeline.reported import dataset_report, save_default_figures


def main(job: Job) -> None:
    folder = Path(job.input.dataset).parent
    report = dataset_report(folder, job.settings["goals"], searched=bool(job.input.search))
    save_default_figures(report, job.output["figures"])


if __name__ == "__main__":
    run(main, globals()["snakemake"])
