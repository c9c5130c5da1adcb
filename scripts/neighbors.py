from pcashrink.core.analysis import Analysis
from pcashrink.folder.store import write_arrays
from pcashrink.measures.neighbors import Neighbors
from pcashrink.pipeline.analyses import Prepared, Tables
from pcashrink.pipeline.job import Job, run


def measures(analysis: Analysis) -> list[Neighbors]:
    return [Neighbors(analysis)]


def main(job: Job) -> None:
    prepared, tables, recall = Prepared(job), Tables(), {}
    if "shard" in job.wildcards:
        prepared.write_shard(measures)
        return
    for analysis, (survivors,) in prepared.measured(measures):
        tables.add(analysis.scaling, neighbors=survivors.table)
        recall[str(analysis.scaling)] = survivors.recall
        del analysis  # or its scores would still be held while the next are made
    write_arrays(job.output["recall"], recall)
    tables.write(job.output)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
