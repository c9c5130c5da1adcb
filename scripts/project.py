from functools import partial

from pcashrink.pipeline.job import run
from pcashrink.pipeline.step_job import run_step
from pcashrink.steps import project

if __name__ == "__main__":
    run(partial(run_step, project), globals()["snakemake"])
