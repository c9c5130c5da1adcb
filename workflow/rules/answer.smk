rule choose:
    """Certify a k for each goal, set the classic rules beside them, and give the one answer."""
    input:
        unpack(study.inputs("choose")),
    output:
        **outputs_of("choose"),
    log:
        LOG / "choose.log",
    conda:
        ENV
    threads: study.threads("choose")
    resources:
        **study.resources("choose"),
    params:
        settings=study.settings("choose"),
    script:
        "../../scripts/choose.py"


rule export:
    """On request: the rows at k components, and the arrays that project new rows."""
    input:
        unpack(study.inputs("export")),
    output:
        **outputs_of("export"),
    log:
        LOG / "export_{scaling}_k{k}.log",
    conda:
        ENV
    threads: 1
    resources:
        **study.resources("export"),
    params:
        settings=study.settings("export"),
    script:
        "../../scripts/export.py"
