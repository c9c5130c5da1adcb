from pcashrink.pipeline.job import Job, run

import pandas as pd

from pcashrink.arrays import Array
from pcashrink.geometry.examples import collapsed_pairs, sampled_pairs, shown_k
from pcashrink.geometry.shrinkage import pair_sums, shrinkage_table
from pcashrink.geometry.theorems import require_theorems, theorem_table
from pcashrink.pipeline.store import Prepared, gather_shards, read_arrays, read_scores
from pcashrink.pipeline.tables import stack, write_table
from pcashrink.projection.pca import PCA


def main(job: Job) -> None:
    data, scalings = Prepared(job.input.prepared), job.settings["scalings"]
    exact, seed = job.settings["exact"], job.settings["seed"]

    def measure(shard: int, shards: int) -> dict[str, Array]:
        work = {
            "exact": exact,
            "seed": seed,
            "threads": job.threads,
            "shard": shard,
            "shards": shards,
        }
        return {s: pair_sums(read_scores(job.input.scores, s), data.y, **work) for s in scalings}

    def named(pairs: pd.DataFrame) -> pd.DataFrame:
        ends = {end: pairs[end].to_numpy() for end in ("first", "second")}
        classes = {f"{end}_class": data.class_of(rows) for end, rows in ends.items()}
        return pairs.assign(**{end: data.rows[rows] for end, rows in ends.items()}, **classes)

    if not (shards := gather_shards(job, measure)):
        return
    shrinkage, theorems, pairs, collisions = {}, {}, {}, {}
    for scaling in scalings:
        pca = PCA.from_arrays(read_arrays(job.input.pca, scaling)[scaling])
        scores, k = read_scores(job.input.scores, scaling), shown_k(pca.eigenvalues)
        sums = [shard[scaling] for shard in shards]
        shrinkage[scaling] = shrinkage_table(scores, data.y, sums, exact=exact, seed=seed)
        theorems[scaling] = theorem_table(
            data.X, pca, scores, shrinkage[scaling], seed, job.threads
        )
        require_theorems(theorems[scaling], scaling)
        pairs[scaling] = named(sampled_pairs(scores, k, seed))
        collisions[scaling] = named(collapsed_pairs(scores, data.y, seed, job.threads))
    write_table(job.output["shrinkage"], stack(shrinkage))
    write_table(job.output["theorems"], stack(theorems))
    write_table(job.output["pairs"], stack(pairs))
    write_table(job.output["collisions"], stack(collisions))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
