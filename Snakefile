from snakemake.utils import min_version

min_version("9.27")

from pcashrink.pipeline.environment import prepare_environment, refuse_remote_storage
from pcashrink.pipeline.hooks import Hooks
from pcashrink.pipeline.study import Study

refuse_remote_storage(workflow.storage_settings.default_storage_provider)

# A given config stands alone. Snakemake would merge it into ours.
if not workflow.overwrite_configfiles and Path("config.yaml").exists():

    configfile: "config.yaml"


# Another Snakefile may use this one as a `module`, under a `prefix`.
folder = Path(workflow.modifier.path_modifier.modify("results", "output")).parent
study = Study(config, folder)
hooks = Hooks(workflow, study)
prepare_environment()


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/measure.smk"
include: "workflow/rules/answer.smk"
include: "workflow/rules/study.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        "results/report.html",


rule partial:
    """The study's report over the datasets that are complete, naming those that are not."""
    input:
        "results/partial/report.html",


hooks.watch()


onstart:
    hooks.start()


onsuccess:
    hooks.succeed()
