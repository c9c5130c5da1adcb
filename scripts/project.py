from dataclasses import asdict

from pcashrink.folder.store import write_arrays
from pcashrink.measures.spectrum import spectrum_table
from pcashrink.measures.views import correlation_matrices, loading_table, plane_table
from pcashrink.pipeline.analyses import Prepared, Tables
from pcashrink.pipeline.job import Job, run


def main(job: Job) -> None:
    prepared, tables, fitted = Prepared(job), Tables(), {}
    for analysis in prepared.analyses():
        fitted[str(analysis.scaling)] = asdict(analysis.projection)
        plane = plane_table(analysis)
        shown = plane["row"].to_numpy()
        tables.add(
            analysis.scaling,
            spectrum=spectrum_table(analysis),
            loadings=loading_table(analysis.projection, prepared.features),
            column_correlations=correlation_matrices(analysis, prepared.features),
            plane=plane.assign(row=prepared.rows[shown], **{"class": prepared.class_of(shown)}),
        )
    write_arrays(job.output["pca"], fitted)
    tables.write(job.output)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
