rule choose:
    """Certify a k for each goal, give the one answer, and say what its k loses."""
    input:
        unpack(study.inputs("choose")),
    output:
        **outputs_of("choose"),
    log:
        LOG / "choose.log",
    group:
        study.group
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
    group:
        study.group
    conda:
        ENV
    threads: 1
    resources:
        **study.resources("export"),
    params:
        settings=study.settings("export"),
    script:
        "../../scripts/export.py"
