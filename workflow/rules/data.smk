rule download:
    """Fetch a UCI dataset, on the submitting host: compute nodes often have no network."""
    output:
        table=DATASET / "work/download.csv",
        record=DATASET / "work/download.json",
    log:
        LOG / "download.log",
    priority: 2
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        **study.resources("download"),
        # Not a param: another mirror is no reason to run again.
        uci_url=study.uci_url,
    params:
        settings=study.download_settings,
    script:
        "../../scripts/download.py"


rule prepare:
    """Turn the source into a clean matrix with labels."""
    input:
        unpack(study.if_uci(rules.download.output)),
    output:
        **outputs_of("prepare"),
    log:
        LOG / "prepare.log",
    # Before any measuring, so that bad input shows at once.
    priority: 2
    conda:
        ENV
    threads: 1
    resources:
        **study.resources("prepare"),
    params:
        settings=study.reading_settings,
    script:
        "../../scripts/prepare.py"


rule describe:
    """Publish what was loaded. Apart from `prepare`, so that bad input costs no earlier result."""
    input:
        unpack(study.inputs("describe")),
    output:
        **outputs_of("describe"),
    log:
        LOG / "describe.log",
    priority: 2
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        **study.resources("describe"),
    params:
        settings=study.settings("describe"),
    script:
        "../../scripts/describe.py"
