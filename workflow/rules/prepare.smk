# These run on the submitting node, because compute nodes often have no network.


rule read_set:
    """Read, fetch or generate a set's formulas, and put cleansed copies in the store."""
    output:
        done=touch(SESSION / "sets" / "{name}.done"),
    log:
        SESSION / "sets" / "{name}.log",
    localrule: True
    conda:
        jobs.no_environment
    params:
        step=jobs.STEP,
        session=jobs.session_of,
    shell:
        "exec {params.step} read_set {params.session:q} {wildcards.name:q} 2> {log:q}"


rule try_tool:
    """Activate a tool's environment, this once, try the tool, and write its manifest."""
    output:
        done=touch(SESSION / "tools" / "{tool}.done"),
    log:
        SESSION / "tools" / "{tool}.log",
    localrule: True
    conda:
        gallery.environment
    params:
        step=jobs.STEP,
        session=jobs.session_of,
    shell:
        "exec {params.step} try_tool {params.session:q} {wildcards.tool} 2> {log:q}"
