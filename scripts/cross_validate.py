from typing import Any

from pcashrink.config.catalog import models_for
from pcashrink.core.analysis import Analysis
from pcashrink.core.folds import fold_table
from pcashrink.core.measure import Measure
from pcashrink.folder.store import write_arrays
from pcashrink.folder.tables import write_table
from pcashrink.measures.likelihood import Likelihood
from pcashrink.measures.methods import Methods
from pcashrink.measures.predictions import Predictions, accuracy_table, regression_table
from pcashrink.measures.scorer import Scorer
from pcashrink.measures.tally import Tally
from pcashrink.pipeline.analyses import Prepared, Tables
from pcashrink.pipeline.job import Job, run


def measures(analysis: Analysis) -> list[Measure[Any]]:
    data, settings = analysis.data, analysis.settings
    if data.y is None:
        return [Likelihood(analysis), Methods(analysis, None)]
    scorer = Scorer(analysis, settings.exact)
    # The comparison keeps to the work limit. Where the two agree, they share the 5-NN of PCA.
    limited = Scorer(analysis, exact=False) if settings.exact else scorer
    return [
        Likelihood(analysis),
        Methods(analysis, None if data.continuous else limited),
        Predictions(scorer, models_for(settings.classifiers, data.continuous)),
    ]


def main(job: Job) -> None:
    prepared, tables = Prepared(job), Tables()
    if "shard" in job.wildcards:
        prepared.write_shard(measures)
        return
    continuous, by_cell, by_unit = prepared.data.continuous, {}, {}
    for analysis, (ppca, (methods, of_methods), *predictions) in prepared.measured(measures):
        tallies: dict[str, Tally] = predictions[0] if predictions else {}
        tables.add(
            scaling := str(analysis.scaling),
            ppca=ppca,
            methods=methods,
            accuracy=accuracy_table({} if continuous else tallies),
            regression=regression_table(tallies if continuous else {}),
        )
        by_cell[scaling] = {name: tally.arrays() for name, tally in tallies.items()}
        baseline = {name: tally for name, tally in of_methods.items() if name == "random"}
        scoring: Any = "r2" if continuous else "accuracy"
        by_unit[scaling] = {n: vars(t.score(scoring)) for n, t in (tallies | baseline).items()}
    tables.write(job.output)
    write_table(job.output["folds"], fold_table(prepared.folds.assigned, prepared.rows))
    write_arrays(job.output["cells"], by_cell)
    write_arrays(job.output["tallies"], by_unit)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
