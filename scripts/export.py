from typing import cast

import pandas as pd

from pcashrink.arrays import blocks
from pcashrink.config.settings import Scaling
from pcashrink.errors import InputError
from pcashrink.folder.store import read_arrays, write_arrays
from pcashrink.folder.tables import write_table
from pcashrink.io.export import exported_arrays, exported_scores
from pcashrink.pipeline.analyses import Prepared
from pcashrink.pipeline.job import Job, run

CELLS_AT_ONCE = 2_000_000


def main(job: Job) -> None:
    prepared, k = Prepared(job), int(job.wildcards["k"])
    if not read_arrays(job.input.pca, scaling := cast(Scaling, job.wildcards["scaling"])):
        raise InputError(f"{scaling} is not among its `scalings`; add it there")
    pca, X = prepared.analysis(scaling).projection, prepared.data.X
    arrays = exported_arrays(pca, k, prepared.features.tolist(), prepared.encoding)
    write_arrays(job.output["arrays"], arrays)
    columns, piece = [f"pc_{axis + 1}" for axis in range(k)], job.scratch / "piece.csv"
    with job.output["rows"].open("wb") as file:
        for block in blocks(len(X), max(1, CELLS_AT_ONCE // X.shape[1])):
            table = pd.DataFrame(exported_scores(arrays, X[block]), columns=columns)
            table.insert(0, "row", prepared.rows[block])
            if prepared.data.labels is not None:
                table["class"] = prepared.class_of(block)
            write_table(piece, table)
            header, _, lines = piece.read_bytes().partition(b"\n")
            file.write(lines if block.start else header + b"\n" + lines)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
