#!/usr/bin/env bash
# One worker for each array task:
#   OPPOSITION_COORDINATOR=HOST:7171 OPPOSITION_TOKEN_FILE=~/worker.token sbatch deploy/slurm/workers.sbatch
#SBATCH --job-name=opposition
#SBATCH --array=1-8
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=256M
#SBATCH --time=04:00:00
#SBATCH --requeue
# Two minutes before the limit, the worker is told to drain.
#SBATCH --signal=B:TERM@120
set -euo pipefail

: "${OPPOSITION_COORDINATOR:?name the coordinator as HOST:PORT}"
exec "${OPPOSITION_BIN:-opposition}" worker --normal-priority \
    --threads "$SLURM_CPUS_PER_TASK" --name "$SLURMD_NODENAME-$SLURM_ARRAY_JOB_ID.$SLURM_ARRAY_TASK_ID" "$@"
