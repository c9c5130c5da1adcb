SEARCH_SETTINGS = ("scalings", "metric", "neighbors", "goals", "exact", "seed")


rule search_shard:
    """One part of `search`, when the dataset has `shards`."""
    input:
        X=rules.prepare.output.X,
        prepared=rules.prepare.output.prepared,
        pca=rules.project.output.pca,
        neighbors=rules.neighbors.output.neighbors,
        recall=rules.neighbors.output.recall,
    output:
        shard=DATASET / "work/search_{shard}_of_{shards}.npz",
    log:
        LOG / "search_{shard}_of_{shards}.log",
    conda:
        ENV
    threads: study.threads("search")
    resources:
        mem_mb=study.mem_mb("search"),
        runtime=study.runtime("search"),
    params:
        settings=study.settings("search", *SEARCH_SETTINGS),
    script:
        "../../scripts/search.py"


rule search:
    """Measure recall against bytes, and export the components that build any of its indexes."""
    input:
        **rules.search_shard.input,
        shards=study.shards(rules.search_shard.output.shard),
    output:
        search=DATASET / "search.csv",
        projection=DATASET / "search.npz",
    log:
        LOG / "search.log",
    conda:
        ENV
    threads: study.threads("search")
    resources:
        mem_mb=study.mem_mb("search"),
        runtime=study.runtime("search"),
    params:
        settings=study.settings("search", *SEARCH_SETTINGS),
    script:
        "../../scripts/search.py"
