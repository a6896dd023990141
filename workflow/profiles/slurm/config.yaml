# snakemake --profile workflow/profiles/slurm
# It needs the `slurm` extra, and the same files and environment on every node.
executor: slurm
jobs: 100
latency-wait: 30
# Raise this to the cores of a node to read and fit large files faster. No result depends on it.
max-threads: 2
# Each rule declares its own memory and time. Most clusters also need these:
# default-resources:
#   slurm_account: ...
#   slurm_partition: ...
