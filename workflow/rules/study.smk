rule correlate:
    """Correlate error, shrinkage and accuracy along k."""
    input:
        unpack(study.inputs("correlate")),
    output:
        **outputs_of("correlate"),
    log:
        LOG / "correlate.log",
    group:
        study.group
    conda:
        ENV
    threads: 1
    resources:
        **study.resources("correlate"),
    params:
        settings=study.settings("correlate"),
    script:
        "../../scripts/correlate.py"


rule summarize:
    """Across datasets, judge the paper's claims and what predicts the score lost."""
    input:
        **study.across("dataset", "answer", *SUMMARIZED),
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
    group:
        study.group
    conda:
        ENV
    threads: 1
    resources:
        **study.resources("summarize"),
    params:
        settings=study.summary_settings,
    script:
        "../../scripts/summarize.py"
