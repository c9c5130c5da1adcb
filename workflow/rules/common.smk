from pcashrink.folder.layout import ANALYZE_CONFIG

# A dataset's files lie in its own folder, and its logs mirror that. The study's files lie in
# results/, or in results/partial/ when they cover only the datasets that are complete.
DATASET = Path("results/datasets/{dataset}")
LOG = Path("logs/datasets/{dataset}")
ENV = "../../envs/pcashrink.yaml"


wildcard_constraints:
    dataset="|".join(map(re.escape, study.datasets)),
    scope="|partial/",
    scaling="raw|standardized",
    k="[1-9][0-9]*",
    shard="[0-9]+",
    shards="[0-9]+",


def search_table(wildcards):
    """Only a dataset that is searched by inner product has one."""
    euclidean = study.datasets[wildcards.dataset]["metric"] == "euclidean"
    return [] if euclidean else [rules.search.output.search.format(**wildcards)]


def page_settings(wildcards):
    """`analyze` makes no study page, and its user stands outside the folder that it works in."""
    out = Path.cwd().name if ANALYZE_CONFIG.exists() else None
    return study.settings("report", "goals", "metric")(wildcards) | {"out": out}
