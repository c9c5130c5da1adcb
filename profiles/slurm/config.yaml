executor: slurm
jobs: 100
cores: 800
local-cores: 2

# Memory and time double on each retry.
retries: 2

# Asked first. `sacct` is asked about the jobs that it does not know.
slurm-status-command: squeue

# Shared file systems take a while to show new files.
latency-wait: 30

# Your site may need these:
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
