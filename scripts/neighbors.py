from typing import Any

from pcashrink.pipeline.job import Job, run

import numpy as np

from pcashrink.arrays import Array
from pcashrink.geometry.neighbors import neighbor_sums, neighbor_table
from pcashrink.pipeline.store import Prepared, gather_shards, read_scores
from pcashrink.pipeline.tables import stack, write_table


def main(job: Job) -> None:
    scalings, rows = job.settings["scalings"], len(Prepared(job.input.prepared).rows)
    search = {key: job.settings[key] for key in ("neighbors", "metric", "exact", "seed")}

    def measure(shard: int, shards: int) -> dict[str, Array]:
        work: dict[str, Any] = search | {"threads": job.threads, "shard": shard, "shards": shards}
        return {s: neighbor_sums(read_scores(job.input.scores, s), **work) for s in scalings}

    if shards := gather_shards(job, measure):
        tables = {
            scaling: neighbor_table(
                np.sum([shard[scaling] for shard in shards], axis=0), rows, search["neighbors"]
            )
            for scaling in scalings
        }
        write_table(job.output["neighbors"], stack(tables))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
