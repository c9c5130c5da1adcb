from functools import partial

from pcashrink.pipeline.job import run
from pcashrink.pipeline.step_job import run_step
from pcashrink.steps import choose, explain

if __name__ == "__main__":
    run(partial(run_step, choose, also=[explain]), globals()["snakemake"])
