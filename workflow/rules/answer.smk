rule choose:
    """Certify a k for each goal, set the classic rules beside them, and give the one answer."""
    input:
        X=rules.prepare.output.X,
        prepared=rules.prepare.output.prepared,
        pca=rules.project.output.pca,
        spectrum=rules.project.output.spectrum,
        shrinkage=rules.shrinkage.output.shrinkage,
        neighbors=rules.neighbors.output.neighbors,
        recall=rules.neighbors.output.recall,
        cells=rules.cross_validate.output.cells,
        ppca=rules.cross_validate.output.ppca,
        search=search_table,
    output:
        choices=DATASET / "choices.csv",
        answer=DATASET / "answer.json",
        projection=DATASET / "projection.npz",
    log:
        LOG / "choose.log",
    conda:
        ENV
    threads: study.threads("choose")
    resources:
        mem_mb=study.mem_mb("choose"),
        runtime=study.runtime("choose"),
    params:
        settings=study.settings(
            "choose",
            *("scalings", "metric", "classifiers", "scoring", "cv", "exact", "seed"),
            *("aim", "goals", "neighbors"),
        ),
    script:
        "../../scripts/choose.py"
