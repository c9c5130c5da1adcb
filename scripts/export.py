from pcashrink.pipeline.job import Job, run

import pandas as pd

from pcashrink.errors import InputError
from pcashrink.pipeline.store import Prepared, read_arrays, read_scores, write_arrays
from pcashrink.pipeline.tables import write_table
from pcashrink.projection.export import exported_arrays
from pcashrink.projection.pca import PCA


def main(job: Job) -> None:
    data, scaling, k = (
        Prepared(job.input.prepared),
        job.wildcards["scaling"],
        int(job.wildcards["k"]),
    )
    if not (fitted := read_arrays(job.input.pca, scaling)):
        raise InputError(f"{scaling} is not among its `scalings`; add it there")
    pca = PCA.from_arrays(fitted[scaling])
    write_arrays(job.output["arrays"], exported_arrays(pca, k, data.features.tolist()))
    scores = read_scores(job.input.scores, scaling)[:, :k]
    table = pd.DataFrame(scores, columns=[f"pc_{axis + 1}" for axis in range(k)])
    table.insert(0, "row", data.rows)
    if data.y is not None:
        table["class"] = data.class_of(slice(None))
    write_table(job.output["rows"], table)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
