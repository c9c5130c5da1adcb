rule choose:
    """Certify a k for each goal, set the classic rules beside them, and give the one answer."""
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


rule explain:
    """Say what the answer's k loses: of each column, and in which rows."""
    input:
        unpack(study.inputs("explain")),
    output:
        **outputs_of("explain"),
    log:
        LOG / "explain.log",
    group:
        study.group
    conda:
        ENV
    threads: study.threads("explain")
    resources:
        **study.resources("explain"),
    params:
        settings=study.settings("explain"),
    script:
        "../../scripts/explain.py"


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
