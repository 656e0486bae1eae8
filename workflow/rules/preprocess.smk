rule preprocess_formulas:
    """Pass the formulas of a set, or of a preprocessing track, through their chains."""
    input:
        unpack(gallery.for_raw_table),
    output:
        table=f"{RESULTS}/{{folder}}/raw.csv",
    log:
        f"{RESULTS}/work/logs/{{folder}}/raw.log",
    wildcard_constraints:
        folder=gallery.folders(Stage.PREPROCESS),
    priority: 1
    localrule: True
    run:
        steps.perform(steps.write_raw_table, log, wildcards.edition, wildcards.folder)
