# A job is a batch of runs. Only a marker is declared as output, so Snakemake can never delete a run.
from qbf_gallery.execute.worker import RETRIES
from qbf_gallery.plan.progress import STAGES

WAVE = "results/{edition}/work/{session}/wave{wave}"

for stage in STAGES:

    rule:
        name:
            stage
        input:
            plan=f"{WAVE}/plan.json",
        output:
            done=touch(f"{WAVE}/{stage}-{{index}}.done"),
        log:
            f"{WAVE}/{stage}-{{index}}.log",
        retries: RETRIES
        conda:
            jobs.no_environment
        resources:
            mem_mb=jobs.memory_mb,
            runtime=jobs.minutes,
        params:
            step=jobs.STEP,
            session=jobs.session_of,
            batch=jobs.batch_of,
        shell:
            "exec {params.step} run_batch {params.session:q} {params.batch} 2>> {log:q}"
