# `snakemake TRACK` brings that track and the report up to date, and leaves the other tracks alone.
for track in gallery.track_names:

    rule:
        name:
            track
        input:
            ranking=gallery.target(f"tracks/{track}/ranking.csv"),
            report=gallery.target("report/index.html"),
        localrule: True
