rule download:
    """Fetch a UCI dataset, on the submitting host: compute nodes often have no network."""
    output:
        table=DATASET / "work/download.csv",
        record=DATASET / "work/download.json",
    log:
        LOG / "download.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=study.mem_mb("download"),
        runtime=study.runtime("download"),
        # Not a param: another mirror is no reason to run again.
        uci_url=study.uci_url,
    params:
        settings=study.settings("download", "uci", "sha256"),
    script:
        "../../scripts/download.py"


rule prepare:
    """Turn the source into a clean matrix with labels."""
    input:
        unpack(study.if_uci(rules.download.output)),
    output:
        X=DATASET / "work/X.npy",
        prepared=DATASET / "work/prepared.npz",
        description=DATASET / "work/description.json",
        size=DATASET / "work/size.json",
    log:
        LOG / "prepare.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=study.mem_mb("prepare"),
        runtime=study.runtime("prepare"),
    params:
        settings=study.reading_settings,
    script:
        "../../scripts/prepare.py"


rule describe:
    """Publish what was loaded. Apart from `prepare`, so that bad input costs no earlier result."""
    input:
        description=rules.prepare.output.description,
    output:
        dataset=DATASET / "dataset.json",
    log:
        LOG / "describe.log",
    # First, with all that it needs, so that bad input shows at once.
    priority: 2
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=study.mem_mb("describe"),
        runtime=study.runtime("describe"),
    params:
        settings=study.settings("describe"),
    script:
        "../../scripts/describe.py"
