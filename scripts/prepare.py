from pcashrink.pipeline.job import Job, run

import numpy as np

from pcashrink.pipeline.documents import write_json
from pcashrink.pipeline.sources import load_dataset
from pcashrink.pipeline.store import write_arrays


def main(job: Job) -> None:
    dataset, origin = load_dataset(job.settings, dict(job.input.items()))
    arrays = ("X", "y", "groups", "rows", "features", "classes")
    write_arrays(job.output["prepared"], {name: getattr(dataset, name) for name in arrays})
    if "X" in job.output:
        np.save(job.output["X"], dataset.X)
    write_json(job.output["description"], origin | dataset.describe())
    write_json(job.output["size"], {"rows": len(dataset.X), "features": len(dataset.features)})


if __name__ == "__main__":
    run(main, globals()["snakemake"])
