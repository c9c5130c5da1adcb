from pcashrink.report.captions import DATASET_CAPTIONS, STUDY_CAPTIONS


# A job's files in work/figures are also copied to figures/, which users may add to.
rule figures:
    """Draw a dataset's figures, as PNG and PDF."""
    input:
        dataset=rules.describe.output.dataset,
        spectrum=rules.project.output.spectrum,
        loadings=rules.project.output.loadings,
        column_correlations=rules.project.output.column_correlations,
        plane=rules.project.output.plane,
        shrinkage=rules.shrinkage.output.shrinkage,
        pairs=rules.shrinkage.output.pairs,
        collisions=rules.shrinkage.output.collisions,
        neighbors=rules.neighbors.output.neighbors,
        search=search_table,
        accuracy=rules.cross_validate.output.accuracy,
        regression=rules.cross_validate.output.regression,
        methods=rules.cross_validate.output.methods,
        ppca=rules.cross_validate.output.ppca,
        choices=rules.choose.output.choices,
        answer=rules.choose.output.answer,
        correlations=rules.correlate.output.correlations,
    output:
        figures=report(
            directory(DATASET / "work/figures"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="{dataset}",
            labels={"figure": "{figure}"},
        ),
    log:
        LOG / "figures.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=study.mem_mb("figures"),
        runtime=study.runtime("figures"),
    params:
        settings=study.settings("figures", "goals"),
        captions=DATASET_CAPTIONS,
    script:
        "../../scripts/figures.py"


rule report:
    """Write a dataset's page."""
    input:
        dataset=rules.describe.output.dataset,
        spectrum=rules.project.output.spectrum,
        shrinkage=rules.shrinkage.output.shrinkage,
        theorems=rules.shrinkage.output.theorems,
        collisions=rules.shrinkage.output.collisions,
        neighbors=rules.neighbors.output.neighbors,
        search=search_table,
        accuracy=rules.cross_validate.output.accuracy,
        regression=rules.cross_validate.output.regression,
        correlations=rules.correlate.output.correlations,
        choices=rules.choose.output.choices,
        answer=rules.choose.output.answer,
        projection=rules.choose.output.projection,
        figures=rules.figures.output.figures,
    output:
        page=DATASET / "report.html",
    log:
        LOG / "report.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=study.mem_mb("report"),
        runtime=study.runtime("report"),
    params:
        settings=page_settings,
    script:
        "../../scripts/report.py"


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
    # Before the datasets' figures, which then keep every core busy to the end.
    priority: 1
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=study.mem_mb("study_figures"),
        runtime=study.runtime("study_figures"),
    params:
        settings=study.settings("study_figures"),
        captions=STUDY_CAPTIONS,
    script:
        "../../scripts/study_figures.py"


rule study_report:
    """Write the study's page."""
    input:
        summary=rules.summarize.output.summary,
        answers=rules.summarize.output.answers,
        rules=rules.summarize.output.rules,
        claims=rules.summarize.output.claims,
        provenance=rules.summarize.output.provenance,
        figures=rules.study_figures.output.figures,
        pages=study.across(rules.report.output.page),
    output:
        page="results/{scope}report.html",
    log:
        "logs/{scope}study_report.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=study.mem_mb("study_report"),
        runtime=study.runtime("study_report"),
    params:
        settings=study.settings("study_report"),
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
