checkpoint plan_runs:
    """Derive the sets as far as the runs allow, and pack the missing runs into batches.

    Probes decide a set, and a set decides a track, so an edition takes a few such waves.
    """
    input:
        gallery.before_planning,
    output:
        plan=SESSION / "wave{wave}" / "plan.json",
    log:
        SESSION / "wave{wave}" / "plan.log",
    localrule: True
    conda:
        jobs.no_environment
    params:
        step=jobs.STEP,
        session=jobs.session_of,
    shell:
        "exec {params.step} plan_runs {params.session:q} {wildcards.wave} 2> {log:q}"
