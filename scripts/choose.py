import pandas as pd

from pcashrink.certify.auto_scaling import choose_scaling
from pcashrink.certify.choices import Measured, choice_table, meet_goals
from pcashrink.certify.document import aim_of, answer_document
from pcashrink.config.catalog import models_for
from pcashrink.folder.documents import write_json
from pcashrink.folder.store import read_arrays, write_arrays
from pcashrink.folder.tables import read_table, rows_for
from pcashrink.io.export import exported_arrays
from pcashrink.measures.tally import Tally
from pcashrink.pipeline.analyses import Prepared, Tables
from pcashrink.pipeline.job import Job, run


def main(job: Job) -> None:
    prepared, tables = Prepared(job), Tables()
    data, settings = prepared.data, prepared.settings
    aim, models = aim_of(data, settings), models_for(settings.classifiers, data.continuous)
    scaling, reason = choose_scaling(data.X, settings.metric, settings.scalings)
    for analysis in prepared.analyses():
        measured = read_measured(job, analysis.scaling)
        outcomes = meet_goals(analysis, models, measured)
        choices = choice_table(analysis, outcomes, measured.curves)
        tables.add(analysis.scaling, choices=choices)
        if analysis.scaling == scaling:
            outcome, row = outcomes[aim], choices[choices["rule"] == aim].iloc[0]
            search = read_rows_of(job.input.search[0], scaling) if job.input.search else None
            write_json(
                job.output["answer"], answer_document(analysis, outcome, row, reason, search)
            )
            features, k = prepared.features.tolist(), outcome.answer.k
            arrays = exported_arrays(analysis.projection, k, features, prepared.encoding)
            write_arrays(job.output["projection"], arrays)
    tables.write(job.output)


def read_measured(job: Job, scaling: str) -> Measured:
    curves = read_rows_of(job.input.spectrum, scaling)
    curves = curves.merge(read_rows_of(job.input.shrinkage, scaling))
    curves = curves.merge(read_rows_of(job.input.neighbors, scaling)[["k", "recall"]])
    curves = curves.merge(read_rows_of(job.input.ppca, scaling))
    cells = read_arrays(job.input.cells, scaling).get(scaling, {})
    tallies = {name: Tally(**arrays) for name, arrays in cells.items()}
    return Measured(curves, tallies, read_arrays(job.input.recall, scaling).get(scaling))


def read_rows_of(path: str, scaling: str) -> pd.DataFrame:
    return rows_for(read_table(path), scaling)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
