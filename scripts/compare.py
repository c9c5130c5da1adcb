from pcashrink.pipeline.job import Job, run

from pcashrink.classify.accuracy import Scorer
from pcashrink.classify.folds import assign_folds, splits_of
from pcashrink.classify.methods import REPEATED_CELLS, compare_methods
from pcashrink.pipeline.store import Prepared
from pcashrink.pipeline.tables import read_table, rows_for, stack, write_table


def main(job: Job) -> None:
    data, settings = Prepared(job.input.prepared), job.settings
    work = {"seed": settings["seed"], "threads": job.threads}
    folds = assign_folds(len(data.rows), data.y, data.groups, **settings["cv"], seed=work["seed"])
    splits = splits_of(folds if data.X.size <= REPEATED_CELLS else folds[:1])
    methods, ppca = {}, {}
    for scaling in settings["scalings"]:
        eigenvalues = rows_for(read_table(job.input.spectrum), scaling)["eigenvalue"].to_numpy()
        scorer = None if data.y is None else Scorer(data.y, len(eigenvalues), data.groups, **work)
        methods[scaling], ppca[scaling] = compare_methods(
            data.X, eigenvalues, scorer, splits, scaling=scaling, metric=settings["metric"], **work
        )
    write_table(job.output["methods"], stack(methods))
    write_table(job.output["ppca"], stack(ppca))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
