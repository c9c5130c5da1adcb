rule project:
    """Fit PCA once. The projection to k components is the first k columns of the scores."""
    input:
        unpack(study.inputs("project")),
    output:
        **outputs_of("project"),
    log:
        LOG / "project.log",
    group:
        study.group
    conda:
        ENV
    threads: study.threads("project")
    resources:
        **study.resources("project"),
    params:
        settings=study.settings("project"),
    script:
        "../../scripts/project.py"


rule shrinkage:
    """Measure shrinkage for every k, and check the theorems against it."""
    input:
        unpack(study.inputs("shrinkage")),
        shards=study.shards("shrinkage"),
    output:
        **outputs_of("shrinkage"),
    log:
        LOG / "shrinkage.log",
    group:
        study.group
    conda:
        ENV
    threads: study.threads("shrinkage")
    resources:
        **study.resources("shrinkage"),
    params:
        settings=study.settings("shrinkage"),
    script:
        "../../scripts/shrinkage.py"


use rule shrinkage as shrinkage_shard with:
    input:
        unpack(study.inputs("shrinkage")),
    output:
        shard=shard_of("shrinkage"),
    log:
        LOG / "shrinkage_{shard}_of_{shards}.log",


rule neighbors:
    """Measure recall, trustworthiness and continuity for every k."""
    input:
        unpack(study.inputs("neighbors")),
        shards=study.shards("neighbors"),
    output:
        **outputs_of("neighbors"),
    log:
        LOG / "neighbors.log",
    group:
        study.group
    conda:
        ENV
    threads: study.threads("neighbors")
    resources:
        **study.resources("neighbors"),
    params:
        settings=study.settings("neighbors"),
    script:
        "../../scripts/neighbors.py"


use rule neighbors as neighbors_shard with:
    input:
        unpack(study.inputs("neighbors")),
    output:
        shard=shard_of("neighbors"),
    log:
        LOG / "neighbors_{shard}_of_{shards}.log",


rule search:
    """Measure recall against bytes, and export the components that build any of its indexes."""
    input:
        unpack(study.inputs("search")),
        shards=study.shards("search"),
    output:
        **outputs_of("search"),
    log:
        LOG / "search.log",
    group:
        study.group
    conda:
        ENV
    threads: study.threads("search")
    resources:
        **study.resources("search"),
    params:
        settings=study.settings("search"),
    script:
        "../../scripts/search.py"


use rule search as search_shard with:
    input:
        unpack(study.inputs("search")),
    output:
        shard=shard_of("search"),
    log:
        LOG / "search_{shard}_of_{shards}.log",


rule cross_validate:
    """Score each model at every k, and PCA beside its alternatives, all fitted inside the folds."""
    input:
        unpack(study.inputs("cross_validate")),
        shards=study.shards("cross_validate"),
    output:
        **outputs_of("cross_validate"),
    log:
        LOG / "cross_validate.log",
    group:
        study.group
    conda:
        ENV
    threads: study.threads("cross_validate")
    resources:
        **study.resources("cross_validate"),
    params:
        settings=study.settings("cross_validate"),
    script:
        "../../scripts/cross_validate.py"


use rule cross_validate as cross_validate_shard with:
    input:
        unpack(study.inputs("cross_validate")),
    output:
        shard=shard_of("cross_validate"),
    log:
        LOG / "cross_validate_{shard}_of_{shards}.log",
