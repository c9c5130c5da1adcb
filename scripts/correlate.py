from pcashrink.folder.store import read_arrays
from pcashrink.folder.tables import read_table, rows_for, stack, write_table
from pcashrink.measures.score import Score
from pcashrink.pipeline.job import Job, run
from pcashrink.study.correlations import correlation_table


def main(job: Job) -> None:
    curves = read_table(job.input.spectrum).merge(read_table(job.input.shrinkage))
    methods, accuracy = read_table(job.input.methods), read_table(job.input.accuracy)
    random = methods[methods["method"] == "random"]
    tallies, tables = read_arrays(job.input.tallies), {}
    for scaling in job.settings["scalings"]:
        # The claims are about classifiers, and the tallies may be a regressor's.
        scores = {name: Score(**tallies[scaling][name]) for name in accuracy["classifier"].unique()}
        tables[scaling] = correlation_table(
            rows_for(curves, scaling), rows_for(random, scaling), scores, job.settings["seed"]
        )
    write_table(job.output["correlations"], stack(tables))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
