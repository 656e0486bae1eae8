rule judge:
    """Give every answer its verdict, and write the tables, the rankings and the discrepancy folders."""
    input:
        gallery.all_runs(checkpoints),
    output:
        summary=RESULTS / "summary.json",
    log:
        SESSION / "judge.log",
    localrule: True
    conda:
        jobs.no_environment
    params:
        step=jobs.STEP,
        session=SESSION,
    shell:
        "exec {params.step} judge {params.session:q} 2> {log:q}"


rule write_report:
    input:
        summary=rules.judge.output.summary,
        sources=gallery.report_sources,
    output:
        index=RESULTS / "report" / "index.html",
    log:
        SESSION / "report.log",
    localrule: True
    conda:
        jobs.no_environment
    params:
        step=jobs.STEP,
        session=SESSION,
    shell:
        "exec {params.step} write_report {params.session:q} 2> {log:q}"


rule archive:
    input:
        report=rules.write_report.output.index,
    output:
        archive=RESULTS / "archive.tar.zst",
    log:
        SESSION / "archive.log",
    localrule: True
    conda:
        jobs.no_environment
    params:
        step=jobs.STEP,
        session=SESSION,
    shell:
        "exec {params.step} archive {params.session:q} {output.archive:q} 2> {log:q}"
