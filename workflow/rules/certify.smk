rule certify_answers:
    """Have a certification track's solvers prove their answers, and collect the runs."""
    input:
        unpack(gallery.for_raw_table),
    output:
        table=f"{RESULTS}/{{folder}}/raw.csv",
    log:
        f"{RESULTS}/work/logs/{{folder}}/raw.log",
    wildcard_constraints:
        folder=gallery.folders(Stage.CERTIFY),
    priority: 1
    localrule: True
    run:
        steps.perform(steps.write_raw_table, log, wildcards.edition, wildcards.folder)


rule settle_disputes:
    """Compare the answers of all tracks, seek evidence where they are in doubt, and list the certificates."""
    input:
        unpack(gallery.for_raw_table),
    output:
        table=f"{RESULTS}/{{folder}}/raw.csv",
    log:
        f"{RESULTS}/work/logs/{{folder}}/raw.log",
    wildcard_constraints:
        folder=gallery.folders(Stage.SETTLE),
    priority: 1
    localrule: True
    run:
        steps.perform(steps.write_raw_table, log, wildcards.edition, wildcards.folder)
