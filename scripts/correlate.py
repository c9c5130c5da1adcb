from pcashrink.pipeline.job import Job, run

from pcashrink.measures.score import Score
from pcashrink.findings.correlations import correlation_table
from pcashrink.pipeline.store import read_arrays
from pcashrink.pipeline.tables import read_table, rows_for, stack, write_table


def main(job: Job) -> None:
    curves = read_table(job.input.spectrum).merge(read_table(job.input.shrinkage))
    counts, tables = read_arrays(job.input.tallies), {}
    for scaling in job.settings["scalings"]:
        tallies = {n: Score(**t) for n, t in counts.get(scaling, {}).items() if n != "random"}
        tables[scaling] = correlation_table(
            rows_for(curves, scaling), tallies, job.settings["seed"]
        )
    write_table(job.output["correlations"], stack(tables))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
