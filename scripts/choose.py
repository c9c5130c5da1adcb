from functools import partial

import sklearn.ensemble  # noqa: F401  For the booster. Up here, forked jobs import it only once.

from pcashrink.pipeline.job import run
from pcashrink.pipeline.step_job import run_step
from pcashrink.steps import choose, explain

if __name__ == "__main__":
    run(partial(run_step, choose, also=[explain]), globals()["snakemake"])
