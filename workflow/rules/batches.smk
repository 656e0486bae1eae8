# Every stage makes its runs in waves: a plan, its batches, and the next plan, until one finds that no run is missing.
# A batch puts its runs in the store, which is no rule's output. So Snakemake can never delete a run.
WAVES = f"{RESULTS}/work/waves/{{label}}"
WAVE = f"{WAVES}/wave{{wave}}"


checkpoint plan_runs:
    """Pack the runs that a set or track lacks, and that can be made now, into batches."""
    input:
        unpack(gallery.for_wave),
    output:
        plan=f"{WAVE}/plan.json",
    log:
        f"{WAVE}/plan.log",
    priority: 1
    localrule: True
    run:
        steps.perform(steps.plan_wave, log, wildcards.edition, wildcards.label, wildcards.wave)


rule run_batch:
    """Make the runs of one batch. This is the only rule whose jobs go to a cluster."""
    input:
        plan=f"{WAVE}/plan.json",
    output:
        receipt=f"{WAVE}/batch-{{batch}}.done",
    log:
        f"{WAVE}/batch-{{batch}}.log",
    retries: jobs.RETRIES
    conda:
        jobs.no_environment
    threads: jobs.cores
    resources:
        mem_mb=jobs.memory_mb,
        runtime=jobs.minutes,
    params:
        step=jobs.STEP,
    shell:
        "exec {params.step} run_batch {wildcards.edition:q} {output.receipt:q} 2>> {log:q}"


rule await_batches:
    """Wait for batches that have outlived an earlier controller, and hold runs that this wave needs."""
    input:
        plan=f"{WAVE}/plan.json",
    output:
        receipt=f"{WAVE}/awaited.done",
    log:
        f"{WAVE}/awaited.log",
    localrule: True
    conda:
        jobs.no_environment
    threads: 0
    params:
        step=jobs.STEP,
    shell:
        "exec {params.step} await_batches {wildcards.edition:q} {output.receipt:q} 2> {log:q}"


# A stage's rule could ask for the waves itself, but `--until` loses sight of a job whose inputs a checkpoint changes.
rule finish_waves:
    """Ask for one wave after another, until the last plan is empty."""
    input:
        last_plan=gallery.last_plan(checkpoints.plan_runs),
    output:
        finished=touch(f"{WAVES}/finished"),
    priority: 1
    localrule: True
