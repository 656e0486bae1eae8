"""Jobs on a cluster: their own records, and the calls to Slurm or another scheduler."""
