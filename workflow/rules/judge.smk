checkpoint judge:
    """Give every answer its verdict, and write the discrepancy folders. The summary says which tracks are finished."""
    input:
        unpack(gallery.for_verdicts),
    output:
        summary=f"{RESULTS}/summary.json",
    log:
        f"{RESULTS}/work/logs/judge.log",
    localrule: True
    run:
        steps.perform(steps.judge, log, wildcards.edition)


rule rank_track:
    """Write a track's runs with their verdicts, its ranking, and the further tables of its kind."""
    input:
        unpack(gallery.for_ranking),
    output:
        runs=f"{RESULTS}/tracks/{{name}}/runs.csv",
        ranking=report(f"{RESULTS}/tracks/{{name}}/ranking.csv", category="Rankings", labels={"track": "{name}"}),
    log:
        f"{RESULTS}/work/logs/tracks/{{name}}/ranking.log",
    wildcard_constraints:
        name=gallery.track_pattern,
    localrule: True
    run:
        steps.perform(steps.rank_track, log, wildcards.edition, wildcards.name)


rule list_formulas:
    """Write a set's table, with the answers that the evidence gives."""
    input:
        unpack(gallery.for_formulas),
    output:
        table=f"{RESULTS}/sets/{{name}}/formulas.csv",
    log:
        f"{RESULTS}/work/logs/sets/{{name}}/formulas.log",
    wildcard_constraints:
        name=gallery.set_pattern,
    localrule: True
    run:
        steps.perform(steps.list_formulas, log, wildcards.edition, wildcards.name)


rule collect_tables:
    """List the published tables. New verdicts also reach the finished tracks that were not asked for."""
    input:
        unpack(gallery.for_all_tables),
        others=gallery.other_tables(checkpoints.judge),
    output:
        files=f"{RESULTS}/work/published.json",
    log:
        f"{RESULTS}/work/logs/tables.log",
    localrule: True
    run:
        steps.perform(steps.collect_tables, log, wildcards.edition)
