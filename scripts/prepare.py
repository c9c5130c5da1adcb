from pathlib import Path

import numpy as np

from pcashrink.arrays import Array
from pcashrink.folder.documents import write_json
from pcashrink.folder.store import write_arrays
from pcashrink.pipeline.job import Job, run
from pcashrink.pipeline.sources import load_dataset

SMALL_ARRAYS = ("y", "groups", "rows", "features", "classes", "queries", "relevance", "encoding")


def main(job: Job) -> None:
    dataset, origin = load_dataset(job.settings, dict(job.input.items()), job.scratch)
    gaps = job.settings["missing"] == "median" and bool(np.isnan(dataset.X.min()))
    arrays = {name: getattr(dataset, name) for name in SMALL_ARRAYS}
    write_arrays(job.output["prepared"], arrays | {"gaps": gaps})
    write_json(job.output["description"], origin | dataset.describe())
    write_json(job.output["size"], {"rows": len(dataset.X), "features": len(dataset.features)})
    store_matrix(dataset.X, job.scratch / "X.npy", job.output["X"])


def store_matrix(X: Array, streamed: Path, path: Path) -> None:
    """Vectors that were streamed to disk while they were read need no second copy."""
    maps_it = isinstance(X, np.memmap) and Path(str(X.filename)) == streamed.absolute()
    if maps_it and np.load(streamed, mmap_mode="r").shape == X.shape:
        streamed.replace(path)
    else:
        np.save(copy := streamed.with_name("copy.npy"), np.ascontiguousarray(X))
        copy.replace(path)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
