rule try_tool:
    """Try a tool on small formulas, and write down what it consists of."""
    input:
        unpack(gallery.for_tool),
    output:
        manifest=f"{RESULTS}/tools/{{label}}/manifest.json",
    log:
        f"{RESULTS}/work/logs/tools/{{label}}.log",
    localrule: True
    conda:
        gallery.environment
    params:
        step=jobs.STEP,
    shell:
        "exec {params.step} try_tool {wildcards.edition:q} {wildcards.label} 2> {log:q}"
