rule cross_validate_shard:
    """One part of `cross_validate`, when the dataset has `shards`."""
    input:
        prepared=rules.prepare.output.prepared,
        spectrum=rules.project.output.spectrum,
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
            "cross_validate", "scalings", "metric", "classifiers", "cv", "exact", "seed"
        ),
    script:
        "../../scripts/cross_validate.py"


rule cross_validate:
    """Score each classifier at every k, with scaling and PCA fitted inside the folds."""
    input:
        prepared=rules.prepare.output.prepared,
        spectrum=rules.project.output.spectrum,
        shards=study.shards(rules.cross_validate_shard.output.shard),
    output:
        folds=DATASET / "folds.csv",
        accuracy=DATASET / "accuracy.csv",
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
            "cross_validate", "scalings", "metric", "classifiers", "cv", "exact", "seed"
        ),
    script:
        "../../scripts/cross_validate.py"


rule compare:
    """Set PCA beside whitened PCA, Fisher's projection, a random one and probabilistic PCA."""
    input:
        prepared=rules.prepare.output.prepared,
        spectrum=rules.project.output.spectrum,
    output:
        methods=DATASET / "methods.csv",
        ppca=DATASET / "ppca.csv",
    log:
        LOG / "compare.log",
    conda:
        ENV
    threads: study.threads("compare")
    resources:
        mem_mb=study.mem_mb("compare"),
        runtime=study.runtime("compare"),
    params:
        settings=study.settings("compare", "scalings", "metric", "cv", "seed"),
    script:
        "../../scripts/compare.py"
