rule write_report:
    input:
        unpack(gallery.for_report),
    output:
        index=f"{RESULTS}/report/index.html",
    log:
        f"{RESULTS}/work/logs/report.log",
    localrule: True
    conda:
        jobs.no_environment
    params:
        step=jobs.STEP,
    shell:
        "exec {params.step} write_report {wildcards.edition:q} 2> {log:q}"
