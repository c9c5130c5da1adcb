from pcashrink.folder.layout import ANALYZE_CONFIG
from pcashrink.pipeline.study import outputs_of, shard_of
from pcashrink.report.captions import (
    DATASET_CAPTIONS,
    STUDY_CAPTIONS,
    drawn_by_default,
    drawn_on_request,
)
from pcashrink.steps.outline import SUMMARIZED

# pcashrink/steps/outline.py has each step's settings, inputs and outputs.
# A dataset's files lie in its own folder, and its logs mirror that. The study's files lie in
# results/, or in results/partial/ when they cover only the datasets that are complete.
DATASET = Path("results/datasets/{dataset}")
LOG = Path("logs/datasets/{dataset}")
ENV = "../../envs/pcashrink.yaml"
# `analyze` makes no study page, and its user stands outside the folder that it writes.
ANALYZED_INTO = Path.cwd().name if ANALYZE_CONFIG.exists() else None


wildcard_constraints:
    dataset="|".join(map(re.escape, study.datasets)),
    scope="|partial/",
    scaling="raw|standardized",
    k="[1-9][0-9]*",
    shard="[0-9]+",
    shards="[0-9]+",
