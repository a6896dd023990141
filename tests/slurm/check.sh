#!/usr/bin/env bash
# Start a one-node Slurm, build some studies on it and locally, compare the bytes, and stop it.
# Run as root, with Debian's slurmctld, slurmd, slurm-client, munge and iproute2 installed:
#     make slurm-check
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

# Slurm's daemons bind every address. In namespaces of their own they see only the loopback, their
# config hides any other, and they all end when this script does.
if [ "${1:-}" != inside ]; then
    exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc bash "$0" inside
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mkdir -p /run/munge "$scratch"/{state,spool,local,cluster,command}
mount -t tmpfs -o mode=755 none /etc/slurm
mount -t tmpfs -o mode=755 none /run/munge

echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=polysweep
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
SlurmctldLogFile=$scratch/slurmctld.log
SlurmdLogFile=$scratch/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc=$scratch/jobs.txt
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000 State=UNKNOWN
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
mungekey --create --keyfile "$scratch/munge.key"
munged --force --key-file "$scratch/munge.key" --log-file "$scratch/munged.log" \
    --pid-file "$scratch/munged.pid" --seed-file "$scratch/munged.seed"
slurmctld
slurmd
timeout 60 bash -c 'until sinfo --noheader --format %T | grep -q idle; do sleep 1; done'

# The default studies, and one on a file.
{
    cat "$root/config/config.yaml"
    printf '  calibration:\n    file: "%s"\n' "$root/docs/examples/calibration.csv"
} >"$scratch/studies.yaml"
build=(snakemake --snakefile "$root/Snakefile" --configfile "$scratch/studies.yaml")
# This Slurm keeps no accounts.
cluster=(--profile "$root/workflow/profiles/slurm" --slurm-status-command squeue --slurm-no-account
    --slurm-init-seconds-before-status-checks 5)
(cd "$scratch/local" && "${build[@]}" --cores all --quiet all)
(cd "$scratch/cluster" && "${build[@]}" "${cluster[@]}")
polysweep run "$scratch/studies.yaml" --out "$scratch/command/results" "${cluster[@]}"

jobs=$(grep -c JobState=COMPLETED "$scratch/jobs.txt")
# Five for each study, one for the replicates and one for each comparison with the book; twice.
[ "$jobs" -eq 46 ] || { echo "Slurm completed $jobs jobs, not 46." >&2; exit 1; }
for other in cluster command; do
    diff --recursive --exclude .polysweep "$scratch/local/results" "$scratch/$other/results"
done
files=$(find "$scratch/local/results" -type f -not -path '*/.polysweep/*' | wc -l)
echo "Slurm ran $jobs jobs. All $files files equal the local ones, byte for byte, both ways."
