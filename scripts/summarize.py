from pcashrink.pipeline.job import Job, run

import pandas as pd

from pcashrink.findings.claims import judge_claims
from pcashrink.findings.summary import loss_table, rule_table, summary_table
from pcashrink.pipeline.documents import read_json, write_json
from pcashrink.pipeline.provenance import provenance
from pcashrink.pipeline.tables import read_table, stack, write_table


def main(job: Job) -> None:
    names = list(job.settings["datasets"])
    described = dict(zip(names, map(read_json, job.input.dataset), strict=True))
    datasets = pd.DataFrame(
        [
            (n, d["rows"], d["features"], d["source"]["kind"] == "control")
            for n, d in described.items()
        ],
        columns=["dataset", "rows", "features", "control"],
    )

    def stacked(paths: list[str]) -> pd.DataFrame:
        return stack(dict(zip(names, map(read_table, paths), strict=True)), "dataset")

    def real(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["dataset"].isin(datasets.loc[~datasets["control"], "dataset"])]

    spectra, correlations = stacked(job.input.spectrum), stacked(job.input.correlations)
    summary = summary_table(datasets, spectra, correlations)
    shrinkage, accuracy = stacked(job.input.shrinkage), stacked(job.input.accuracy)
    losses = real(loss_table(spectra.merge(shrinkage), accuracy))
    sampled = {n for t in (shrinkage, accuracy) for n in t.loc[t["exact"].eq(False), "dataset"]}
    ranks, seed = real(summary)["rank"].to_numpy(), job.settings["study"]["seed"]
    claims = judge_claims(real(correlations), losses, ranks, seed)
    write_table(job.output["summary"], summary)
    write_table(job.output["correlations"], correlations)
    write_table(job.output["losses"], losses)
    write_table(job.output["rules"], rule_table(real(stacked(job.input.choices)), summary))
    write_json(job.output["claims"], claims | {"missing": job.settings["missing"]})
    write_json(job.output["provenance"], provenance(job.settings, described, sorted(sampled)))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
