# Your cluster. Everything that differs between sites is in this block.
jobs: 500  # the most jobs in the queue at once; below your submit limit, none has to wait for its turn
default-resources:
  runtime: 1440  # a job's wall-time limit, in minutes; batches are cut to fit it
  # slurm_partition: compute
  # slurm_account: my-project
  # constraint: epyc7763  # one CPU model, since times from different models are not comparable
  # qos: long
  # slurm_extra: "'--reservation=gallery'"  # further options of sbatch

executor: qbf-slurm
local-cores: 2  # for building tools, reading sets and writing the report, on the submitting node
latency-wait: 60
