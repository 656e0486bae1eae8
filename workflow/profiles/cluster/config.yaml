__use_yte__: true
__definitions__:
  - from qbf_gallery.cluster.generic import COMMAND

# Your cluster. Everything that differs between sites is in this block. The job's script is added to `submit`.
__variables__:
  # PBS
  submit: qsub -V -j oe -o .snakemake/ -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime={resources.runtime}:00
  # SGE
  # submit: qsub -V -cwd -j y -o .snakemake/ -l mem_free={resources.mem_mb}M -l h_rt=0:{resources.runtime}:0
  # LSF
  # submit: bsub -o .snakemake/%J.log -n {threads} -R 'rusage[mem={resources.mem_mb}MB]' -W {resources.runtime}
cluster-generic-cancel-cmd: qdel  # bkill for LSF
jobs: 500  # the most jobs in the queue at once
default-resources:
  runtime: 1440  # a job's wall-time limit, in minutes; batches are cut to fit it

executor: cluster-generic
cluster-generic-submit-cmd: ?f"{COMMAND} submit {submit}"
cluster-generic-status-cmd: ?f"{COMMAND} status"
local-cores: 2  # for building tools, reading sets and writing the report, on the submitting node
latency-wait: 60
