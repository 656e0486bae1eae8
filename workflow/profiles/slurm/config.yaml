# Your cluster. Everything that differs between sites is in this block.
default-resources:
  runtime: 1440  # a job's wall-time limit, in minutes; batches are cut to fit it
  # slurm_partition: compute
  # slurm_account: my-project
  # constraint: epyc7763  # one CPU model, since times from different models are not comparable

jobs: 500  # the most jobs in the queue at once

executor: slurm
local-cores: 2  # for building tools, reading sets and writing the report, on the submitting node
latency-wait: 60
# squeue works without accounting too; sacct then hangs.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
