from dataclasses import asdict
from typing import Any

from pcashrink.pipeline.job import Job, run

import pandas as pd

from pcashrink.classify.accuracy import (
    ACCURACY_COLUMNS,
    Scorer,
    accuracy_table,
    add_tallies,
    cross_validate,
)
from pcashrink.classify.folds import assign_folds, fold_table, splits_of
from pcashrink.classify.tally import Tally
from pcashrink.pipeline.store import Prepared, gather_shards, write_arrays
from pcashrink.pipeline.tables import read_table, stack, write_table


def main(job: Job) -> None:
    data, settings, seed = Prepared(job.input.prepared), job.settings, job.settings["seed"]
    ranks = read_table(job.input.spectrum).groupby("scaling")["k"].max().to_dict()
    folds = assign_folds(len(data.rows), data.y, data.groups, **settings["cv"], seed=seed)
    classifiers = {name: name for name in settings["classifiers"]}

    def measure(shard: int, shards: int) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for turn, scaling in enumerate(settings["scalings"]):
            if data.y is not None:
                scorer = Scorer(
                    data.y, ranks[scaling], data.groups, settings["exact"], seed, job.threads
                )
                splits = splits_of(folds)
                mine = splits[(shard - turn * len(splits)) % shards :: shards]
                tallies = cross_validate(
                    data.X, scorer, mine, classifiers, scaling, settings["metric"]
                )
                result[scaling] = {name: asdict(tally) for name, tally in tallies.items()}
        return result

    if not (shards := gather_shards(job, measure)):
        return
    tables, counts = {}, {}
    for scaling in settings["scalings"]:
        totals: dict[str, Tally] = {}
        for shard in shards:
            add_tallies(totals, {name: Tally(**t) for name, t in shard.get(scaling, {}).items()})
        curves = {name: accuracy_table(tally) for name, tally in totals.items()}
        tables[scaling] = stack(
            curves or {"": pd.DataFrame(columns=ACCURACY_COLUMNS)}, "classifier"
        )
        counts[scaling] = {name: asdict(tally) for name, tally in totals.items()}
    write_table(job.output["folds"], fold_table(folds, data.rows))
    write_table(job.output["accuracy"], stack(tables))
    write_arrays(job.output["tallies"], counts)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
