rule solve_formulas:
    """Have a track's solvers meet its formulas, and collect the runs."""
    input:
        unpack(gallery.for_raw_table),
    output:
        table=f"{RESULTS}/{{folder}}/raw.csv",
    log:
        f"{RESULTS}/work/logs/{{folder}}/raw.log",
    wildcard_constraints:
        folder=gallery.folders(Stage.SOLVE),
    priority: 1
    localrule: True
    run:
        steps.perform(steps.write_raw_table, log, wildcards.edition, wildcards.folder)
