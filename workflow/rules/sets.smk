rule read_set:
    """Read, fetch or generate a set's formulas, and put cleansed copies in the store."""
    input:
        unpack(gallery.for_source),
    output:
        table=f"{RESULTS}/sets/{{name}}/source.csv",
    log:
        f"{RESULTS}/work/logs/sets/{{name}}/source.log",
    localrule: True  # Compute nodes often have no network.
    conda:
        jobs.no_environment
    params:
        step=jobs.STEP,
    shell:
        "exec {params.step} read_set {wildcards.edition:q} {wildcards.name:q} 2> {log:q}"


rule filter_formulas:
    """Derive a set that needs no runs: unite, deduplicate, filter and sample."""
    input:
        unpack(gallery.for_raw_table),
    output:
        table=f"{RESULTS}/{{folder}}/raw.csv",
    log:
        f"{RESULTS}/work/logs/{{folder}}/raw.log",
    wildcard_constraints:
        folder=gallery.folders(Stage.FILTER),
    priority: 1
    localrule: True
    run:
        steps.perform(steps.write_raw_table, log, wildcards.edition, wildcards.folder)


rule probe_formulas:
    """Derive a set from its probe runs, by `drop_trivial` or `select`, and freeze it."""
    input:
        unpack(gallery.for_raw_table),
    output:
        table=f"{RESULTS}/{{folder}}/raw.csv",
    log:
        f"{RESULTS}/work/logs/{{folder}}/raw.log",
    wildcard_constraints:
        folder=gallery.folders(Stage.PROBE),
    priority: 1
    localrule: True
    run:
        steps.perform(steps.write_raw_table, log, wildcards.edition, wildcards.folder)


rule scramble_formulas:
    """Derive a set of scrambled copies."""
    input:
        unpack(gallery.for_raw_table),
    output:
        table=f"{RESULTS}/{{folder}}/raw.csv",
    log:
        f"{RESULTS}/work/logs/{{folder}}/raw.log",
    wildcard_constraints:
        folder=gallery.folders(Stage.SCRAMBLE),
    priority: 1
    localrule: True
    run:
        steps.perform(steps.write_raw_table, log, wildcards.edition, wildcards.folder)
