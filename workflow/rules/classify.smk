rule cross_validate_shard:
    """One part of `cross_validate`, when the dataset has `shards`."""
    input:
        X=rules.prepare.output.X,
        prepared=rules.prepare.output.prepared,
        pca=rules.project.output.pca,
    output:
        shard=DATASET / "work/cross_validate_{shard}_of_{shards}.npz",
    log:
        LOG / "cross_validate_{shard}_of_{shards}.log",
    conda:
        ENV
    threads: study.threads("cross_validate")
    resources:
        mem_mb=study.mem_mb("cross_validate"),
        runtime=study.runtime("cross_validate"),
    params:
        settings=study.settings(
            "cross_validate", "scalings", "metric", "classifiers", "scoring", "cv", "exact", "seed"
        ),
    script:
        "../../scripts/cross_validate.py"


rule cross_validate:
    """Score each model at every k, and PCA beside its alternatives, all fitted inside the folds."""
    input:
        X=rules.prepare.output.X,
        prepared=rules.prepare.output.prepared,
        pca=rules.project.output.pca,
        shards=study.shards(rules.cross_validate_shard.output.shard),
    output:
        folds=DATASET / "folds.csv",
        accuracy=DATASET / "accuracy.csv",
        regression=DATASET / "regression.csv",
        methods=DATASET / "methods.csv",
        ppca=DATASET / "ppca.csv",
        cells=DATASET / "work/cells.npz",
        tallies=DATASET / "work/tallies.npz",
    log:
        LOG / "cross_validate.log",
    conda:
        ENV
    threads: study.threads("cross_validate")
    resources:
        mem_mb=study.mem_mb("cross_validate"),
        runtime=study.runtime("cross_validate"),
    params:
        settings=study.settings(
            "cross_validate", "scalings", "metric", "classifiers", "scoring", "cv", "exact", "seed"
        ),
    script:
        "../../scripts/cross_validate.py"
