rule project:
    """Fit PCA once. The projection to k components is the first k columns of the scores."""
    input:
        X=rules.prepare.output.X,
        prepared=rules.prepare.output.prepared,
    output:
        pca=DATASET / "work/pca.npz",
        spectrum=DATASET / "spectrum.csv",
        loadings=DATASET / "loadings.csv",
        column_correlations=DATASET / "column_correlations.csv",
        plane=DATASET / "plane.csv",
    log:
        LOG / "project.log",
    conda:
        ENV
    threads: study.threads("project")
    resources:
        mem_mb=study.mem_mb("project"),
        runtime=study.runtime("project"),
    params:
        settings=study.settings("project", "scalings", "metric", "seed"),
    script:
        "../../scripts/project.py"


rule export:
    """On request: the rows at k components, and the arrays that project new rows."""
    input:
        X=rules.prepare.output.X,
        prepared=rules.prepare.output.prepared,
        pca=rules.project.output.pca,
    output:
        rows=DATASET / "projections/{scaling}/k{k}.csv",
        arrays=DATASET / "projections/{scaling}/k{k}.npz",
    log:
        LOG / "export_{scaling}_k{k}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=study.mem_mb("export"),
        runtime=study.runtime("export"),
    params:
        settings=study.settings("export"),
    script:
        "../../scripts/export.py"


rule shrinkage_shard:
    """One part of `shrinkage`, when the dataset has `shards`."""
    input:
        X=rules.prepare.output.X,
        prepared=rules.prepare.output.prepared,
        pca=rules.project.output.pca,
    output:
        shard=DATASET / "work/shrinkage_{shard}_of_{shards}.npz",
    log:
        LOG / "shrinkage_{shard}_of_{shards}.log",
    conda:
        ENV
    threads: study.threads("shrinkage")
    resources:
        mem_mb=study.mem_mb("shrinkage"),
        runtime=study.runtime("shrinkage"),
    params:
        settings=study.settings("shrinkage", "scalings", "exact", "seed"),
    script:
        "../../scripts/shrinkage.py"


rule shrinkage:
    """Measure shrinkage for every k, and check the theorems against it."""
    input:
        X=rules.prepare.output.X,
        prepared=rules.prepare.output.prepared,
        pca=rules.project.output.pca,
        shards=study.shards(rules.shrinkage_shard.output.shard),
    output:
        shrinkage=DATASET / "shrinkage.csv",
        theorems=DATASET / "theorems.csv",
        pairs=DATASET / "pairs.csv",
        collisions=DATASET / "collisions.csv",
    log:
        LOG / "shrinkage.log",
    conda:
        ENV
    threads: study.threads("shrinkage")
    resources:
        mem_mb=study.mem_mb("shrinkage"),
        runtime=study.runtime("shrinkage"),
    params:
        settings=study.settings("shrinkage", "scalings", "exact", "seed"),
    script:
        "../../scripts/shrinkage.py"


rule neighbors_shard:
    """One part of `neighbors`, when the dataset has `shards`."""
    input:
        X=rules.prepare.output.X,
        prepared=rules.prepare.output.prepared,
        pca=rules.project.output.pca,
    output:
        shard=DATASET / "work/neighbors_{shard}_of_{shards}.npz",
    log:
        LOG / "neighbors_{shard}_of_{shards}.log",
    conda:
        ENV
    threads: study.threads("neighbors")
    resources:
        mem_mb=study.mem_mb("neighbors"),
        runtime=study.runtime("neighbors"),
    params:
        settings=study.settings("neighbors", "scalings", "metric", "neighbors", "exact", "seed"),
    script:
        "../../scripts/neighbors.py"


rule neighbors:
    """Measure recall, trustworthiness and continuity for every k."""
    input:
        X=rules.prepare.output.X,
        prepared=rules.prepare.output.prepared,
        pca=rules.project.output.pca,
        shards=study.shards(rules.neighbors_shard.output.shard),
    output:
        neighbors=DATASET / "neighbors.csv",
        recall=DATASET / "work/recall.npz",
    log:
        LOG / "neighbors.log",
    conda:
        ENV
    threads: study.threads("neighbors")
    resources:
        mem_mb=study.mem_mb("neighbors"),
        runtime=study.runtime("neighbors"),
    params:
        settings=study.settings("neighbors", "scalings", "metric", "neighbors", "exact", "seed"),
    script:
        "../../scripts/neighbors.py"
