from pcashrink.certify.auto_scaling import choose_scaling
from pcashrink.certify.geometry_goals import recall_answer
from pcashrink.core.analysis import Analysis
from pcashrink.folder.store import read_arrays, write_arrays
from pcashrink.folder.tables import read_table, rows_for
from pcashrink.io.export import exported_arrays
from pcashrink.measures.score import mean_score
from pcashrink.measures.search import Search
from pcashrink.pipeline.analyses import Prepared, Tables
from pcashrink.pipeline.job import Job, run


def main(job: Job) -> None:
    prepared, tables = Prepared(job), Tables()

    def measures(analysis: Analysis) -> list[Search]:
        return [Search(analysis, certified_k(job, analysis))]

    if "shard" in job.wildcards:
        prepared.write_shard(measures)
        return
    settings, features = prepared.settings, prepared.features.tolist()
    answered, _ = choose_scaling(prepared.data.X, settings.metric, settings.scalings)
    for analysis, (table,) in prepared.measured(measures):
        tables.add(analysis.scaling, search=table)
        if analysis.scaling == answered:
            pca = analysis.projection
            arrays = exported_arrays(pca, pca.rank, features, prepared.encoding)
            write_arrays(job.output["projection"], arrays)
    tables.write(job.output)


def certified_k(job: Job, analysis: Analysis) -> int:
    """The answer's k for separate queries. For documents, a guess that lies a little below it."""
    goal, scaling = analysis.settings.goals.recall, analysis.scaling
    if (recall := read_arrays(job.input.recall, scaling).get(scaling)) is not None:
        return recall_answer(mean_score(recall), goal, analysis.rank - 1).k
    curve = rows_for(read_table(job.input.neighbors), scaling)
    return int(min(curve["k"][curve["recall"] >= goal], default=analysis.rank))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
