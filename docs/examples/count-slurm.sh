#!/bin/bash
# Step 2, second half: a Slurm array on whichever hosts are idle.
#SBATCH --job-name=count-sl --output=joblog.%A --open-mode=append
#SBATCH --array=13-24
#SBATCH --time=10 --mem=512M
set -eu

read -r first last < <(sed -n "${SLURM_ARRAY_TASK_ID}p" ranges)
seq "$first" "$last" | factor | awk 'NF == 2' >"$TMPDIR/primes"
wc -l <"$TMPDIR/primes" >"count.$SLURM_ARRAY_TASK_ID"
echo "$SLURM_JOB_NAME ran as $ROTA_CLASS on $ROTA_HOST"
