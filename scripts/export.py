from typing import cast

from pcashrink.config.settings import Scaling
from pcashrink.errors import InputError
from pcashrink.folder.step_files import write_export
from pcashrink.pipeline.job import Job, run
from pcashrink.pipeline.step_job import open_inputs


def main(job: Job) -> None:
    scaled = open_inputs(job).under(cast(Scaling, job.wildcards["scaling"]))
    if scaled["pca"] is None:
        raise InputError(f"{scaled.scaling} is not among its `scalings`; add it there")
    write_export(scaled, int(job.wildcards["k"]), job.output)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
