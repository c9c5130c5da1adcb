from dataclasses import asdict

from pcashrink.pipeline.job import Job, run

from pcashrink.pipeline.store import Prepared, write_arrays
from pcashrink.pipeline.tables import stack, write_table
from pcashrink.projection.pca import fit_pca, spectrum_table
from pcashrink.projection.views import correlation_matrices, loading_table, plane_table


def main(job: Job) -> None:
    data, settings = Prepared(job.input.prepared), job.settings
    fitted, scores, spectrum, loadings, correlations, planes = {}, {}, {}, {}, {}, {}
    for scaling in settings["scalings"]:
        pca = fit_pca(data.X, scaling, settings["metric"], job.threads)
        fitted[scaling], scores[scaling] = asdict(pca), pca.transform(data.X, job.threads)
        spectrum[scaling] = spectrum_table(pca.eigenvalues)
        loadings[scaling] = loading_table(pca, data.features)
        correlations[scaling] = correlation_matrices(data.X, pca, scores[scaling], data.features)
        plane = plane_table(scores[scaling], data.y, settings["seed"])
        planes[scaling] = plane.assign(row=data.rows[plane["row"]])
        planes[scaling]["class"] = data.class_of(plane["row"])
    write_arrays(job.output["pca"], fitted)
    write_arrays(job.output["scores"], scores)
    write_table(job.output["spectrum"], stack(spectrum))
    write_table(job.output["loadings"], stack(loadings))
    write_table(job.output["column_correlations"], stack(correlations))
    write_table(job.output["plane"], stack(planes))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
