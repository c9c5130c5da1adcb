rule correlate:
    """Correlate error, shrinkage and accuracy along k."""
    input:
        spectrum=rules.project.output.spectrum,
        shrinkage=rules.shrinkage.output.shrinkage,
        accuracy=rules.cross_validate.output.accuracy,
        methods=rules.cross_validate.output.methods,
        tallies=rules.cross_validate.output.tallies,
    output:
        correlations=DATASET / "correlations.csv",
    log:
        LOG / "correlate.log",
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
    """Across datasets, judge the paper's claims and what predicts the score lost."""
    input:
        dataset=study.across(rules.describe.output.dataset),
        spectrum=study.across(rules.project.output.spectrum),
        shrinkage=study.across(rules.shrinkage.output.shrinkage),
        neighbors=study.across(rules.neighbors.output.neighbors),
        accuracy=study.across(rules.cross_validate.output.accuracy),
        regression=study.across(rules.cross_validate.output.regression),
        correlations=study.across(rules.correlate.output.correlations),
        choices=study.across(rules.choose.output.choices),
        answer=study.across(rules.choose.output.answer),
    output:
        summary="results/{scope}summary.csv",
        correlations="results/{scope}correlations.csv",
        losses="results/{scope}losses.csv",
        levels="results/{scope}losses_by_level.csv",
        predictors="results/{scope}predictors.csv",
        answers="results/{scope}answers.csv",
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
