from pcashrink.pipeline.job import Job, run

from pcashrink.findings.choices import choice_table
from pcashrink.findings.classic_rules import classic_rules
from pcashrink.findings.goals import Chooser, Goals
from pcashrink.pipeline.store import Prepared, read_arrays
from pcashrink.pipeline.tables import read_table, rows_for, stack, write_table
from pcashrink.projection.pca import PCA


def main(job: Job) -> None:
    data, goals = Prepared(job.input.prepared), Goals(**job.settings["goals"])
    shared = {key: job.settings[key] for key in ("metric", "neighbors", "classifiers", "seed")}
    curves = read_table(job.input.spectrum).merge(read_table(job.input.shrinkage))
    curves = curves.merge(read_table(job.input.neighbors)[["scaling", "k", "recall"]])
    accuracy, ppca, tables = read_table(job.input.accuracy), read_table(job.input.ppca), {}
    for scaling in job.settings["scalings"]:
        pca = PCA.from_arrays(read_arrays(job.input.pca, scaling)[scaling])
        chooser = Chooser(
            data.X,
            data.y,
            data.groups,
            pca.rank,
            scaling,
            goals=goals,
            threads=job.threads,
            **shared,
        )
        likelihood = rows_for(ppca, scaling)["log_likelihood"].to_numpy()
        classic = classic_rules(data.X, pca, likelihood, shared["seed"], job.threads)
        costs = rows_for(curves, scaling), rows_for(accuracy, scaling)
        tables[scaling] = choice_table(chooser.choose(), classic, *costs, goals.accuracy)
    write_table(job.output["choices"], stack(tables))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
