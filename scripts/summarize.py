import pandas as pd

from pcashrink.folder.documents import read_json, write_json
from pcashrink.folder.tables import read_table, stack, write_table
from pcashrink.pipeline.job import Job, run
from pcashrink.pipeline.provenance import provenance
from pcashrink.study.claims import judge_claims, judge_predictors, judge_usual_level
from pcashrink.study.losses import level_table, loss_table, score_curves
from pcashrink.study.predictors import predictor_table
from pcashrink.study.summary import answer_table, rule_table, summary_table


def main(job: Job) -> None:
    names = list(job.settings["datasets"])
    described = dict(zip(names, map(read_json, job.input.dataset), strict=True))
    datasets = pd.DataFrame(
        [
            (name, d["rows"], d["features"], d["target_is"], d["source"]["kind"] == "control")
            for name, d in described.items()
        ],
        columns=["dataset", "rows", "features", "target", "control"],
    )

    def stacked(paths: list[str]) -> pd.DataFrame:
        return stack(dict(zip(names, map(read_table, paths), strict=True)), "dataset")

    def real(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["dataset"].isin(datasets.loc[~datasets["control"], "dataset"])]

    spectra, shrinkage = stacked(job.input.spectrum), stacked(job.input.shrinkage)
    accuracy, regression = stacked(job.input.accuracy), stacked(job.input.regression)
    correlations, choices = stacked(job.input.correlations), stacked(job.input.choices)
    recall = stacked(job.input.neighbors)[["dataset", "scaling", "k", "recall"]]
    answers = pd.json_normalize([read_json(path) for path in job.input.answer], sep="_")

    summary = summary_table(datasets, spectra, correlations)
    curves = spectra.merge(shrinkage).merge(recall, how="left")
    levels = real(level_table(curves, score_curves(accuracy, regression)))
    losses, predictors = loss_table(levels, curves), predictor_table(levels)
    claims = judge_claims(real(correlations), real(summary)["rank"], job.settings["study"]["seed"])
    claims["prediction"] = judge_predictors(levels, predictors)
    claims["practical"] = judge_usual_level(losses)
    measured = (shrinkage, accuracy, regression)
    sampled = {name for table in measured for name in table["dataset"][table["exact"].eq(False)]}

    write_table(job.output["summary"], summary)
    write_table(job.output["correlations"], correlations)
    write_table(job.output["losses"], losses)
    write_table(job.output["levels"], levels)
    write_table(job.output["predictors"], predictors)
    write_table(job.output["rules"], rule_table(real(choices), datasets, summary))
    write_table(
        job.output["answers"], answer_table(answers.assign(dataset=names), datasets, choices)
    )
    write_json(job.output["claims"], claims | {"missing": job.settings["missing"]})
    write_json(job.output["provenance"], provenance(job.settings, described, sorted(sampled)))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
