import pandas as pd

from pcashrink.core.analysis import Analysis
from pcashrink.kernels.example_pairs import collapsed_pairs, sampled_pairs, shown_k
from pcashrink.kernels.theorems import require_theorems, theorem_table
from pcashrink.measures.shrinkage import Shrinkage
from pcashrink.pipeline.analyses import Prepared, Tables
from pcashrink.pipeline.job import Job, run


def measures(analysis: Analysis) -> list[Shrinkage]:
    return [Shrinkage(analysis)]


def main(job: Job) -> None:
    prepared, tables = Prepared(job), Tables()
    if "shard" in job.wildcards:
        prepared.write_shard(measures)
        return
    data, seed = prepared.data, prepared.settings.seed
    for analysis, (shrinkage,) in prepared.measured(measures):
        pca, scores = analysis.projection, analysis.scores
        theorems = theorem_table(data.X, pca, scores, shrinkage, seed, job.threads)
        require_theorems(theorems, analysis.scaling)
        tables.add(
            analysis.scaling,
            shrinkage=shrinkage,
            theorems=theorems,
            pairs=named(sampled_pairs(scores, shown_k(pca.eigenvalues), seed), prepared),
            collisions=named(collapsed_pairs(scores, data.labels, seed, job.threads), prepared),
        )
        del analysis, scores  # or they would still be held while the next are made
    tables.write(job.output)


def named(pairs: pd.DataFrame, prepared: Prepared) -> pd.DataFrame:
    """With the source's row numbers, and the classes."""
    ends = {end: pairs[end].to_numpy() for end in ("first", "second")}
    classes = {f"{end}_class": prepared.class_of(rows) for end, rows in ends.items()}
    return pairs.assign(**{end: prepared.rows[rows] for end, rows in ends.items()}, **classes)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
