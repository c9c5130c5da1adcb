rule correlate:
    """Correlate error, shrinkage and accuracy along k."""
    input:
        spectrum=rules.project.output.spectrum,
        shrinkage=rules.shrinkage.output.shrinkage,
        tallies=rules.cross_validate.output.tallies,
    output:
        correlations=DATASET / "correlations.csv",
    log:
        LOG / "correlate.log",
    group:
        "finish"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=study.mem_mb("correlate"),
        runtime=study.runtime("correlate"),
    params:
        settings=study.settings("correlate", "scalings", "seed"),
    script:
        "../../scripts/correlate.py"


rule summarize:
    """Judge the paper's claims across datasets."""
    input:
        dataset=study.across(rules.describe.output.dataset),
        spectrum=study.across(rules.project.output.spectrum),
        shrinkage=study.across(rules.shrinkage.output.shrinkage),
        accuracy=study.across(rules.cross_validate.output.accuracy),
        correlations=study.across(rules.correlate.output.correlations),
        choices=study.across(rules.choose.output.choices),
    output:
        summary="results/{scope}summary.csv",
        correlations="results/{scope}correlations.csv",
        losses="results/{scope}losses.csv",
        rules="results/{scope}rules.csv",
        claims="results/{scope}claims.json",
        provenance="results/{scope}provenance.json",
    log:
        "logs/{scope}summarize.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=study.mem_mb("summarize"),
        runtime=study.runtime("summarize"),
    params:
        settings=study.summary_settings,
    script:
        "../../scripts/summarize.py"
