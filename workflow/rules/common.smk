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


rule figures_folder:
    """Lets a figures/ folder be a target. As an output, Snakemake would empty it."""
    input:
        "results/{place}work/figures",
    log:
        "results/{place}figures",
    wildcard_constraints:
        place="|partial/|datasets/[^/]+/",
