from functools import partial

from pcashrink.pipeline.job import run
from pcashrink.pipeline.step_job import run_step
from pcashrink.steps import explain

if __name__ == "__main__":
    run(partial(run_step, explain), globals()["snakemake"])
