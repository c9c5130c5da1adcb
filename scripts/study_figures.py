from pathlib import Path

from pcashrink.pipeline.job import Job, run
from pcashrink.pipeline.reported import save_default_figures, study_report


def main(job: Job) -> None:
    save_default_figures(study_report(Path(job.input.claims).parent), job.output["figures"])


if __name__ == "__main__":
    run(main, globals()["snakemake"])
