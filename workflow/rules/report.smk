# A job's files in work/figures are also copied to figures/, which users may add to.
rule figures:
    """Draw a dataset's figures, as PNG and PDF, and write its page."""
    input:
        unpack(study.inputs("figures")),
    output:
        figures=report(
            directory(DATASET / "work/figures"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="{dataset}",
            labels={"figure": "{figure}"},
        ),
        page=DATASET / "report.html",
    log:
        LOG / "figures.log",
    # Last, as only the study's page waits for them: they keep every core busy to the end.
    priority: -1
    group:
        study.group
    conda:
        ENV
    threads: 1
    resources:
        **study.resources("figures"),
    params:
        settings=study.settings("figures", out=ANALYZED_INTO),
        captions={name: DATASET_CAPTIONS[name] for name in drawn_by_default(DATASET_CAPTIONS)},
    script:
        "../../scripts/figures.py"


use rule figures as figure with:
    input:
        unpack(study.inputs("figure")),
    output:
        **outputs_of("figure"),
    log:
        LOG / "figure_{figure}.log",
    wildcard_constraints:
        figure="|".join(drawn_on_request(DATASET_CAPTIONS)),
    params:
        settings=study.settings("figure"),


rule study_figures:
    """Draw the figures across datasets."""
    input:
        summary=rules.summarize.output.summary,
        correlations=rules.summarize.output.correlations,
        levels=rules.summarize.output.levels,
        predictors=rules.summarize.output.predictors,
        claims=rules.summarize.output.claims,
    output:
        figures=report(
            directory("results/{scope}work/figures"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="Study",
            labels={"figure": "{figure}"},
        ),
    log:
        "logs/{scope}study_figures.log",
    group:
        study.group
    conda:
        ENV
    threads: 1
    resources:
        **study.resources("study_figures"),
    params:
        settings=study.drawing_settings("study_figures"),
        captions={name: STUDY_CAPTIONS[name] for name in drawn_by_default(STUDY_CAPTIONS)},
    script:
        "../../scripts/study_figures.py"


use rule study_figures as study_figure with:
    output:
        png="results/{scope}figures/{figure}.png",
        pdf="results/{scope}figures/{figure}.pdf",
    log:
        "logs/{scope}figure_{figure}.log",
    wildcard_constraints:
        figure="|".join(drawn_on_request(STUDY_CAPTIONS)),


rule study_report:
    """Write the study's page."""
    input:
        **study.across("page"),
        summary=rules.summarize.output.summary,
        correlations=rules.summarize.output.correlations,
        levels=rules.summarize.output.levels,
        predictors=rules.summarize.output.predictors,
        answers=rules.summarize.output.answers,
        rules=rules.summarize.output.rules,
        claims=rules.summarize.output.claims,
        provenance=rules.summarize.output.provenance,
        figures=rules.study_figures.output.figures,
    output:
        page="results/{scope}report.html",
    log:
        "logs/{scope}study_report.log",
    group:
        study.group
    conda:
        ENV
    threads: 1
    resources:
        **study.resources("study_report"),
    params:
        settings=study.drawing_settings("study_report"),
    script:
        "../../scripts/study_report.py"


rule figures_folder:
    """Lets a figures/ folder be a target. As an output, Snakemake would empty it."""
    input:
        "results/{place}work/figures",
    log:
        "results/{place}figures",
    wildcard_constraints:
        place="|partial/|datasets/[^/]+/",


rule default_figure:
    """Lets any of the figures in that folder be a target too."""
    input:
        "results/{place}work/figures",
    log:
        "results/{place}figures/{figure}.{suffix}",
    wildcard_constraints:
        place="|partial/|datasets/[^/]+/",
        figure="|".join(drawn_by_default(DATASET_CAPTIONS | STUDY_CAPTIONS)),
        suffix="png|pdf",
