# `snakemake TRACK`: the planner sees which tracks are the targets, and leaves the others alone.
for track in gallery.edition.tracks:

    rule:
        name:
            track
        input:
            report=rules.write_report.output.index,
        localrule: True
